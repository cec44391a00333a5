"""Reads a deployed stack: its state, its settings and its address."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from botocore.exceptions import ClientError
from botocore.loaders import create_loader
from pydantic.alias_generators import to_pascal

from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.settings import PREFIX, Settings, load_settings
from shared.storage.backends.aws.client import error_code, make_client, storage_errors
from shared.storage.store import Store, open_store

if TYPE_CHECKING:
    from mypy_boto3_cloudformation import CloudFormationClient
    from mypy_boto3_cloudformation.type_defs import StackEventTypeDef, StackTypeDef

# The template names a parameter or an output after its setting: BaseUrl is NEWSVANE_BASE_URL.
VARIABLES = {to_pascal(field): PREFIX + field.upper() for field in Settings.model_fields}

_MASKED = "****"  # what CloudFormation shows of a NoEcho parameter
_STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,127}")


class Site(NamedTuple):
    """What one description of a deployed stack says of the site in it."""

    values: Mapping[str, str]  # the stack's parameters and outputs
    emulator_url: str | None

    @property
    def environment(self) -> dict[str, str]:
        """The functions' NEWSVANE_* variables, less secrets and `address`. Empty is the default."""
        return {
            variable: self.values[key]
            for key, variable in VARIABLES.items()
            if key != "BaseUrl" and self.values.get(key, _MASKED) != _MASKED
        }

    @property
    def address(self) -> str:
        """What links to the site start with: NEWSVANE_BASE_URL, the domain or the gateway."""
        if given := self.values["BaseUrl"]:
            return given.rstrip("/")
        if self.values.get("Domain") and not self.emulator_url:
            return f"https://{self.values['Domain']}"
        return self.gateway_address

    @property
    def gateway_address(self) -> str:
        """Where the gateway answers, or the function URL that replaces it on an emulator."""
        given = self.values["ApiUrl"].rstrip("/")
        if (emulator := self.emulator_url) is None:
            return given
        # An emulator's outputs can name hosts of the real AWS, so these addresses are built here.
        if "ApiId" in self.values:
            return f"{emulator}/_aws/execute-api/{self.values['ApiId']}/$default"
        if given.endswith(".on.aws"):
            return f"{emulator}/_aws/lambda-url/{urlsplit(given).netloc.partition('.')[0]}"
        return given

    def open_store(self) -> Store:
        return open_store(load_settings(self.environment))


class Stack:
    def __init__(self, name: str) -> None:
        if not _STACK_NAME.fullmatch(name):
            raise InvalidInputError(
                f"{name!r} cannot name a stack. Use a letter, then letters, digits and dashes."
            )
        self.name = name
        self.subject = f"Stack {name}"
        with storage_errors(self.subject):
            self.client: CloudFormationClient = make_client("cloudformation", config=None)
        self.region = self.client.meta.region_name

    @property
    def emulator_url(self) -> str | None:
        """The emulator's endpoint, or None if requests go to the real AWS."""
        url = self.client.meta.endpoint_url.rstrip("/")
        partitions = create_loader().load_data("partitions")["partitions"]
        domains = (
            partition["outputs"][suffix]
            for partition in partitions
            for suffix in ("dnsSuffix", "dualStackDnsSuffix")
        )
        return None if any(url.endswith(f".{domain}") for domain in domains) else url

    def describe(self) -> "StackTypeDef | None":
        with storage_errors(self.subject):
            try:
                [stack] = self.client.describe_stacks(StackName=self.name)["Stacks"]
            except ClientError as error:
                if error_code(error) == "ValidationError" and "does not exist" in str(error):
                    return None
                raise
        return None if stack["StackStatus"] == "DELETE_COMPLETE" else stack

    def events(self, stack_id: str | None = None) -> "Iterator[StackEventTypeDef]":
        """The stack's events, newest first. A deleted stack can only be found by `stack_id`."""
        listing = self.client.get_paginator("describe_stack_events")
        for page in listing.paginate(StackName=stack_id or self.name):
            yield from page["StackEvents"]

    def refuse_if_foreign(self) -> None:
        found = self.describe()
        if found is None or found["StackStatus"] == "REVIEW_IN_PROGRESS":
            return
        if "CodeKey" not in _parameters_of(found):
            raise InvalidInputError(f"{self.subject} is not Newsvane's, and is left alone.")

    def error_alarms(self) -> list[str]:
        """The descriptions of the error alarms that are firing."""
        with storage_errors(self.subject):
            found = make_client("cloudwatch", config=None).describe_alarms(
                AlarmNamePrefix=f"{self.name}.errors.", StateValue="ALARM"
            )
        return [alarm["AlarmDescription"] for alarm in found["MetricAlarms"]]

    def parameters(self) -> dict[str, str]:
        found = self.describe()
        return _parameters_of(found) if found else {}

    def site(self) -> Site:
        return Site(self.values(), self.emulator_url)

    def values(self) -> dict[str, str]:
        """The stack's parameters and outputs, in one mapping."""
        if (stack := self.describe()) is None:
            raise NotFoundError(
                f"There is no stack named {self.name} in {self.region}. "
                f"`newsvane deploy --stack {self.name}` creates it."
            )
        outputs = {entry["OutputKey"]: entry["OutputValue"] for entry in stack.get("Outputs", [])}
        if not {"Table", "Bucket", "QueueUrl"} <= outputs.keys():
            raise NotFoundError(f"{self.subject} holds no Newsvane. It is {stack['StackStatus']}.")
        return _parameters_of(stack) | outputs


def _parameters_of(stack: "StackTypeDef") -> dict[str, str]:
    given = stack.get("Parameters", [])
    return {entry["ParameterKey"]: entry.get("ParameterValue", "") for entry in given}
