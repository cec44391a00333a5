"""Votes, saves, hides and marks without JavaScript, and keeps a visitor's until they sign in."""

from contextlib import suppress
from http import HTTPStatus
from typing import Literal

from pydantic import BaseModel, ValidationError

from functions.api.http import Access, Call, Response, Routes
from functions.api.http.forms import form_fields
from functions.api.http.problems import HttpError
from functions.api.pages.errors import error_page
from functions.api.pages.rendering import own_path, parameter, redirect
from functions.api.routes.articles import find_article
from shared.core.errors import InvalidInputError
from shared.core.records import Reader
from shared.models.reader.events import Event, Kind
from shared.services.personal.events import record

# What a visitor's buttons offer, and what the sign-in page calls each.
_KEPT = {"like": "upvote", "dislike": "downvote", "bookmark": "bookmark"}


class Reaction(BaseModel):
    kind: Literal[
        "like",
        "dislike",
        "unvote",
        "bookmark",
        "unbookmark",
        "hide",
        "unhide",
        "mark_read",
        "mark_unread",
    ]
    back: str = "/"

    def place(self, article_id: str) -> str:
        return f"{own_path(self.back)}#a-{article_id}"


def _ask_to_sign_in(call: Call, error: HttpError) -> Response:
    if error.status is HTTPStatus.UNAUTHORIZED:
        with suppress(InvalidInputError, ValidationError):
            form = Reaction.model_validate(form_fields(call.request))
            article = (call.request.uri_params or {})["id"]
            return redirect(
                call, "/sign-in", back=form.place(article), article=article, kind=form.kind
            )
    return error_page(call, error)


routes = Routes(prefix="", on_error=_ask_to_sign_in)


@routes.add("POST", "/articles/{id}", Access.READER)
def react(call: Call, id: str, form: Reaction) -> Response:
    find_article(call, id)
    _record(call, call.signed_in, id, form.kind)
    return redirect(call, form.place(id), done="dismissed" if form.kind == "hide" else None)


def waiting_reaction(call: Call) -> str | None:
    """The name of the reaction that waits for this visitor to sign in."""
    return _KEPT.get(parameter(call, "kind")) if parameter(call, "article") else None


def record_waiting_reaction(call: Call, reader: Reader) -> None:
    if waiting_reaction(call):
        _record(call, reader, parameter(call, "article"), parameter(call, "kind"))


def _record(call: Call, reader: Reader, article_id: str, kind: str) -> None:
    event = Event(article_id, Kind(kind), call.now)
    record(call.site.store, call.site.lists, reader.id, [event], call.now)
