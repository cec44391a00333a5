"""Previous and next on an article's page, within the list that it was opened from.

Reading changes a list: an unread view loses the article, and For you is ranked anew. So the link
to an article carries the order in which the reader saw its page.
"""

from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel

from functions.api.http import Call
from functions.api.models import MAX_LIMIT
from functions.api.pages.numbers import unpacked
from functions.api.pages.rendering import own_path, with_query
from shared.core.errors import InvalidInputError


class Origin(BaseModel):
    """The page of a list from which an article was opened."""

    list: str = ""  # its address
    order: str = ""  # its articles' numbers, packed
    more: str = ""  # the cursor of the page after it


class Step(NamedTuple):
    address: str  # without the site's root
    title: str | None = None  # unknown for the first article of the next page


class Pager(NamedTuple):
    back: str
    previous: Step | None
    next: Step | None


def pager_of(call: Call, article_id: str, origin: Origin) -> Pager | None:
    """None if the article was not opened from a list, or if its link was cut short."""
    numbers: list[int] = []
    with suppress(InvalidInputError):
        numbers = unpacked(origin.order)[:MAX_LIMIT]
    if not numbers:
        return None
    lists, back = call.site.lists, own_path(origin.list)
    streams = lists.selection(call.view).streams
    ids = [streams.entry(number).id for number in numbers if number in streams.listed]
    if article_id not in ids:
        return None
    at = ids.index(article_id)
    before, after = ids[:at][-1:], ids[at + 1 :][:1]
    steps = {
        item.article.id: Step(
            with_query(f"/articles/{item.article.id}", **dict(origin)), item.article.title
        )
        for item in lists.uncounted(before + after)
    }
    following = steps.get(after[0]) if after else None
    if origin.more and not following:
        following = Step(with_query(back, cursor=origin.more, open="first"))
    # A list of unread articles will have lost this one, so the reader's place is at the next.
    is_of_unread = back.startswith("/for-you") or "unread=true" in back
    place = after[0] if after and is_of_unread else article_id
    return Pager(f"{back}#a-{place}", steps.get(before[0]) if before else None, following)
