"""From a stream's id and filters to its articles."""

import re
from itertools import islice
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap

from functions.api.greader import protocol
from functions.api.greader.protocol import FEED, LABEL, READING_LIST, STARRED, STATE, Parameters
from functions.api.http import Call
from shared.core.errors import InvalidInputError
from shared.models.lists.streams import Entry
from shared.services.personal.syncing import Sync

_DEFAULT_ITEMS, _MOST_ITEMS = 20, 50_000
_MOST_FILTERS = 100
# A position in lists, with a dash for its "#": some apps put it in an address unescaped.
_CONTINUATION = re.compile(r"(\d+)-(\w+)", re.ASCII)


class StreamPage(NamedTuple):
    entries: list[Entry]
    following: Entry | None


def open_sync(call: Call) -> Sync:
    return Sync(call.site.store, call.site.lists, call.view)


def members(sync: Sync, stream: str) -> AbstractBitMap:
    """A stream's articles, muted ones included."""
    if stream.startswith(FEED):
        return sync.of_feed(stream.removeprefix(FEED))
    if stream.startswith(LABEL):
        return sync.of_folder(stream.removeprefix(LABEL))
    match stream:
        case protocol.READING_LIST:
            return sync.everything
        case protocol.STARRED:
            return sync.starred
        case protocol.READ:
            return sync.everything - sync.selection.unread
        case _ if stream in (protocol.KEPT_UNREAD, f"{STATE}unread"):
            return sync.everything & sync.selection.unread
        case _ if stream.startswith(STATE):  # such as "broadcast", which nothing here is
            return BitMap()
    raise InvalidInputError(f"A stream's id starts with {FEED}, {LABEL} or {STATE}.")


def named_stream(sent: Parameters, in_path: str = "") -> str:
    return protocol.stream_id(in_path or sent.text("s") or READING_LIST)


def page_of(sync: Sync, stream: str, sent: Parameters) -> StreamPage:
    included, excluded = [stream, *sent.streams("it")], sent.streams("xt")
    if len(included) + len(excluded) > _MOST_FILTERS:
        raise InvalidInputError(f"A request may name {_MOST_FILTERS} streams.")
    numbers = sync.arrived(since=sent.time("ot"), until=sent.time("nt"))
    for name in included:
        numbers = numbers & members(sync, name)
    for name in excluded:
        numbers = numbers - members(sync, name)

    count = sent.number("n") or _DEFAULT_ITEMS
    count = min(count, _MOST_ITEMS) if count > 0 else _MOST_ITEMS
    start, newest = _position(sent.text("c")), sent.text("r") != "o"
    muting = STARRED not in included  # mutes do not apply to bookmarks
    entries = sync.ordered(numbers, count + 1, start=start, newest=newest, muting=muting)
    return StreamPage(list(islice(entries, count)), next(entries, None))


def continuation(following: Entry | None) -> dict[str, str]:
    """Apps go on until this field is missing."""
    return {"continuation": following.position.replace("#", "-")} if following else {}


def _position(sent: str | None) -> str | None:
    if sent is None:
        return None
    if (match := _CONTINUATION.fullmatch(sent)) is None:
        raise InvalidInputError("The parameter c must be the previous page's continuation.")
    return f"{match[1]}#{match[2]}"
