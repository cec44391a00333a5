"""How the requests of a feed-reading app name their reader. A cookie never does."""

import re

from functions.api.http.calls import Call
from functions.api.http.forms import sent_parameters
from shared.core.records import Reader
from shared.storage.readers.accounts import id_of
from shared.storage.readers.credentials import Kind, digest

_AUTHORIZATION = re.compile(r'(?:GoogleLogin\s+auth\s*=|Bearer\s)\s*"?(\w*)', re.IGNORECASE)
_ICON_KEY = re.compile(r"([0-9a-f]{20})-([0-9a-f]{64})")
_MAX_SIGN_IN_BYTES = 4096


def by_header(call: Call) -> Reader | None:
    return call.site.store.credentials.holder(_sent_token(call), Kind.API, call.now)


def by_name_and_token(call: Call) -> Reader | None:
    sent = _parameters(call)
    name, token = (sent.get(field, [""])[0].strip() for field in ("Email", "Passwd"))
    reader = call.site.store.credentials.holder(token, Kind.API, call.now)
    return reader if reader and reader.id == id_of(name) else None


def icon_key(call: Call) -> str:
    """Apps fetch icons without their token. Its hash opens icons alone, until it is revoked."""
    return f"{call.signed_in.id}-{digest(_sent_token(call))}"


def by_icon_key(call: Call) -> Reader | None:
    key = _ICON_KEY.fullmatch(_parameters(call).get("key", [""])[0])
    return call.site.store.credentials.owner(key[1], key[2], call.now) if key else None


def _parameters(call: Call) -> dict[str, list[str]]:
    """This runs before the visitors' allowance is asked, so it parses no large body."""
    return sent_parameters(call.request) if len(call.request.raw_body) <= _MAX_SIGN_IN_BYTES else {}


def _sent_token(call: Call) -> str:
    match = _AUTHORIZATION.match(call.request.headers.get("authorization", ""))
    return match[1] if match else ""
