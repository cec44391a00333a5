"""Authentication and authorisation: who is calling, and whether the route admits them."""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

from functions.api.http import app_access
from functions.api.http.calls import Call
from functions.api.http.cookies import sent_session
from shared.core.errors import NotAllowedError, NotSignedInError
from shared.core.times import MINUTE
from shared.storage.readers.credentials import Kind
from shared.storage.readers.rates import Rate

WRITES_PER_MINUTE = 120
# Some apps send a request for each article, and catch up at once on what was read offline.
APP_WRITES_PER_MINUTE = 3000

_WRITES = Rate(
    "writes", WRITES_PER_MINUTE, MINUTE, f"A reader may write {WRITES_PER_MINUTE} times a minute."
)
_APP_WRITES = Rate(
    "app writes", APP_WRITES_PER_MINUTE, MINUTE, "Too many changes at once. Sync again in {wait}."
)
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_FORWARDING_HEADER = re.compile(r"forwarded|via|x-forwarded-.*|.*-ip")


class Access(Enum):
    """Whom a route admits."""

    ANYONE = auto()
    VISITOR = auto()  # readers, and anonymous callers if `strangers_may_read`
    READER = auto()  # any reader; writes are rate-limited
    ADMIN = auto()  # administrators; writes are rate-limited
    # As VISITOR and READER, but the reader may also be known by a feed token in the address.
    FEED = auto()
    OWN_FEED = auto()
    # For feed-reading apps.
    APP = auto()  # any reader; it changes nothing, even if it is a POST
    APP_WRITE = auto()
    APP_ADMIN = auto()
    APP_SIGN_IN = auto()  # anyone; the reader is known if the form's name and token are right
    APP_ICON = auto()

    @property
    def is_for_apps(self) -> bool:
        return self in _APP_READERS

    @property
    def admits_visitors(self) -> bool:
        return self in (Access.VISITOR, Access.FEED)

    @property
    def takes_feed_token(self) -> bool:
        return self in (Access.FEED, Access.OWN_FEED)

    @property
    def limits_writes(self) -> bool:
        return self in (Access.READER, Access.ADMIN, Access.APP_ADMIN)


_APP_READERS = {
    **dict.fromkeys((Access.APP, Access.APP_WRITE, Access.APP_ADMIN), app_access.by_header),
    Access.APP_SIGN_IN: app_access.by_name_and_token,
    Access.APP_ICON: app_access.by_icon_key,
}


def identify(call: Call, access: Access) -> Call:
    """Adds the reader to the call. A wrong token is an error; a stale cookie is ignored."""
    if access.is_for_apps:
        return replace(call, reader=_APP_READERS[access](call))
    credentials = call.site.store.credentials
    secret, kind = _sent_token(call, access)
    if secret is not None:
        if (reader := credentials.holder(secret, kind, call.now)) is None:
            raise NotSignedInError("The token is not known, or has been revoked.")
        return replace(call, reader=reader)
    if (session := sent_session(call)) and (
        reader := credentials.holder(session, Kind.SESSION, call.now)
    ):
        return replace(call, reader=reader, session=session)
    return call


def admit(call: Call, access: Access) -> None:
    if call.reader is None:
        if access in (Access.ANYONE, Access.APP_SIGN_IN):
            return
        if access.admits_visitors and strangers_may_read(call):
            return
        if access.is_for_apps:
            raise NotSignedInError("The app's token is not known, or has been revoked.")
        if access.takes_feed_token:
            raise NotSignedInError("This feed is private. Add ?token= and a feed token.")
        raise NotSignedInError("This needs an account. Send Authorization: Bearer TOKEN.")
    if access in (Access.ADMIN, Access.APP_ADMIN) and not call.reader.admin:
        raise NotAllowedError("This is for administrators.")


def count_write(call: Call, access: Access) -> Callable[[], None]:
    """Starts to count an admitted write. Returns what raises if it was one too many."""
    rate = _APP_WRITES if access is Access.APP_WRITE else _WRITES
    is_write = access is Access.APP_WRITE or (access.limits_writes and not call.is_safe)
    if not is_write:
        return lambda: None
    return call.start(call.site.store.rates.spend, rate, call.signed_in.id, call.now)


def strangers_may_read(call: Call) -> bool:
    return call.site.settings.public or _is_lone_user(call)


def _sent_token(call: Call, access: Access) -> tuple[str | None, Kind]:
    query = call.request.query_params
    if access.takes_feed_token and query and "token" in query:
        return query["token"], Kind.FEED
    if access is Access.ANYONE or "authorization" not in call.request.headers:
        return None, Kind.API
    scheme, _, token = call.request.headers["authorization"].partition(" ")
    # Other schemes, such as Basic, are ignored: they are meant for a reverse proxy.
    return token.strip() if scheme.lower() == "bearer" else None, Kind.API


def _is_lone_user(call: Call) -> bool:
    """Whether a one-person site is being read on its own machine, which needs no sign-in.

    Checking Host stops DNS rebinding. A forwarding header means that a proxy is in front.
    """
    site, headers = call.site, call.request.headers
    return (
        site.local
        and site.settings.base_url is None
        and _LOOPBACK_HOST.fullmatch(headers.get("host", "")) is not None
        and not any(map(_FORWARDING_HEADER.fullmatch, headers))
        # Reject cross-origin requests, or another site's script could read everything.
        and headers.get("origin") in (None, call.origin)
        and len(list(site.store.readers.all(limit=2))) < 2
        and all(invitation.founding for invitation in site.store.invitations.waiting(call.now))
    )
