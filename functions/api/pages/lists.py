"""The front page, a category's and a feed's list, and a reader's own lists."""

import re

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Response
from functions.api.models import FilterQuery, ListQuery, PageQuery
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.interests import Ticked
from functions.api.pages.listing import render_list, sized
from functions.api.pages.rendering import redirect
from functions.api.pages.sidebar import sidebar
from functions.api.routes.articles import ArticlePage, list_articles, with_own_votes
from functions.api.routes.me_interests import MOST_EXAMPLES, ChoicesIO, choose_interests
from functions.api.routes.me_reading import (
    ForYouQuery,
    list_bookmarks,
    list_for_you,
    list_history,
    list_starters,
)
from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.records import category_key
from shared.models.lists.sorts import Sort
from shared.models.reader.events import Event, Kind
from shared.services.categories import present_name
from shared.services.personal.events import record
from shared.services.personal.own_lists import hidden_page
from shared.text.words import words

routes = page_routes()

_SUBJECT_SEPARATOR = re.compile(r"[,;，、；،]")


class StartForm(BaseModel):
    subjects: str = Field("", max_length=500)
    picks: Ticked = Field([], max_length=100)


@routes.add("GET", "/", Access.VISITOR)
def front_page(call: Call, query: ListQuery) -> Response:
    is_bare = not (call.request.query_params or {}).keys() - {"done"}
    mutes = call.view.mutes
    if is_bare and call.is_alone and call.site.lists.current().board.listings:
        return _for_you(call)
    feed = call.site.lists.feeds().get(query.feed) if query.feed else None
    if query.feed and not feed:
        raise NotFoundError("This site does not follow that feed any more.")
    if feed and "sort" not in query.model_fields_set:
        query.sort = Sort.NEW  # the one order that reaches all of a feed's articles
    frame, page = call.start(_frame, call, query), list_articles(call, sized(call, query))
    muted = query.feed in mutes.feeds
    return render_list(call, "front.html", page, feed=feed, is_muted=muted, **frame())


@routes.add("GET", "/for-you", Access.READER)
def for_you(call: Call, query: ForYouQuery) -> Response:
    return _for_you(call, query)


def _for_you(call: Call, query: ForYouQuery | None = None, **context: object) -> Response:
    query = query or ForYouQuery.model_validate({})
    frame, page = call.start(_frame, call, query), list_for_you(call, sized(call, query))
    is_start = not (page.personal or query.cursor or query.category)
    starters = list_starters(call).items if is_start else []
    context |= {"starters": starters, "path": "/for-you"}
    return render_list(call, "for_you.html", page, **frame(), **context)


@routes.add("POST", "/for-you", Access.READER)
@on_error_show(_for_you)
def start(call: Call, form: StartForm) -> Response:
    """Adds the typed subjects to the reader's examples, and upvotes the picks."""
    store, reader = call.site.store, call.signed_in.id
    subjects = list(filter(words, map(str.strip, _SUBJECT_SEPARATOR.split(form.subjects))))
    if not (subjects or form.picks):
        raise InvalidInputError("Type a subject, or pick an article.")
    if subjects:
        choices = store.choices.get(reader)
        examples = list(dict.fromkeys([*choices.examples, *subjects]))
        if len(examples) > MOST_EXAMPLES:
            raise InvalidInputError(f"Type at most {MOST_EXAMPLES} subjects.")
        choose_interests(call, ChoicesIO(topics=list(choices.topics), examples=examples))
    likes = [Event(article, Kind.LIKE, call.now) for article in form.picks]
    record(store, call.site.lists, reader, likes, call.now)
    return redirect(call, "/for-you", done="started")


@routes.add("GET", "/saved", Access.READER)
def saved(call: Call, query: FilterQuery) -> Response:
    return render_list(call, "saved.html", list_bookmarks(call, sized(call, query)), query=query)


@routes.add("GET", "/history", Access.READER)
def history(call: Call, query: FilterQuery) -> Response:
    return render_list(call, "history.html", list_history(call, sized(call, query)), query=query)


@routes.add("GET", "/dismissed", Access.READER)
def dismissed(call: Call, query: PageQuery) -> Response:
    lists = call.site.lists
    listings, cursor = hidden_page(lists, call.view, sized(call, query).limit, query.cursor)
    items, learned = with_own_votes(call, listings), lists.current().board.learned
    page = ArticlePage(items=items, next_cursor=cursor, learned=learned)
    return render_list(call, "dismissed.html", page)


def sections(call: Call, category: str) -> dict[str, object]:
    """Template context: all category names, and the selected category in its stored spelling."""
    names = call.site.lists.current().categories
    return {
        "categories": [*names.values()],
        "category": names.get(category_key(category), category),
    }


def _frame(call: Call, query: FilterQuery) -> dict[str, object]:
    """Template context: what surrounds a ranked list."""
    category = query.category and present_name(call.site.store, call.site.lists, query.category)
    beside = call.start(sidebar, call, category, query.feed)
    learned = call.site.lists.current().board.learned
    context = {"query": query, "learned": lambda: learned, **sections(call, category)}
    return context | {"sidebar": beside()}
