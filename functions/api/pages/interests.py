"""The page where a reader edits their interests and mutes."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import me_interests
from functions.api.routes.insight import list_categories
from functions.api.routes.me_interests import ChoicesIO, MutesIO
from shared.core.records import category_key

routes = page_routes()

# A form sends one ticked checkbox as a string, and several as a list.
Ticked = Annotated[list[str], BeforeValidator(lambda sent: [sent] if type(sent) is str else sent)]

_NAME_SEPARATOR = re.compile(r"[\r\n,;，、]")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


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
    # Chosen and muted categories are listed even without articles, or saving would drop them.
    names = (*learned.topics, *mutes.topics, *list_categories(call).items)
    categories = dict(sorted({category_key(name): name for name in names}.items()))
    context |= {"interests": learned, "mutes": mutes, "categories": categories}
    return render(call, "interests.html", **context)


@routes.add("POST", "/interests", Access.READER)
@on_error_show(interests)
def choose(call: Call, form: ChoicesForm) -> Response:
    examples = _split(form.examples, _BLANK_LINE)
    me_interests.choose_interests(call, ChoicesIO(topics=form.topics, examples=examples))
    return redirect(call, "/interests", done="chosen")


@routes.add("POST", "/interests/concepts/{id}", Access.READER)
def forget_concept(call: Call, id: str) -> Response:
    me_interests.remove_interest(call, id)
    return redirect(call, "/interests#learned")


@routes.add("POST", "/interests/mutes", Access.READER)
@on_error_show(interests)
def mute(call: Call, form: MutesForm) -> Response:
    sources, words = _split(form.sources, _NAME_SEPARATOR), _split(form.words, _NAME_SEPARATOR)
    me_interests.set_mutes(call, MutesIO(sources=sources, words=words, topics=form.muted_topics))
    return redirect(call, "/interests", done="muted")


@routes.add("POST", "/interests/mutes/sources", Access.READER)
@on_error_show(interests)
def mute_source(call: Call, form: SourceForm) -> Response:
    mutes = me_interests.get_mutes(call)
    sources = [*mutes.sources, form.source]
    me_interests.set_mutes(call, MutesIO(sources=sources, words=mutes.words, topics=mutes.topics))
    return redirect(call, "/interests", done="muted")


def _split(typed: str, separator: re.Pattern[str]) -> list[str]:
    return [part.strip() for part in separator.split(typed) if part.strip()]
