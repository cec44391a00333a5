"""Routes that mark articles read or unread, and star them."""

from pyroaring import BitMap

from functions.api.greader.protocol import (
    API,
    KEPT_UNREAD,
    READ,
    STARRED,
    Parameters,
    app_routes,
    as_text,
    stream_id,
)
from functions.api.greader.streams import members, open_sync
from functions.api.http import Access, Call, Response
from shared.core.errors import InvalidInputError

routes = app_routes()


@routes.add("POST", f"{API}/edit-tag", Access.APP_WRITE)
def edit_tag(call: Call) -> Response:
    """Other tags and unknown items are ignored: an app would send a refused change for ever."""
    sync, sent = open_sync(call), Parameters(call)
    numbers, added, removed = BitMap(sent.items()), sent.streams("a"), sent.streams("r")
    read = _switch(READ in added or KEPT_UNREAD in removed, READ in removed or KEPT_UNREAD in added)
    starred = _switch(STARRED in added, STARRED in removed)
    if read is not None:
        sync.selection.mark(numbers, read=read)
    if starred is not None:
        sync.save(numbers, call.now, saved=starred)
    return as_text()


@routes.add("POST", f"{API}/mark-all-as-read", Access.APP_WRITE)
def mark_all_as_read(call: Call) -> Response:
    sync, sent = open_sync(call), Parameters(call)
    stream = members(sync, stream_id(sent.required("s")))
    sync.selection.mark(sync.arrived(until=sent.time("ts")) & stream, read=True)
    return as_text()


def _switch(on: bool, off: bool) -> bool | None:
    if on and off:
        raise InvalidInputError("One request cannot both add and remove a state.")
    return on if on or off else None
