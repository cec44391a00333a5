"""A reader's interests, chosen and learned, and their mutes."""

from typing import Annotated

from msgspec.structs import asdict
from pydantic import BaseModel, Field, StringConstraints

from functions.api.http import Access, Call, Routes
from functions.api.models import CategoryName
from shared.models.reader.concepts.profile import Pattern
from shared.services.personal import preferences

_MOST_NAMES = 200
_MOST_FEEDS = 2000
MOST_EXAMPLES = 10
_EXAMPLE_LENGTH = 5000

Name = Annotated[str, StringConstraints(max_length=200)]

routes = Routes()


class ChoicesIO(BaseModel, extra="forbid"):
    topics: list[CategoryName] = Field([], max_length=_MOST_NAMES, description="Categories.")
    examples: list[Annotated[str, StringConstraints(max_length=_EXAMPLE_LENGTH)]] = Field(
        [],
        max_length=MOST_EXAMPLES,
        description="Texts like those that the reader wants.",
        examples=[["Comets, and the telescopes that find them"]],
    )


class ConceptOut(BaseModel):
    id: str
    label: str
    count: int = Field(description="In how many weeks it was an interest.")
    members: list[str] = Field(description="The close concepts that it stands for.")
    pattern: Pattern


class Weighted(BaseModel):
    label: str
    weight: float = Field(description="Negative for what the reader turns down.")


class InterestsOut(ChoicesIO):
    concepts: list[ConceptOut]
    terms: list[Weighted]
    sources: list[Weighted]
    categories: list[Weighted]


class MutesIO(BaseModel, extra="forbid"):
    sources: list[Name] = Field(
        [], max_length=_MOST_NAMES, description="With their subdomains.", examples=[["example.com"]]
    )
    words: list[Name] = Field(
        [], max_length=_MOST_NAMES, description="In a title or summary.", examples=[["horoscope"]]
    )
    topics: list[CategoryName] = Field([], max_length=_MOST_NAMES, description="Categories.")
    feeds: list[Name] = Field(
        default=[],
        max_length=_MOST_FEEDS,
        description="Ids. If this is left out, they stay as they are.",
    )


@routes.add("GET", "/me/interests", Access.READER)
def get_interests(call: Call) -> InterestsOut:
    """What the caller chose, and what their reading has shown, the strongest first."""
    interests = preferences.interests_of(call.site.store, call.signed_in.id)
    return InterestsOut(
        topics=list(interests.choices.topics),
        examples=list(interests.choices.examples),
        concepts=[ConceptOut(**asdict(group)) for group in interests.concepts],
        terms=_weighted(interests.words),
        sources=_weighted(interests.sources),
        categories=_weighted(interests.categories),
    )


@routes.add("PUT", "/me/interests", Access.READER)
def choose_interests(call: Call, body: ChoicesIO) -> InterestsOut:
    """Replaces the caller's topics and example texts."""
    preferences.choose(
        call.site.store, call.site.lists, call.signed_in.id, body.topics, body.examples
    )
    return get_interests(call)


@routes.add("DELETE", "/me/interests/{id}", Access.READER)
def remove_interest(call: Call, id: str) -> InterestsOut:
    """Removes one concept for good. Safe to retry."""
    preferences.remove_concept(call.site.store, call.signed_in.id, id)
    return get_interests(call)


@routes.add("GET", "/me/mutes", Access.READER)
def get_mutes(call: Call) -> MutesIO:
    """What the caller's lists and searches leave out."""
    return MutesIO(**asdict(call.site.store.mutes.get(call.signed_in.id)))


@routes.add("PUT", "/me/mutes", Access.READER)
def set_mutes(call: Call, body: MutesIO) -> MutesIO:
    """Replaces the caller's mutes."""
    feeds = body.feeds if "feeds" in body.model_fields_set else None
    mutes = preferences.mute(
        call.site.store, call.signed_in.id, body.sources, body.words, body.topics, feeds
    )
    return MutesIO(**asdict(mutes))


def _weighted(weights: dict[str, float]) -> list[Weighted]:
    return [Weighted(label=label, weight=round(weight, 2)) for label, weight in weights.items()]
