"""Arrival numbers as short text, for a link or a form to carry."""

import base64
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate, pairwise

from msgspec import DecodeError, msgpack

from shared.core.errors import InvalidInputError

# About a million numbers, the largest archive that is supported.
_MOST_BYTES = 2**20
_RAW_DEFLATE = -zlib.MAX_WBITS
_NUMBERS = range(2**32)


def packed(numbers: Iterable[int]) -> str:
    """Keeps their order. Neighbours are mostly close, so it is their differences that it stores."""
    steps = [after - before for before, after in pairwise([0, *numbers])]
    deflated = zlib.compress(msgpack.encode(steps), wbits=_RAW_DEFLATE)
    return base64.urlsafe_b64encode(deflated).decode().rstrip("=")


def unpacked(text: str) -> list[int]:
    with suppress(ValueError, DecodeError, zlib.error):
        deflated = base64.urlsafe_b64decode(text + "==")
        steps = zlib.decompressobj(_RAW_DEFLATE).decompress(deflated, _MOST_BYTES)
        numbers = list(accumulate(msgpack.decode(steps, type=list[int])))
        if all(number in _NUMBERS for number in numbers):
            return numbers
    raise InvalidInputError("This link is incomplete. Go back to the list, and try again.")
