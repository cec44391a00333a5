"""How pages report an error: by asking to sign in, showing the form again, or an error page."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from http import HTTPStatus
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from functions.api.http import Call, Response, Routes
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError, as_http_error
from functions.api.pages.rendering import here, own_path, redirect, render
from shared.core.errors import InvalidInputError, NewsvaneError

PageView = Callable[..., Response]

_FAULTS_SHOWN = 3
# What forms call the fields that the API names otherwise.
_LABELS = {"url": "Address", "q": "Search", "uses": "How many people", "opml": "File"}
# By pydantic's type of error.
_ADVICE = {
    "missing": "fill this in",
    "string_too_short": "fill this in",
    "string_too_long": "use at most {max_length:,} characters",
    "too_long": "give at most {max_length:,}; there are {actual_length:,}",
    "int_parsing": "type a whole number",
    "greater_than_equal": "the least is {ge:,}",
    "less_than_equal": "the most is {le:,}",
}


def page_routes() -> Routes:
    return Routes(prefix="", on_error=error_page)


def error_page(call: Call, error: HttpError) -> Response:
    back = here(call) if call.is_safe else _sent_from(call)
    if error.status is HTTPStatus.UNAUTHORIZED:
        return redirect(call, "/sign-in", back=back if back != "/" else None)
    return _with_status(error, render(call, "error.html", error=error))


def on_error_show(page: PageView) -> Callable[[PageView], PageView]:
    """If the view raises, shows `page` with the error's message and with what was typed.

    This wraps the view and not the route, so it runs only after access has been checked.
    """

    def wrap(view: PageView) -> PageView:
        @wraps(view)
        def attempt(call: Call, **arguments: Any) -> Response:
            try:
                return view(call, **arguments)
            except ValidationError as cause:
                error = HttpError(HTTPStatus.BAD_REQUEST, _in_words(cause))
            except NewsvaneError as cause:
                error = as_http_error(cause)
            typed = dict(arguments.pop("form", None) or arguments.pop("query"))
            return _with_status(error, page(call, **arguments, problem=str(error), typed=typed))

        return attempt

    return wrap


def _with_status(error: HttpError, page: Response) -> Response:
    return Response(page.body, {**page.headers, **error.headers}, error.status)


def _sent_from(call: Call) -> str:
    with suppress(InvalidInputError):
        return own_path(form_fields(call.request).get("back"))
    return "/"


def _in_words(error: ValidationError) -> str:
    return " ".join(dict.fromkeys(map(_advice, error.errors()[:_FAULTS_SHOWN])))


def _advice(fault: ErrorDetails) -> str:
    name = str(fault["loc"][0]) if fault["loc"] else "form"
    label = _LABELS.get(name, name.replace("_", " ").capitalize())
    advice = _ADVICE.get(fault["type"], "this could not be understood")
    # A fault in one item of a list has the item's index too.
    each = " each" if len(fault["loc"]) > 1 and fault["type"] == "string_too_long" else ""
    return f"{label}: {advice.format_map(fault.get('ctx', {}))}{each}."
