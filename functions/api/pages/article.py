"""The article page, and the form posts that vote, save or hide without JavaScript."""

from typing import Literal

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.article_html import fit_to_page
from functions.api.pages.errors import page_routes
from functions.api.pages.marks import marks_of
from functions.api.pages.rendering import own_path, redirect, render
from functions.api.routes.articles import find_article, get_article
from functions.api.routes.related import related_to
from shared.core.errors import NotFoundError
from shared.models.reader.events import Event, Kind
from shared.services.personal.events import record

routes = page_routes()

_RELATED_SHOWN = 5


class Reaction(BaseModel):
    kind: Literal["like", "dislike", "unvote", "bookmark", "unbookmark", "hide", "unhide"]
    back: str = "/"


@routes.add("GET", "/articles/{id}", Access.VISITOR)
def article(call: Call, id: str) -> Response:
    try:
        found = get_article(call, id)
    except NotFoundError:
        if call.reader and call.reader.admin and call.site.store.articles.is_hidden(id):
            return redirect(call, f"/admin/articles/{id}")
        raise
    same_story = {other.id for other in found.also}
    related = [item.article for item in related_to(call, id) if item.article.id not in same_story]
    return render(
        call,
        "article.html",
        article=found,
        html=fit_to_page(found.html),
        marks=marks_of(call),
        related=related[:_RELATED_SHOWN],
    )


@routes.add("POST", "/articles/{id}", Access.READER)
def react(call: Call, id: str, form: Reaction) -> Response:
    find_article(call, id)
    event = Event(id, Kind(form.kind), call.now)
    record(call.site.store, call.site.lists, call.signed_in.id, [event], call.now)
    return redirect(call, f"{own_path(form.back)}#a-{id}")


@routes.add("GET", "/articles/{id}/why", Access.VISITOR)
def why(call: Call, id: str) -> Response:
    """The part of the article's page that a list unfolds in place."""
    return render(call, "why.html", article=get_article(call, id))
