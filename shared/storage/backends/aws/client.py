"""What the three AWS back ends share: client set-up, error messages, retries and parallelism."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError

from shared.core.errors import StorageError

T = TypeVar("T")
R = TypeVar("R")

_PARALLEL_REQUESTS = 16
# botocore would wait a minute for each answer, twice as long as an API request may last.
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=8,
    retries={"mode": "standard", "total_max_attempts": 4},
    max_pool_connections=2 * _PARALLEL_REQUESTS,
    tcp_keepalive=True,
)

# In all, about three seconds of pauses on average, and under seven at most.
ATTEMPTS = 12
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 1.0

_THROTTLES = {
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingException",
}

# Clients may be shared between threads, but boto3's session may not.
_session_lock = threading.Lock()


def make_client(service: Any, config: Config | None = _CONFIG) -> Any:
    # The AWS CLI prefers AWS_REGION, which boto3 ignores.
    region = os.environ.get("AWS_REGION") or None
    with _session_lock:
        return boto3.client(service, region_name=region, config=config)


@contextmanager
def storage_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise StorageError(f"{subject}: {explain(error)}") from error


def explain(error: BotoCoreError | ClientError) -> str:
    if isinstance(error, NoCredentialsError):
        return "found no AWS credentials. Run `aws configure`, or set AWS_PROFILE."
    if isinstance(error, NoRegionError):
        return "found no AWS region. Run `aws configure`, or set AWS_REGION."
    if isinstance(error, ClientError):
        message = error.response.get("Error", {}).get("Message") or "no reason given"
        return f"{error.operation_name} failed with {error_code(error)}: {message}"
    return str(error)


def error_code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def attempts(subject: str, *, parts: int = 1) -> Iterator[int]:
    """Paces a retry loop with jitter, and raises if the loop is never left.

    It is for failures that botocore does not retry: unprocessed items, and colliding transactions.
    DynamoDB may process as little as one item per attempt, so a batch gets `parts` attempts.
    """
    for attempt in range(most := max(ATTEMPTS, parts)):
        if attempt:
            ceiling = min(_FIRST_PAUSE_SECONDS * 2 ** (attempt - 1), _LONGEST_PAUSE_SECONDS)
            time.sleep(random.uniform(0, ceiling))
        yield attempt
    raise StorageError(f"{subject}: still too busy after {most} attempts.")


def outlasting_throttles(subject: str, request: Callable[[], R]) -> R:
    """Repeats a throttled request for about a minute. botocore alone gives up within 7 seconds."""
    for _ in attempts(subject):
        try:
            return request()
        except ClientError as error:
            if error_code(error) not in _THROTTLES:
                raise
    raise AssertionError("attempts() raises when it runs out")


def count_throttles(context: dict[str, Any], parsed_response: Any, **_: object) -> None:
    """Handles botocore's `response-received`, which each of a call's attempts emits."""
    if parsed_response is not None:
        is_throttle = parsed_response.get("Error", {}).get("Code") in _THROTTLES
        context["throttles"] = context.get("throttles", 0) + is_throttle
        parsed_response.setdefault("ResponseMetadata", {})["Throttles"] = context["throttles"]


def may_have_landed(error: ClientError) -> bool:
    """Whether an earlier attempt of this call may have been applied. A throttled one was not."""
    metadata: Any = error.response.get("ResponseMetadata", {})
    return bool(metadata.get("RetryAttempts", 0) > metadata.get("Throttles", 0))


def in_parallel(request: Callable[[T], R], arguments: Sequence[T]) -> list[R]:
    """Runs requests on threads. Leaves none running, even on failure: Lambda would freeze them."""
    if len(arguments) <= 1:
        return [request(argument) for argument in arguments]
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as threads:
        return list(threads.map(request, arguments))
