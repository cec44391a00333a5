"""The release. It is kept in the source, as the Lambda package has no metadata to read it from."""

VERSION = "0.2.0"
