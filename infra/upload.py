"""Puts the Lambda package where CloudFormation can read it."""

import hashlib
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError

from shared.storage.backends.aws.client import error_code, make_client, storage_errors


class CodeBucket:
    """The S3 bucket for packages. It must exist before any stack, so a region's stacks share it."""

    def __init__(self) -> None:
        with storage_errors("AWS"):
            self._account = make_client("sts", config=None).get_caller_identity()["Account"]
            self._s3 = make_client("s3", config=None)
        self._region = self._s3.meta.region_name
        self.name = f"newsvane-code-{self._account}-{self._region}"

    def upload(self, package: Path) -> str:
        """Returns the key: a hash of the content, so that unchanged code changes no stack."""
        content = package.read_bytes()
        key = f"{hashlib.sha256(content).hexdigest()[:32]}.zip"
        # Bucket names are global, so check that no other account owns the bucket.
        ours: dict[str, Any] = {"Bucket": self.name, "ExpectedBucketOwner": self._account}
        with storage_errors(f"S3 bucket {self.name}"):
            try:
                if self._s3.list_objects_v2(Prefix=key, **ours).get("Contents"):
                    return key
            except ClientError as error:
                if error_code(error) != "NoSuchBucket":
                    raise
                self._create()
            self._s3.put_object(Key=key, Body=content, **ours)
        return key

    def _create(self) -> None:
        placement: dict[str, Any] = {}
        if self._region != "us-east-1":  # S3 rejects this region as a LocationConstraint
            placement["CreateBucketConfiguration"] = {"LocationConstraint": self._region}
        self._s3.create_bucket(Bucket=self.name, **placement)
