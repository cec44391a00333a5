"""The table and the bucket, which outlive their stack until someone asks to delete them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import boto3
from botocore.exceptions import ClientError

from infra.stack import Stack
from shared.storage.backends.aws.blobs import S3Blobs
from shared.storage.backends.aws.client import error_code, failures_in_words
from shared.storage.backends.usage import Usage

_GONE = {"404", "NoSuchBucket", "ResourceNotFoundException"}
# Resources that tell a deleted Newsvane from another program's stack of the same name.
_OURS = {"Table", "Bucket", "FeedQueue", "UseTable"}


class Data(NamedTuple):
    table: str
    bucket: str

    def __str__(self) -> str:
        return f"table {self.table} and bucket {self.bucket}"

    def exists(self) -> bool:
        """Whether any of it does."""
        with _unless_gone(self):
            boto3.client("dynamodb").describe_table(TableName=self.table)
            return True
        with _unless_gone(self):
            boto3.client("s3").head_bucket(Bucket=self.bucket)
            return True
        return False

    def delete(self) -> None:
        """If it is interrupted, it can be repeated."""
        with _unless_gone(self):
            boto3.client("dynamodb").delete_table(TableName=self.table)
        blobs = S3Blobs(self.bucket, Usage())
        with _unless_gone(self):
            blobs.client.head_bucket(Bucket=self.bucket)
            blobs.delete(blobs.names())
            blobs.client.delete_bucket(Bucket=self.bucket)


def data_of(stack: Stack) -> list[Data]:
    """The stack's own or, if there is no such stack, what its deleted namesakes have left.

    CloudFormation remembers a deleted stack for 90 days.
    """
    with failures_in_words(stack.subject):
        if stack.describe():
            resources = [_resources(stack)]
        else:
            resources = [_last_resources(stack, one) for one in _deleted_namesakes(stack)]
    found = (Data(one["Table"], one["Bucket"]) for one in resources if one.keys() >= _OURS)
    return [data for data in found if data.exists()]


def _deleted_namesakes(stack: Stack) -> list[str]:
    listing = stack.client.get_paginator("list_stacks")
    return [
        one["StackId"]
        for page in listing.paginate(StackStatusFilter=["DELETE_COMPLETE"])
        for one in page["StackSummaries"]
        if one["StackName"] == stack.name
    ]


def _resources(stack: Stack) -> dict[str, str]:
    found = stack.client.describe_stack_resources(StackName=stack.name)["StackResources"]
    return {
        one["LogicalResourceId"]: one["PhysicalResourceId"]
        for one in found
        if one.get("PhysicalResourceId")
    }


def _last_resources(stack: Stack, stack_id: str) -> dict[str, str]:
    """A deleted stack's, as its events name them."""
    pages = stack.client.get_paginator("describe_stack_events").paginate(StackName=stack_id)
    latest_first = [event for page in pages for event in page["StackEvents"]]
    return {
        event["LogicalResourceId"]: event["PhysicalResourceId"]
        for event in reversed(latest_first)
        if event.get("PhysicalResourceId")
    }


@contextmanager
def _unless_gone(data: Data) -> Iterator[None]:
    with failures_in_words(f"The {data}"):
        try:
            yield
        except ClientError as error:
            if error_code(error) not in _GONE:
                raise
