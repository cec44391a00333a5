"""AWS's list prices for what one request uses. In dollars: us-east-1 and arm64, as of 2025."""

READ_UNIT = 0.125e-6
WRITE_UNIT = 0.625e-6
BLOB_READ = 0.4e-6
GIGABYTE_SECOND = 0.0000133334
GIGABYTE_OUT = 0.09
