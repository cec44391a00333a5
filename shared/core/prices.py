"""AWS's list prices for what one request uses. In dollars: us-east-1 and arm64, as of 2025."""

READ_UNIT = 0.125e-6
WRITE_UNIT = 0.625e-6
BLOB_READ = 0.4e-6
GIGABYTE_SECOND = 0.0000133334
GIGABYTE_OUT = 0.09


def price(
    *,
    read_units: float = 0,
    write_units: float = 0,
    blob_reads: float = 0,
    gigabyte_seconds: float = 0,
    bytes_out: float = 0,
) -> float:
    return (
        read_units * READ_UNIT
        + write_units * WRITE_UNIT
        + blob_reads * BLOB_READ
        + gigabyte_seconds * GIGABYTE_SECOND
        + bytes_out / 2**30 * GIGABYTE_OUT
    )
