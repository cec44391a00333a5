"""The page where a reader edits their interests and mutes."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import own_path, redirect, render
from functions.api.routes import me_interests
from functions.api.routes.insight import list_categories
from functions.api.routes.me_interests import ChoicesIO, MutesIO
from shared.core.records import category_key

routes = page_routes()

# A form sends one ticked checkbox as a string, and several as a list.
Ticked = Annotated[list[str], BeforeValidator(lambda sent: [sent] if type(sent) is str else sent)]

_NAME_SEPARATOR = re.compile(r"[\r\n,;，、]")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


class Lines(BaseModel):
    """The lists that the page lets a reader edit."""

    topics: list[str] = []
    examples: list[str] = []
    muted_topics: list[str] = []
    words: list[str] = []
    sources: list[str] = []
    feeds: list[str] = []


class InterestsForm(BaseModel):
    """The whole page is one form, so that no button loses what was typed in another part."""

    topics: Ticked = []
    examples: str = ""
    muted_topics: Ticked = []
    words: str = ""
    sources: str = ""
    feeds: Ticked = []
    shown: str = "{}"  # the Lines as the page first showed them, in JSON
    done: Literal["chosen", "muted"] = "chosen"

    def applied_to(self, saved: Lines) -> Lines:
        """Only the reader's edits, so that an older tab undoes nothing that was saved since."""
        shown = Lines.model_validate_json(self.shown)
        return Lines(
            topics=_merged(saved.topics, shown.topics, self.topics),
            examples=_merged(saved.examples, shown.examples, _split(self.examples, _BLANK_LINE)),
            muted_topics=_merged(saved.muted_topics, shown.muted_topics, self.muted_topics),
            words=_merged(saved.words, shown.words, _split(self.words, _NAME_SEPARATOR)),
            sources=_merged(saved.sources, shown.sources, _split(self.sources, _NAME_SEPARATOR)),
            feeds=_merged(saved.feeds, shown.feeds, self.feeds),
        )


class FeedForm(BaseModel):
    muted: bool = True
    back: str = "/interests"


class SourceForm(BaseModel):
    source: str


@routes.add("GET", "/interests", Access.READER)
def interests(call: Call, **context: object) -> Response:
    listed, muting = call.start(list_categories, call), call.start(me_interests.get_mutes, call)
    learned, mutes = me_interests.get_interests(call), muting()
    # Chosen and muted categories are listed even without articles, or saving would drop them.
    names = (*learned.topics, *mutes.topics, *listed().items)
    categories = dict(sorted({category_key(name): name for name in names}.items()))
    context |= {"interests": learned, "mutes": mutes, "categories": categories}
    context["feeds"] = list(call.site.lists.known_feeds().values())
    return render(call, "interests.html", shown=_saved(call).model_dump_json(), **context)


@routes.add("POST", "/interests", Access.READER)
@on_error_show(interests)
def save(call: Call, form: InterestsForm) -> Response:
    _save(call, form)
    return redirect(call, "/interests", done=form.done)


@routes.add("POST", "/interests/concepts/{id}", Access.READER)
@on_error_show(interests)
def forget_concept(call: Call, id: str, form: InterestsForm) -> Response:
    _save(call, form)
    me_interests.remove_interest(call, id)
    return redirect(call, "/interests#learned")


@routes.add("POST", "/interests/mutes/sources", Access.READER)
@on_error_show(interests)
def mute_source(call: Call, form: SourceForm) -> Response:
    mutes = me_interests.get_mutes(call)
    sources = [*mutes.sources, form.source]
    me_interests.set_mutes(call, MutesIO(sources=sources, words=mutes.words, topics=mutes.topics))
    return redirect(call, "/interests", done="muted")


@routes.add("POST", "/interests/mutes/feeds/{id}", Access.READER)
def mute_feed(call: Call, id: str, form: FeedForm) -> Response:
    mutes = me_interests.get_mutes(call)
    others = [feed for feed in mutes.feeds if feed != id]
    mutes.feeds = [*others, id] if form.muted else others
    me_interests.set_mutes(call, mutes)
    return redirect(call, own_path(form.back))


def _saved(call: Call) -> Lines:
    store, reader = call.site.store, call.signed_in.id
    choices, mutes = store.choices.get(reader), store.mutes.get(reader)
    return Lines(
        topics=list(choices.topics),
        examples=list(choices.examples),
        muted_topics=list(mutes.topics),
        words=list(mutes.words),
        sources=list(mutes.sources),
        feeds=list(mutes.feeds),
    )


def _save(call: Call, form: InterestsForm) -> None:
    lines = form.applied_to(_saved(call))
    choices = ChoicesIO(topics=lines.topics, examples=lines.examples)
    mutes = MutesIO(
        sources=lines.sources, words=lines.words, topics=lines.muted_topics, feeds=lines.feeds
    )
    me_interests.set_mutes(call, mutes)
    me_interests.choose_interests(call, choices)


def _merged(saved: list[str], shown: list[str], typed: list[str]) -> list[str]:
    removed = set(shown) - set(typed)
    added = (line for line in typed if line not in shown)
    return [line for line in dict.fromkeys([*saved, *added]) if line not in removed]


def _split(typed: str, separator: re.Pattern[str]) -> list[str]:
    parts = separator.split(typed.replace("\r\n", "\n"))
    return [part.strip() for part in parts if part.strip()]
