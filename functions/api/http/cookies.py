"""The session cookie, and the checks that stop another site from using it."""

import hashlib
import hmac
from http import HTTPStatus

from functions.api.http.calls import Call
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError
from shared.storage.readers.credentials import LIFETIMES, Kind


def session_cookie(call: Call, secret: str | None) -> str:
    """The value of Set-Cookie that starts a session or, with None, ends it."""
    age = LIFETIMES[Kind.SESSION] if secret else 0
    secure = "; Secure" if _is_secure(call) else ""
    return f"{_name(call)}={secret or ''}; Path=/; Max-Age={age}; HttpOnly; SameSite=Lax{secure}"


def sent_session(call: Call) -> str | None:
    # Not http.cookies, which gives up on the whole header if another program's cookie is odd.
    pairs = (
        pair.strip().partition("=") for pair in call.request.headers.get("cookie", "").split(";")
    )
    return next((value for name, _, value in pairs if name == _name(call)), None)


def csrf_token(call: Call) -> str:
    """The session's CSRF token, sent in a form's `csrf` field or the X-CSRF-Token header."""
    return hmac.new((call.session or "").encode(), b"csrf", hashlib.sha256).hexdigest()


def check_csrf(call: Call) -> None:
    """Requires the session's CSRF token or, if there is no session, a same-origin request."""
    headers = call.request.headers
    if call.session:
        sent = headers.get("x-csrf-token") or str(form_fields(call.request).get("csrf", ""))
        genuine = hmac.compare_digest(sent.encode(), csrf_token(call).encode())
    elif "sec-fetch-site" in headers:
        genuine = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        genuine = headers.get("origin") in (None, call.origin)
    if not genuine:
        detail = "This did not come from one of this site's pages. Reload the page and try again."
        raise HttpError(HTTPStatus.FORBIDDEN, detail)


def _name(call: Call) -> str:
    # Browsers accept a __Host- cookie only from this exact host, and only over HTTPS.
    return "__Host-newsvane" if _is_secure(call) else "newsvane"


def _is_secure(call: Call) -> bool:
    return call.base_url.startswith("https:")
