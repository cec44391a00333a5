"""The API's ids, parameters and answers, in the forms that apps really use."""

import re
from http import HTTPStatus

from msgspec import json

from functions.api.http import Call, Response, Routes
from functions.api.http.forms import sent_parameters
from functions.api.http.problems import HttpError
from shared.core.errors import InvalidInputError

API = "/reader/api/0"

FEED, LABEL, STATE = "feed/", "user/-/label/", "user/-/state/com.google/"
READING_LIST, STARRED = f"{STATE}reading-list", f"{STATE}starred"
READ, KEPT_UNREAD = f"{STATE}read", f"{STATE}kept-unread"

_ITEM = "tag:google.com,2005:reader/item/"
# After the prefix, NetNewsWire leaves out leading zeros. Without it, 16 digits are hexadecimal.
_ITEM_ID = re.compile(
    rf"{_ITEM}([\da-f]{{1,16}})|([\da-f]{{16}})|(-?\d{{1,20}})", re.ASCII | re.IGNORECASE
)
_OWN_USER = re.compile(r"\Auser/[^/]+/")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,20})(\.\d*)?", re.ASCII)
# Arrival numbers have 32 bits. A larger id is well-formed, but names no article.
_NUMBERS = range(2**32)
# As seconds, this is after the year 5000. As milliseconds, it is in 1973.
_LATEST_SECOND = 10**11


def item_id(number: int) -> str:
    return f"{_ITEM}{number:016x}"


def stream_id(sent: str) -> str:
    """Apps name their reader by id, or by a dash."""
    return _OWN_USER.sub("user/-/", sent)


class Parameters:
    """Those of the query and of the form alike, as apps differ in which they use."""

    def __init__(self, call: Call) -> None:
        self._sent = sent_parameters(call.request)

    def text(self, name: str) -> str | None:
        return self._sent.get(name, [None])[0]

    def required(self, name: str) -> str:
        if (text := self.text(name)) is None:
            raise InvalidInputError(f"The parameter {name} is missing.")
        return text

    def streams(self, name: str) -> list[str]:
        return list(dict.fromkeys(map(stream_id, self._sent.get(name, ()))))

    def number(self, name: str) -> int | None:
        if (text := self.text(name)) is None:
            return None
        if (match := _WHOLE_NUMBER.fullmatch(text)) is None:
            raise InvalidInputError(f"The parameter {name} must be a number.")
        return int(match[1])

    def time(self, name: str) -> int | None:
        """In seconds, whether it was sent in those, milliseconds or microseconds. 0 is no time."""
        time = self.number(name) or 0
        while time >= _LATEST_SECOND:
            time //= 1000
        return time if time > 0 else None

    def items(self) -> list[int]:
        """The arrival numbers that `i` names, each once."""
        numbers = dict.fromkeys(map(_item_number, self._sent.get("i", ())))
        return [number for number in numbers if number in _NUMBERS]


def _item_number(sent: str) -> int:
    if (match := _ITEM_ID.fullmatch(sent)) is None:
        raise InvalidInputError("An item's id is a decimal number, or 16 hexadecimal digits.")
    return int(match[3]) if match[3] else int(match[1] or match[2], 16)


def as_json(document: object) -> Response:
    return Response(json.encode(document), {"Content-Type": "application/json; charset=utf-8"})


def as_text(text: str = "OK", status: HTTPStatus = HTTPStatus.OK) -> Response:
    return Response(text, {"Content-Type": "text/plain; charset=utf-8"}, status)


def app_routes() -> Routes:
    return Routes(prefix="", on_error=_error_response)


def _error_response(_: Call, error: HttpError) -> Response:
    """Plain text, which some apps show as it is."""
    response = as_text(str(error), error.status)
    response.headers.update(error.headers)
    if error.status is HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "GoogleLogin"
        response.headers["X-Reader-Google-Bad-Token"] = "true"
    return response
