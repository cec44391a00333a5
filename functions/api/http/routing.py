"""Routes as data. A view's annotations define its request and response.

A view takes a Call, its path's parameters and, if it names them, a `query`, a JSON `body` and a
`form`, each a pydantic model. It returns a model, a raw Response, or None for no content.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, EnumType
from http import HTTPStatus
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from chalice.app import Request, Response
from pydantic import BaseModel, ValidationError

from functions.api.http.access import Access, admit, count_write, identify
from functions.api.http.allowance import Allowance
from functions.api.http.calls import Call, Site
from functions.api.http.cookies import check_csrf
from functions.api.http.forms import form_fields
from functions.api.http.parameters import answers_json, refuse_unknown
from functions.api.http.problems import HttpError, as_http_error, as_invalid_input, problem_response
from functions.api.http.repeats import answer_once
from shared.core.errors import NotFoundError

API_ROOT = "/api/v1"

View = Callable[..., BaseModel | Response | None]
ErrorView = Callable[[Call, HttpError], Response]
V = TypeVar("V", bound=View)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access
    view: View
    on_error: ErrorView
    status: HTTPStatus = HTTPStatus.OK
    # What the OpenAPI document cannot learn from annotations:
    media_types: Sequence[str] = ()  # for views that return a raw Response
    errors: Sequence[HTTPStatus] = ()  # beyond those that its access and parameters imply

    def answer(self, site: Site, request: Request, allowance: Allowance | None) -> Response:
        call = Call(site, request, site.clock())
        try:
            call = self._identified(call)
        except Exception as error:  # noqa: BLE001 - as_http_error logs unexpected errors
            return self.on_error(call, as_http_error(error))
        if allowance and call.reader is None:
            reads = self.access.admits_visitors and site.settings.public
            return allowance.answer(call, lambda: self._attempt(call), reads=reads)
        return self._attempt(call)

    def _identified(self, call: Call) -> Call:
        if self.path.startswith("/static/"):  # the "closed" page needs its style
            return identify(call, self.access)
        check_open = call.start(call.site.store.restores.check_open, call.now)
        try:
            return identify(call, self.access)
        finally:
            check_open()

    def _attempt(self, call: Call) -> Response:
        try:
            # A form that is open to visitors, such as the draft's, changes nothing.
            if self._is_page and not call.is_safe and not self.access.admits_visitors:
                return answer_once(call, lambda: self._carry_out(call))
            return self._carry_out(call)
        except Exception as error:  # noqa: BLE001 - as_http_error logs unexpected errors
            return self.on_error(call, as_http_error(error))

    @property
    def _is_page(self) -> bool:
        return not (self.path.startswith(API_ROOT) or self.access.is_for_apps)

    def _carry_out(self, call: Call) -> Response:
        if not call.is_safe and (call.session or self._is_page):
            check_csrf(call, acts_as_reader=self.access is not Access.ANYONE)
        admit(call, self.access)
        # The view reads while its write is being counted, but writes only once that has passed.
        with call.site.store.table.request(count_write(call, self.access)):
            if self._is_page and call.is_safe and self.access is not Access.ANYONE:
                call.start_page()
            reply = self.view(call, **self._arguments(call.request))
        if reply is None:
            return Response("", status_code=HTTPStatus.NO_CONTENT)
        if isinstance(reply, Response):
            return reply
        return Response(reply.model_dump_json(), {"Content-Type": "application/json"}, self.status)

    def _arguments(self, request: Request) -> dict[str, Any]:
        models = self.view.__annotations__
        if self.path.startswith(API_ROOT) and answers_json(self.media_types):
            refuse_unknown(request.query_params or (), models.get("query"))
        in_path = (request.uri_params or {}).items()
        arguments = {name: _path_parameter(name, text, models.get(name)) for name, text in in_path}
        try:
            if "query" in models:
                given = {**(request.query_params or {})}
                arguments["query"] = models["query"].model_validate(given)
            if "body" in models:
                arguments["body"] = models["body"].model_validate_json(request.raw_body or b"{}")
            if "form" in models:
                # Form values are all text, so they are coerced. Extras such as `csrf` are dropped.
                sent, known = form_fields(request), models["form"].model_fields
                own = {name: value for name, value in sent.items() if name in known}
                arguments["form"] = models["form"].model_validate(own, strict=False)
        except ValidationError as error:
            raise as_invalid_input(error) from None
        return arguments


def _path_parameter(name: str, text: str, kind: object) -> Any:
    if not isinstance(kind, EnumType):
        return text
    members: Mapping[str, Enum] = kind.__members__
    choices = {member.value: member for member in members.values()}
    if text not in choices:
        raise NotFoundError(f"The {name} must be {' or '.join(choices)}.")
    return choices[text]


class Routes(list[Route]):
    """A module's routes. The defaults suit the JSON API; pages override both of them."""

    def __init__(
        self, prefix: str = API_ROOT, on_error: ErrorView = lambda _, error: problem_response(error)
    ) -> None:
        self._prefix = prefix
        self._on_error = on_error

    def add(
        self,
        method: str,
        path: str,
        access: Access,
        status: HTTPStatus = HTTPStatus.OK,
        *,
        media_types: Sequence[str] = (),
        errors: Sequence[HTTPStatus] = (),
    ) -> Callable[[V], V]:
        def register(view: V) -> V:
            options = status, media_types, errors
            self.append(Route(method, self._prefix + path, access, view, self._on_error, *options))
            return view

        return register


def routes_in(package: str) -> list[Route]:
    """The `routes` of each of a package's modules, so that a new module needs no registering."""
    names = (module.name for module in iter_modules(import_module(package).__path__, f"{package}."))
    return [route for name in names for route in getattr(import_module(name), "routes", ())]
