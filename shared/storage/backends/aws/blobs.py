"""Blobs on S3."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, cast

from botocore.exceptions import ClientError

from shared.core.errors import MissingBlobError
from shared.storage.backends.aws.client import error_code, in_parallel, make_client, storage_errors
from shared.storage.backends.limits import check_blob_name
from shared.storage.backends.usage import Usage

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


class S3Blobs:
    def __init__(self, bucket: str, usage: Usage) -> None:
        self._bucket = bucket
        self._subject = f"S3 bucket {bucket}"
        self.usage = usage

    @cached_property
    def client(self) -> "S3Client":
        """Created lazily, to speed up cold starts that use no blob."""
        return cast("S3Client", make_client("s3"))

    def get(self, name: str) -> bytes:
        check_blob_name(name)
        self.usage.count("GetObject")
        with storage_errors(self._subject):
            try:
                return self.client.get_object(Bucket=self._bucket, Key=name)["Body"].read()
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    raise MissingBlobError(f"There is no blob named {name}.") from None
                raise

    def get_ranges(self, ranges: Mapping[str, range]) -> dict[str, bytes]:
        with storage_errors(self._subject):
            parts = in_parallel(lambda name: self._get_range(name, ranges[name]), list(ranges))
        return {name: part for name, part in zip(ranges, parts, strict=True) if part is not None}

    def put(self, name: str, content: bytes) -> None:
        check_blob_name(name)
        self.usage.count("PutObject")
        with storage_errors(self._subject):
            self.client.put_object(Bucket=self._bucket, Key=name, Body=content)

    def delete(self, names: Iterable[str]) -> None:
        with storage_errors(self._subject):
            in_parallel(self._delete_one, list(names))

    def names(self) -> Iterator[str]:
        with storage_errors(self._subject):
            for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket):
                self.usage.count("ListObjectsV2")
                yield from (stored["Key"] for stored in page.get("Contents", []))

    def _get_range(self, name: str, wanted: range) -> bytes | None:
        check_blob_name(name)
        self.usage.count("GetObject")
        header = f"bytes={wanted.start}-{wanted.stop - 1}"
        try:
            answer = self.client.get_object(Bucket=self._bucket, Key=name, Range=header)
        except ClientError as error:
            if error_code(error) == "NoSuchKey":
                return None
            if error_code(error) == "InvalidRange":  # it starts past the end
                return b""
            raise
        return answer["Body"].read()

    def _delete_one(self, name: str) -> None:
        check_blob_name(name)
        self.usage.count("DeleteObject")
        self.client.delete_object(Bucket=self._bucket, Key=name)
