"""Signing in and out, registering, and setting a forgotten password.

These forms post to their own address, so query parameters such as `back` survive a failed attempt.
"""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.http.cookies import session_cookie
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.reactions import record_waiting_reaction, waiting_reaction
from functions.api.pages.rendering import own_path, parameter, redirect, render
from shared.services.accounts.auth import Session

routes = page_routes()


class Login(BaseModel):
    name: str = ""
    password: str = ""


@routes.add("GET", "/sign-in", Access.ANYONE)
def sign_in_page(call: Call, **context: object) -> Response:
    if call.reader and not context:
        return redirect(call, own_path(parameter(call, "back")))
    has_readers = any(call.site.store.readers.all(limit=1))
    context |= {"waiting": waiting_reaction(call), "kept": _kept(call)}
    return render(call, "sign_in.html", has_readers=has_readers, **context)


@routes.add("POST", "/sign-in", Access.ANYONE)
@on_error_show(sign_in_page)
def sign_in(call: Call, form: Login) -> Response:
    session = call.accounts.sign_in(form.name, form.password)
    record_waiting_reaction(call, session.reader)
    return _with_session(call, session, own_path(parameter(call, "back")))


@routes.add("POST", "/sign-out", Access.ANYONE)
def sign_out(call: Call) -> Response:
    return _with_session(call, None, "/sign-in", done="signed-out")


@routes.add("GET", "/register", Access.ANYONE)
def registration_page(call: Call, **context: object) -> Response:
    code = parameter(call, "invitation")
    invitation = call.accounts.invitation(code) if code else None
    context |= {"waiting": waiting_reaction(call), "kept": _kept(call)}
    return render(call, "register.html", invitation=invitation, **context)


@routes.add("POST", "/register", Access.ANYONE)
@on_error_show(registration_page)
def register(call: Call, form: Login) -> Response:
    accounts, code = call.accounts, parameter(call, "invitation")
    is_founder = bool(code) and accounts.invitation(code).founding
    session = accounts.start_session(accounts.register(form.name, form.password, code))
    if waiting_reaction(call):
        record_waiting_reaction(call, session.reader)
        return _with_session(call, session, own_path(parameter(call, "back")))
    first_page = "/admin/feeds" if is_founder else "/for-you"
    return _with_session(call, session, first_page, done="welcome")


@routes.add("GET", "/reset", Access.ANYONE)
def reset_page(call: Call, **context: object) -> Response:
    owner = call.accounts.reader_for_reset(parameter(call, "code"))
    return render(call, "reset.html", owner=owner, **context)


@routes.add("POST", "/reset", Access.ANYONE)
@on_error_show(reset_page)
def reset(call: Call, form: Login) -> Response:
    session = call.accounts.finish_reset(parameter(call, "code"), form.password)
    return _with_session(call, session, "/")


def _kept(call: Call) -> dict[str, str]:
    """The visitor's place and vote, which the links between these pages carry on."""
    return {name: parameter(call, name) for name in ("back", "article", "kind")}


def _with_session(call: Call, session: Session | None, path: str, **query: object) -> Response:
    """Ends the browser's session, if it has one, and sets the cookie for `session` instead."""
    if call.session:
        call.accounts.end_session(Session(call.signed_in, call.session))
    secret = session.secret if session else None
    return redirect(call, path, cookie=session_cookie(call, secret), **query)
