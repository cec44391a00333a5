"""Routes that list a stream's ids, give articles' contents, and count what is unread."""

from collections.abc import Sequence

from msgspec import Raw, json

from functions.api import syndication
from functions.api.greader.items import Item, fitting, items_of
from functions.api.greader.protocol import (
    API,
    FEED,
    LABEL,
    READ,
    READING_LIST,
    Parameters,
    app_routes,
    as_json,
)
from functions.api.greader.streams import continuation, named_stream, open_sync, page_of
from functions.api.http import Access, Call, Response
from shared.core.times import to_iso
from shared.models.lists.filters import Filter
from shared.services.schemas import EnclosureOut

# XML's escapes can make markup this many times as long.
_ATOM_GROWTH = 4

routes = app_routes()


@routes.add("GET", f"{API}/stream/items/ids", Access.APP)
def item_ids(call: Call) -> Response:
    sent = Parameters(call)
    entries, following = page_of(open_sync(call), named_stream(sent), sent)
    references = [{"id": str(entry.number)} for entry in entries]
    return as_json({"itemRefs": references, **continuation(following)})


@routes.add("GET", f"{API}/stream/items/contents", Access.APP)
@routes.add("POST", f"{API}/stream/items/contents", Access.APP)
def item_contents(call: Call) -> Response:
    """Items that do not fit are left out. Apps ask again for those that they lack."""
    sync = open_sync(call)
    entries = sync.entries(Parameters(call).items())
    items, _ = fitting(call, items_of(call, sync, entries, READING_LIST))
    return as_json(_contents(call, READING_LIST, items))


@routes.add("GET", f"{API}/stream/contents", Access.APP)
@routes.add("GET", f"{API}/stream/contents/{{rest}}", Access.APP)
def stream_contents(call: Call, rest: str = "") -> Response:
    sync, sent = open_sync(call), Parameters(call)
    stream = named_stream(sent, rest)
    entries, following = page_of(sync, stream, sent)
    items, left_out = fitting(call, items_of(call, sync, entries, stream))
    return as_json(_contents(call, stream, items) | continuation(left_out or following))


@routes.add("GET", "/reader/atom/{rest}", Access.APP)
def stream_as_atom(call: Call, rest: str) -> Response:
    sync, sent = open_sync(call), Parameters(call)
    stream = named_stream(sent, rest)
    entries = page_of(sync, stream, sent).entries
    items, _ = fitting(call, items_of(call, sync, entries, stream), growth=_ATOM_GROWTH)
    feed = sync.feeds.get(stream.removeprefix(FEED))
    document = syndication.OutputFeed(
        name=f"{call.base_url} {stream} {call.signed_in.id}",
        title=feed.title if feed else stream.rpartition("/")[2],
        home=f"{call.base_url}/",
        address=None,
        entries=[_atom_entry(json.decode(item, type=Item)) for item in items],
    )
    content_type = f"{syndication.ATOM}; charset=utf-8"
    return Response(syndication.as_atom(document), {"Content-Type": content_type})


@routes.add("GET", f"{API}/unread-count", Access.APP)
def unread_count(call: Call) -> Response:
    sync = open_sync(call)
    unread = sync.selection.numbers(Filter(unread=True)) & sync.everything
    streams = {
        READING_LIST: unread,
        **{LABEL + name: unread & sync.of_folder(name) for name in sync.folders},
        **{FEED + id_: unread & sync.of_feed(id_) for id_ in sync.feeds},
    }
    arrived_at = sync.selection.streams.arrived_at
    counts = [
        {
            "id": stream,
            "count": len(numbers),
            "newestItemTimestampUsec": str(arrived_at(numbers.max()) * 10**6 if numbers else 0),
        }
        for stream, numbers in streams.items()
    ]
    return as_json({"max": len(unread), "unreadcounts": counts})


def _contents(call: Call, stream: str, items: Sequence[Raw]) -> dict[str, object]:
    return {"id": stream, "updated": call.now, "items": items}


def _atom_entry(item: Item) -> syndication.Entry:
    files = [
        EnclosureOut(url=file.href, type=file.type or "", length=file.length, duration=None)
        for file in item.enclosure
    ]
    return syndication.Entry(
        id=item.id,
        title=item.title,
        url=item.canonical[0].href,
        source=item.origin.title,
        category=item.categories[1].removeprefix(LABEL),
        published=to_iso(item.published),
        updated=to_iso(item.updated),
        summary="",
        html=item.summary.content,
        author=item.author,
        enclosures=files,
        reader_state="read" if READ in item.categories else "fresh",
    )
