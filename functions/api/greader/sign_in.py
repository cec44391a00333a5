"""An app signs in with a reader's name and API token, and then sends that token as its own."""

from functions.api.greader.protocol import API, Parameters, app_routes, as_json, as_text
from functions.api.http import Access, Call, Response

routes = app_routes()


@routes.add("POST", "/accounts/ClientLogin", Access.APP_SIGN_IN)
def client_login(call: Call) -> Response:
    sent = Parameters(call)
    call.accounts.check_app(sent.text("Email") or "", call.reader)
    tokens = dict.fromkeys(("SID", "LSID", "Auth"), sent.required("Passwd").strip())
    if sent.text("output") == "json":
        return as_json(tokens)
    return as_text("".join(f"{name}={token}\n" for name, token in tokens.items()))


@routes.add("GET", f"{API}/token", Access.APP)
def edit_token(call: Call) -> Response:
    """Apps send this back as `T`, against CSRF. It is not checked, as no cookie is accepted."""
    return as_text(call.signed_in.id)


@routes.add("GET", f"{API}/user-info", Access.APP)
def user_info(call: Call) -> Response:
    id_, name = call.signed_in.id, call.signed_in.name
    return as_json({"userId": id_, "userProfileId": id_, "userName": name, "userEmail": name})
