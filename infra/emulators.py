"""Tells the two AWS emulators apart, as they run functions and serve the site differently."""

from enum import Enum, auto
from urllib.parse import urlsplit

import urllib3

from infra.stack import Stack
from shared.core.errors import DeployError, InvalidInputError

# It resolves to 127.0.0.1, and to LocalStack itself within the containers that LocalStack starts.
LOCALSTACK_HOST = "localhost.localstack.cloud"


class Emulator(Enum):
    MINISTACK = auto()
    LOCALSTACK = auto()


def identify(stack: Stack) -> Emulator | None:
    """None for the real AWS."""
    if stack.emulator_url is None:
        return None
    try:
        health = urllib3.request("GET", f"{stack.emulator_url}/_ministack/health", timeout=10)
    except urllib3.exceptions.HTTPError as error:
        raise DeployError(f"The emulator at {stack.emulator_url} does not answer.") from error
    return Emulator.MINISTACK if health.status == 200 else Emulator.LOCALSTACK


def expected_function_url(stack: Stack) -> str:
    """The address that LocalStack gives the API function, by the template's `_custom_id_` tag."""
    if stack.emulator_url is None:
        raise InvalidInputError("A function URL has no throttle, so it is only for emulators.")
    port = urlsplit(stack.emulator_url).port
    return f"http://{stack.name}.lambda-url.{stack.region}.{LOCALSTACK_HOST}:{port}"
