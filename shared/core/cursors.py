"""A cursor is a list's id and a position in it, which a client holds between pages.

A client can send back anything, so each position type declares the limits of its fields.
"""

import base64
from contextlib import suppress
from typing import Annotated, Generic, TypeVar

from msgspec import DecodeError, Meta, convert, msgpack

from shared.core.errors import InvalidInputError
from shared.core.records import stable_id

P = TypeVar("P", bound=tuple[str | int, ...])
Unsigned = Annotated[int, Meta(ge=0, lt=2**32)]

NOT_THIS_LIST = "The cursor is not one of this list's. Pass next_cursor back as it came."


class Cursors(Generic[P]):
    """Makes and checks the cursors of one list, whose positions are named tuples of one kind."""

    def __init__(self, kind: type[P], list_id: str) -> None:
        self._kind, self._list_id = kind, list_id

    def encode(self, position: P) -> str:
        packed = msgpack.encode([self._list_id, *position])
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def decode(self, cursor: str | None) -> P | None:
        """Raises InvalidInputError if the cursor is damaged, or is another list's."""
        if not cursor:
            return None
        with suppress(ValueError, DecodeError):
            packed = base64.urlsafe_b64decode(cursor + "==")
            list_id, *fields = msgpack.decode(packed, type=list[str | int])
            if list_id == self._list_id:
                return convert(fields, self._kind)
        raise InvalidInputError(NOT_THIS_LIST)


def short_id(*parameters: str) -> str:
    return stable_id(*parameters)[:8]
