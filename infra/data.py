"""The table and the bucket, which outlive their stack until someone asks to delete them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from infra.stack import Stack
from shared.storage.backends.aws.blobs import S3Blobs
from shared.storage.backends.aws.client import error_code, make_client, storage_errors
from shared.storage.backends.usage import Usage

_GONE = {"404", "NoSuchBucket", "ResourceNotFoundException"}
# Logical ids that distinguish a Newsvane stack from another program's stack of the same name.
_OURS = {"Table", "Bucket", "FeedQueue", "UseTable"}


class Data(NamedTuple):
    table: str
    bucket: str

    def __str__(self) -> str:
        return f"table {self.table} and bucket {self.bucket}"

    def exists(self) -> bool:
        """Whether the table or the bucket still exists."""
        with _unless_gone(self):
            make_client("dynamodb", config=None).describe_table(TableName=self.table)
            return True
        with _unless_gone(self):
            make_client("s3", config=None).head_bucket(Bucket=self.bucket)
            return True
        return False

    def delete(self) -> None:
        """Deletes the table and the bucket. Safe to repeat after an interruption."""
        with _unless_gone(self):
            make_client("dynamodb", config=None).delete_table(TableName=self.table)
        blobs = S3Blobs(self.bucket, Usage())
        with _unless_gone(self):
            blobs.client.head_bucket(Bucket=self.bucket)
            blobs.delete(blobs.names())
            blobs.client.delete_bucket(Bucket=self.bucket)


def data_of(stack: Stack) -> list[Data]:
    """The stack's data or, if there is no such stack, what deleted stacks of its name left behind.

    CloudFormation remembers a deleted stack for 90 days.
    """
    with storage_errors(stack.subject):
        stacks = _physical_ids(stack)
    found = (Data(ids["Table"], ids["Bucket"]) for ids in stacks if ids.keys() >= _OURS)
    return [data for data in found if data.exists()]


def _physical_ids(stack: Stack) -> list[dict[str, str]]:
    """Maps logical to physical ids, for the live stack or else each deleted stack of its name."""
    if stack.describe():
        resources = stack.client.describe_stack_resources(StackName=stack.name)["StackResources"]
        return [_by_logical_id(resources)]
    listing = stack.client.get_paginator("list_stacks")
    return [
        _by_logical_id(reversed(list(stack.events(deleted["StackId"]))))  # the latest event wins
        for page in listing.paginate(StackStatusFilter=["DELETE_COMPLETE"])
        for deleted in page["StackSummaries"]
        if deleted["StackName"] == stack.name
    ]


def _by_logical_id(resources: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    created = (resource for resource in resources if resource.get("PhysicalResourceId"))
    return {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in created}


@contextmanager
def _unless_gone(data: Data) -> Iterator[None]:
    with storage_errors(f"The {data}"):
        try:
            yield
        except ClientError as error:
            if error_code(error) not in _GONE:
                raise
