"""What a reader wants more of, and what they want none of."""

import re
from typing import Annotated

from chalice.app import Response
from pydantic import BaseModel, BeforeValidator

from functions.api.http.access import Access
from functions.api.http.calls import Call
from functions.api.pages.refusals import page_routes, shows_again
from functions.api.pages.rendering import redirect, render
from functions.api.routes import me_interests
from functions.api.routes.insight import list_categories
from functions.api.routes.me_interests import ChoicesIO, MutesIO
from shared.core.records import category_key

routes = page_routes()

# A form sends one ticked box as a text, and several as a list.
Ticked = Annotated[list[str], BeforeValidator(lambda sent: [sent] if type(sent) is str else sent)]

_BETWEEN_NAMES = re.compile(r"[\r\n,;，、]")
_BETWEEN_TEXTS = re.compile(r"\n[ \t\r]*\n")


class ChoicesForm(BaseModel):
    topics: Ticked = []
    examples: str = ""


class MutesForm(BaseModel):
    sources: str = ""
    words: str = ""
    muted_topics: Ticked = []


class SourceForm(BaseModel):
    source: str


@routes.add("GET", "/interests", Access.READER)
def interests(call: Call, **context: object) -> Response:
    learned, mutes = me_interests.get_interests(call), me_interests.get_mutes(call)
    # A topic that has gone quiet stays on the page, or saving would drop it.
    names = (*learned.topics, *mutes.topics, *list_categories(call).items)
    topics = dict(sorted({category_key(name): name for name in names}.items()))
    return render(call, "interests.html", interests=learned, mutes=mutes, topics=topics, **context)


@routes.add("POST", "/interests", Access.READER)
@shows_again(interests)
def choose(call: Call, form: ChoicesForm) -> Response:
    examples = _parts(form.examples, _BETWEEN_TEXTS)
    me_interests.choose_interests(call, ChoicesIO(topics=form.topics, examples=examples))
    return redirect(call, "/interests", done="chosen")


@routes.add("POST", "/interests/concepts/{id}", Access.READER)
def forget_concept(call: Call, id: str) -> Response:
    me_interests.remove_interest(call, id)
    return redirect(call, "/interests#learned")


@routes.add("POST", "/interests/mutes", Access.READER)
@shows_again(interests)
def mute(call: Call, form: MutesForm) -> Response:
    sources, words = _parts(form.sources, _BETWEEN_NAMES), _parts(form.words, _BETWEEN_NAMES)
    me_interests.set_mutes(call, MutesIO(sources=sources, words=words, topics=form.muted_topics))
    return redirect(call, "/interests", done="muted")


@routes.add("POST", "/interests/mutes/sources", Access.READER)
@shows_again(interests)
def mute_source(call: Call, form: SourceForm) -> Response:
    mutes = me_interests.get_mutes(call)
    sources = [*mutes.sources, form.source]
    me_interests.set_mutes(call, MutesIO(sources=sources, words=mutes.words, topics=mutes.topics))
    return redirect(call, "/interests", done="muted")


def _parts(typed: str, between: re.Pattern[str]) -> list[str]:
    return [part.strip() for part in between.split(typed) if part.strip()]
