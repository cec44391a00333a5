"""A reader's password, tokens and data."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.http.cookies import renewed_session_cookie, session_cookie
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import accounts
from functions.api.routes.me_data import erase_data
from shared.core.errors import InvalidInputError

routes = page_routes()


class PasswordForm(BaseModel):
    current: str = ""
    password: str = ""


class TokenForm(BaseModel):
    label: str = ""


class ErasureForm(BaseModel):
    name: str = ""


@routes.add("GET", "/account", Access.READER)
def account(call: Call, **context: object) -> Response:
    return render(call, "account.html", tokens=accounts.list_tokens(call).items, **context)


@routes.add("POST", "/account/password", Access.READER)
@on_error_show(account)
def change_password(call: Call, form: PasswordForm) -> Response:
    session = call.accounts.change_password(call.signed_in, form.current, form.password)
    cookie = renewed_session_cookie(call, session.secret)
    return redirect(call, "/account", cookie=cookie, done="password")


@routes.add("POST", "/account", Access.READER)
@on_error_show(account)
def make_token(call: Call, form: TokenForm) -> Response:
    made = accounts.create_token(call, accounts.TokenIn(kind="api", label=form.label))
    return account(call, secret=made.token)


@routes.add("POST", "/account/apps", Access.READER)
@on_error_show(account)
def connect_app(call: Call, form: TokenForm) -> Response:
    made = accounts.create_token(call, accounts.TokenIn(kind="api", label=form.label or "An app"))
    return account(call, app={"address": call.base_url, "password": made.token})


@routes.add("POST", "/account/tokens/{id}", Access.READER)
def revoke_token(call: Call, id: str) -> Response:
    accounts.revoke_token(call, id)
    return redirect(call, "/account", done="revoked")


@routes.add("POST", "/account/erase", Access.READER)
@on_error_show(account)
def erase(call: Call, form: ErasureForm) -> Response:
    if form.name.strip().casefold() != call.signed_in.name.casefold():
        raise InvalidInputError(f"Nothing was deleted. To confirm, type {call.signed_in.name}.")
    erase_data(call)
    return redirect(call, "/sign-in", cookie=session_cookie(call, None), done="erased")
