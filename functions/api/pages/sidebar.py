"""The categories and feeds beside a list, and the page that has them all."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import render
from shared.core.batches import grouped
from shared.core.records import AUTO_CATEGORY, category_key
from shared.services.selection import UnreadCounts
from shared.storage.content.directory import PublicFeed

T = TypeVar("T")

routes = page_routes()

# Of feeds, and of categories: about a laptop's height. Each feed's icon is a request, too.
MOST_SHOWN = 25
_NOTHING_UNREAD = UnreadCounts(0, {}, {}, 0, None)


class Folder(NamedTuple):
    category: str | None  # None holds the feeds whose articles are sorted into categories by topic
    unread: int
    feeds: Sequence[PublicFeed]
    left_out: int = 0  # of its feeds, for want of room


class Sidebar(NamedTuple):
    folders: list[Folder]
    counts: UnreadCounts
    latest: int  # the highest arrival number that the counts include


class FeedSearch(BaseModel):
    name: str = ""


def sidebar(call: Call, category: str = "", feed: str = "") -> Sidebar:
    """A large site shows only the current category's feeds, and those with the most unread."""
    whole, feeds, mutes = _everything(call), call.site.lists.known_feeds(), call.view.mutes
    current = category_key(feeds[feed].category if feed in feeds else category)

    def is_current(folder: Folder) -> bool:
        return category_key(folder.category or AUTO_CATEGORY) == current

    def shortened(folder: Folder) -> Folder:
        if len(feeds) > MOST_SHOWN and not is_current(folder):
            return folder._replace(feeds=[])
        unread = whole.counts.feeds
        shown = own = [
            each for each in folder.feeds if each.id == feed or each.id not in mutes.feeds
        ]
        if len(own) > MOST_SHOWN and call.reader:
            shown = [each for each in own if each.id == feed or each.id in unread]
        shown = _best(shown, lambda each: (each.id == feed, unread.get(each.id, 0)))
        return folder._replace(feeds=shown, left_out=len(own) - len(shown))

    wanted = [
        folder
        for folder in whole.folders
        if is_current(folder) or category_key(folder.category or "") not in mutes.topics
    ]
    folders = _best(wanted, lambda folder: (is_current(folder), folder.unread))
    return whole._replace(folders=list(map(shortened, folders)))


@routes.add("GET", "/feeds", Access.VISITOR)
def all_feeds(call: Call, query: FeedSearch) -> Response:
    whole, name = _everything(call), query.name.strip().casefold()

    def matching(folder: Folder) -> Folder:
        if folder.category and name == folder.category.casefold():
            return folder
        found = [f for f in folder.feeds if name in f"{f.title} {f.site or ''}".casefold()]
        return folder._replace(feeds=found)

    folders = [folder for folder in map(matching, whole.folders) if folder.feeds or not name]
    found = sum(len(folder.feeds) for folder in folders)
    return render(
        call,
        "feeds.html",
        sidebar=whole._replace(folders=folders),
        found=found,
        with_icons=found <= 2 * MOST_SHOWN,
        muted=call.view.mutes.feeds,
        typed=dict(query),
    )


def _everything(call: Call) -> Sidebar:
    lists, counts, latest = call.site.lists, _NOTHING_UNREAD, 0
    board = call.start(lists.current)
    if call.reader:
        selection = lists.selection(call.view)
        listed = selection.streams.listed
        counts, latest = selection.counts(call.now), listed.max() if listed else 0
    feeds = lists.known_feeds().values()
    filed = [feed for feed in feeds if feed.category != AUTO_CATEGORY]
    by_key = grouped((category_key(feed.category), feed) for feed in filed)
    names = {key: its[0].category for key, its in by_key.items()} | board().categories
    unread = {category_key(name): count for name, count in counts.categories.items()}
    folders = [Folder(names[k], unread.get(k, 0), by_key.get(k, [])) for k in sorted(names)]
    if by_topic := [feed for feed in feeds if feed.category == AUTO_CATEGORY]:
        folders.append(Folder(None, 0, by_topic))
    return Sidebar(folders, counts, latest)


def _best(items: Sequence[T], merit: Callable[[T], tuple[bool, int]]) -> list[T]:
    """As many as are shown, in the order that they had."""
    kept = nlargest(MOST_SHOWN, range(len(items)), key=lambda index: merit(items[index]))
    return [items[index] for index in sorted(kept)]
