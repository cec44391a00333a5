"""The front page, category pages, and a reader's for-you, saved and history pages."""

import re

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Response
from functions.api.models import FilterQuery, ListQuery
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.interests import Ticked
from functions.api.pages.marks import marks_of
from functions.api.pages.rendering import redirect, render
from functions.api.routes.articles import list_articles
from functions.api.routes.insight import list_categories
from functions.api.routes.me_interests import MOST_EXAMPLES, ChoicesIO, choose_interests
from functions.api.routes.me_reading import (
    ForYouQuery,
    list_bookmarks,
    list_for_you,
    list_history,
    list_starters,
)
from shared.core.errors import InvalidInputError
from shared.core.records import category_key
from shared.models.lists.sorts import Sort
from shared.models.reader.events import Event, Kind
from shared.services.personal.events import record
from shared.services.schemas import ArticleOut
from shared.text.words import words

routes = page_routes()

_SIDEBAR_ARTICLES = 5
_SUBJECT_SEPARATOR = re.compile(r"[,;，、；،]")


class StartForm(BaseModel):
    subjects: str = Field("", max_length=500)
    picks: Ticked = Field([], max_length=100)


@routes.add("GET", "/", Access.VISITOR)
def front_page(call: Call, query: ListQuery) -> Response:
    is_bare = not (call.request.query_params or {}).keys() - {"done"}
    if is_bare and call.is_alone and call.site.lists.current().board.listings:
        return _for_you(call)
    page = list_articles(call, query)
    return _ranked_list(call, "front.html", query, page=page, sidebar=_sidebar(call, query))


@routes.add("GET", "/for-you", Access.READER)
def for_you(call: Call, query: ForYouQuery) -> Response:
    return _for_you(call, query)


def _for_you(call: Call, query: ForYouQuery | None = None, **context: object) -> Response:
    query = query or ForYouQuery.model_validate({})
    page = list_for_you(call, query)
    is_start = not (page.personal or query.cursor or query.category)
    starters = list_starters(call).items if is_start else []
    context |= {"page": page, "starters": starters, "path": "/for-you"}
    return _ranked_list(call, "for_you.html", query, **context)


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
    return _own_list(call, "saved.html", list_bookmarks(call, query))


@routes.add("GET", "/history", Access.READER)
def history(call: Call, query: FilterQuery) -> Response:
    return _own_list(call, "history.html", list_history(call, query))


def sections(call: Call, category: str) -> dict[str, object]:
    """Template context: all category names, and the selected category in its stored spelling."""
    names = list_categories(call).items
    chosen = (name for name in names if category_key(name) == category_key(category))
    return {"categories": names, "category": next(chosen, category)}


def _sidebar(call: Call, query: ListQuery) -> tuple[Sort, list[ArticleOut]]:
    """A few articles in another order: the most voted if any have votes, or else the newest."""

    def first_few(sort: Sort) -> list[ArticleOut]:
        wanted = ListQuery(category=query.category, sort=sort, limit=_SIDEBAR_ARTICLES, cursor=None)
        return [] if sort is query.sort else list_articles(call, wanted).items

    voted = [article for article in first_few(Sort.TOP) if article.votes > 0]
    return (Sort.TOP, voted) if voted else (Sort.NEW, first_few(Sort.NEW))


def _ranked_list(
    call: Call, template: str, query: ListQuery | ForYouQuery, **context: object
) -> Response:
    context |= sections(call, query.category)
    return render(call, template, query=query, marks=marks_of(call), **context)


def _own_list(call: Call, template: str, page: object) -> Response:
    # Read titles are not dimmed here, since nearly every saved or history article has been read.
    return render(call, template, page=page, marks=marks_of(call)._replace(read=()))
