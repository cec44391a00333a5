"""Which articles a reader has read or saved. Pages show this; the JSON lists do not."""

from collections.abc import Collection
from typing import NamedTuple

from functions.api.http import Call
from shared.models.reader.events import Mark
from shared.services.personal.events import latest_state


class Marks(NamedTuple):
    read: Collection[str] = ()
    saved: Collection[str] = ()


def marks_of(call: Call) -> Marks:
    if call.reader is None:
        return Marks()
    store = call.site.store
    readings = latest_state(store, store.event_logs.get(call.reader.id)).state.readings
    return Marks(
        read={article for article, reading in readings.items() if Mark.OPENED in reading.marks},
        saved={article for _, article in store.bookmarks.of(call.reader.id)},
    )
