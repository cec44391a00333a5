"""How pages say no: by asking to sign in, by showing a form again, or on a page of their own."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from http import HTTPStatus
from typing import Any

from chalice.app import Response
from pydantic import ValidationError

from functions.api.http.calls import Call
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError, as_http_error
from functions.api.http.routing import Routes
from functions.api.pages.rendering import here, own_path, redirect, render
from shared.core.errors import InvalidInputError, NewsvaneError

PageView = Callable[..., Response]


def page_routes() -> Routes:
    return Routes(prefix="", refuse=refuse)


def refuse(call: Call, refusal: HttpError) -> Response:
    back = here(call) if call.is_safe else _sent_from(call)
    if refusal.status is HTTPStatus.UNAUTHORIZED:
        return redirect(call, "/sign-in", back=back if back != "/" else None)
    return _as(refusal, render(call, "refusal.html", refusal=refusal))


def shows_again(page: PageView) -> Callable[[PageView], PageView]:
    """If a form's view refuses, its page is shown with the cause and with what was typed.

    This wraps the view, and not the route, so the page is never shown to one who was not admitted.
    """

    def wrap(view: PageView) -> PageView:
        @wraps(view)
        def attempt(call: Call, **arguments: Any) -> Response:
            try:
                return view(call, **arguments)
            except ValidationError as error:
                refusal = HttpError(HTTPStatus.BAD_REQUEST, _in_words(error))
            except NewsvaneError as error:
                refusal = as_http_error(error)
            typed = dict(arguments.pop("form", None) or arguments.pop("query"))
            return _as(refusal, page(call, **arguments, problem=str(refusal), typed=typed))

        return attempt

    return wrap


def _as(refusal: HttpError, page: Response) -> Response:
    return Response(page.body, {**page.headers, **refusal.headers}, refusal.status)


def _sent_from(call: Call) -> str:
    with suppress(InvalidInputError):
        return own_path(form_fields(call.request).get("back"))
    return "/"


def _in_words(error: ValidationError) -> str:
    return " ".join(
        f"{str(fault['loc'][0]).capitalize()}: {fault['msg'].replace('String', 'It', 1)}."
        for fault in error.errors()[:3]
    )
