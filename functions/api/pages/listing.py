"""What every page that lists articles shares: its length, and what its template is given."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from functions.api.http import Call, Response
from functions.api.http.cookies import is_compact
from functions.api.models import PageQuery
from functions.api.pages.numbers import packed
from functions.api.pages.pager import Origin
from functions.api.pages.rendering import here, parameter, redirect, render, with_query
from shared.core.times import to_iso
from shared.services.schemas import ArticleOut

Q = TypeVar("Q", bound=PageQuery)

_COMPACT_PAGE = 50
# These say what has just been done, so no link or form carries them on.
_PASSING = dict.fromkeys(("done", "undo", "open"))


class Page(Protocol):
    @property
    def items(self) -> Sequence[ArticleOut]: ...
    @property
    def next_cursor(self) -> str | None: ...


def sized(call: Call, query: Q) -> Q:
    """A compact page holds more articles, unless its address says how many."""
    is_longer = is_compact(call) and "limit" not in query.model_fields_set
    return query.model_copy(update={"limit": _COMPACT_PAGE}) if is_longer else query


def render_list(call: Call, template: str, page: Page, **context: object) -> Response:
    path, _, query = here(call).partition("?")
    address = with_query(f"{context.get('path', path)}?{query}", **_PASSING)
    order = packed(article.number for article in page.items)
    # A visitor's links stay plain, so that each article has one address for crawlers and caches.
    origin = Origin(list=address, order=order, more=page.next_cursor or "")
    opened_from = dict(origin) if call.reader else {}
    if page.items and parameter(call, "open") == "first":
        return redirect(call, f"/articles/{page.items[0].id}", **opened_from)
    last_visit = call.view.visits.previous_visit_end(call.now)
    listed = {
        "page": page,
        "address": address,
        "order": order,
        "opened_from": opened_from,
        "last_visit": to_iso(last_visit) if last_visit else None,
        "undo": parameter(call, "undo"),
    }
    return render(call, template, **article_context(call), **listed, **context)


def article_context(call: Call) -> dict[str, object]:
    """What parts/articles.html needs, beyond the articles."""
    return {"feeds": call.site.lists.known_feeds(), "dismissed": call.view.marks.hidden}
