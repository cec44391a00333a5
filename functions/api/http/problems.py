"""The one place where errors become HTTP: RFC 9457 problem documents."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from chalice.app import Response
from pydantic import BaseModel, ValidationError

from shared.core.errors import (
    AlreadyExistsError,
    ConflictError,
    ExpiredCursorError,
    InvalidInputError,
    NewsvaneError,
    NotAllowedError,
    NotFoundError,
    NotSignedInError,
    StorageError,
    TooOftenError,
)
from shared.storage.jobs.restores import ClosedError

logger = logging.getLogger(__name__)

PROBLEM_TYPE = "application/problem+json"

_STATUSES = {
    InvalidInputError: HTTPStatus.BAD_REQUEST,
    NotAllowedError: HTTPStatus.FORBIDDEN,
    NotFoundError: HTTPStatus.NOT_FOUND,
    AlreadyExistsError: HTTPStatus.CONFLICT,
    ConflictError: HTTPStatus.CONFLICT,
    ExpiredCursorError: HTTPStatus.GONE,
}
_FAULTS_SHOWN = 10


class HttpError(NewsvaneError):
    """An error with its HTTP status and headers."""

    def __init__(self, status: HTTPStatus, detail: str, headers: Mapping[str, str] = {}) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers


class Problem(BaseModel):
    """Every error is an RFC 9457 problem document, whose `detail` names the cause in words."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def as_http_error(error: Exception) -> HttpError:
    """Maps an error to its HTTP status. Server faults are logged, and their details withheld."""
    if isinstance(error, HttpError):
        return error
    if isinstance(error, NotSignedInError):
        return HttpError(HTTPStatus.UNAUTHORIZED, str(error), {"WWW-Authenticate": "Bearer"})
    if isinstance(error, TooOftenError):
        wait = {"Retry-After": str(error.retry_after)}
        return HttpError(HTTPStatus.TOO_MANY_REQUESTS, str(error), wait)
    if isinstance(error, ClosedError):
        return HttpError(HTTPStatus.SERVICE_UNAVAILABLE, str(error), {"Retry-After": "60"})
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return HttpError(status, str(error))
    logger.error("A request failed.", exc_info=error)
    if isinstance(error, StorageError):
        detail = "The store did not answer. The request is safe to retry."
        return HttpError(HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})
    return HttpError(HTTPStatus.INTERNAL_SERVER_ERROR, "The cause is in the server's log.")


def as_invalid_input(error: ValidationError) -> InvalidInputError:
    faults = (
        f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}"
        for fault in error.errors()[:_FAULTS_SHOWN]
    )
    return InvalidInputError("; ".join(faults))


def problem_response(error: HttpError) -> Response:
    problem = Problem(title=error.status.phrase, status=error.status, detail=str(error))
    return Response(
        problem.model_dump_json(),
        {"Content-Type": PROBLEM_TYPE, **error.headers},
        error.status,
    )
