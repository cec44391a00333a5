"""The site's cookies, and the checks that stop another site from using a session."""

import hashlib
import hmac
from http import HTTPStatus

from functions.api.http.calls import Call
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError
from shared.core.times import DAY
from shared.storage.readers.credentials import LIFETIMES, Kind

_PICTURES, _LAYOUT = "newsvane-pictures", "newsvane-layout"
_LONGEST_AGE = 400 * DAY  # that browsers allow


def session_cookie(call: Call, secret: str | None) -> str:
    """The value of Set-Cookie that starts a session or, with None, ends it."""
    return _cookie(call, _name(call), secret or "", LIFETIMES[Kind.SESSION] if secret else 0)


def pictures_cookie(call: Call, *, shown: bool) -> str:
    return _cookie(call, _PICTURES, "off", 0 if shown else _LONGEST_AGE)


def shows_pictures(call: Call) -> bool:
    return _sent_cookie(call, _PICTURES) != "off"


def compact_cookie(call: Call, *, compact: bool) -> str:
    return _cookie(call, _LAYOUT, "compact" if compact else "", _LONGEST_AGE if compact else 0)


def is_compact(call: Call) -> bool:
    return _sent_cookie(call, _LAYOUT) == "compact"


def renewed_session_cookie(call: Call, secret: str) -> str:
    """Replaces the session but keeps its CSRF token, which the browser's other tabs hold."""
    return session_cookie(call, f"{secret}.{csrf_token(call)}")


def sent_session(call: Call) -> str:
    return _sent_cookie(call, _name(call)).partition(".")[0]


def csrf_token(call: Call) -> str:
    """The session's CSRF token, sent in a form's `csrf` field or the X-CSRF-Token header."""
    kept = _sent_cookie(call, _name(call)).partition(".")[2]
    return kept or hmac.new((call.session or "").encode(), b"csrf", hashlib.sha256).hexdigest()


def check_csrf(call: Call, *, acts_as_reader: bool) -> None:
    """Requires the session's CSRF token or, if there is no session, a same-origin request.

    To sign in or out, the browser's word is enough: the page may be from an earlier session.
    """
    headers = call.request.headers
    if call.session and (acts_as_reader or "origin" not in headers):
        sent = headers.get("x-csrf-token") or str(form_fields(call.request).get("csrf", ""))
        genuine = hmac.compare_digest(sent.encode(), csrf_token(call).encode())
    else:
        genuine = not is_cross_origin(call)
    if not genuine:
        detail = "This did not come from one of this site's pages. Reload the page and try again."
        raise HttpError(HTTPStatus.FORBIDDEN, detail)


def is_cross_origin(call: Call) -> bool:
    headers = call.request.headers
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return headers.get("origin") not in (None, call.origin)


def _cookie(call: Call, name: str, value: str, age: int) -> str:
    secure = "; Secure" if _is_secure(call) else ""
    return f"{name}={value}; Path=/; Max-Age={age}; HttpOnly; SameSite=Lax{secure}"


def _sent_cookie(call: Call, wanted: str) -> str:
    # Not http.cookies, which gives up on the whole header if another program's cookie is odd.
    pairs = (
        pair.strip().partition("=") for pair in call.request.headers.get("cookie", "").split(";")
    )
    return next((value for name, _, value in pairs if name == wanted), "")


def _name(call: Call) -> str:
    # Browsers accept a __Host- cookie only from this exact host, and only over HTTPS.
    return "__Host-newsvane" if _is_secure(call) else "newsvane"


def _is_secure(call: Call) -> bool:
    return call.base_url.startswith("https:")
