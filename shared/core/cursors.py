"""A cursor is a record that a client holds between pages. It comes back untrusted."""

import base64
from typing import TypeVar

from msgspec import DecodeError, msgpack

from shared.core.errors import InvalidInputError

T = TypeVar("T")

NOT_THIS_LIST = "The cursor is not one of this list's. Pass next_cursor back as it came."


def to_cursor(place: object) -> str:
    return base64.urlsafe_b64encode(msgpack.encode(place)).decode().rstrip("=")


def from_cursor(cursor: str, kind: type[T]) -> T:
    try:
        return msgpack.decode(base64.urlsafe_b64decode(cursor + "=="), type=kind)
    except (ValueError, DecodeError):
        raise InvalidInputError(NOT_THIS_LIST) from None
