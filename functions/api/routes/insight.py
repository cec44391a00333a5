"""What the profiles have learned, and what they make of a draft."""

from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field, HttpUrl, StringConstraints

from functions.api.http.access import Access
from functions.api.http.calls import Call, Site
from functions.api.http.routing import Routes
from functions.api.models import CategoryName, ReasonOut, Timestamp
from shared.core.errors import NotFoundError
from shared.core.records import DEFAULT_CATEGORY, MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, category_key
from shared.core.times import to_iso
from shared.models.popularity.interface import Draft, Interest
from shared.models.popularity.track_record import ALL_CATEGORIES
from shared.net.links import host_name

routes = Routes()


class DraftIn(BaseModel):
    title: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TITLE_LENGTH)
    ] = Field(examples=["A comet will pass in March"])
    text: str | None = Field(None, max_length=MAX_TEXT_LENGTH)
    url: HttpUrl | None = None
    category: CategoryName | None = None


class Prediction(BaseModel):
    predicted: float = Field(description="Its expected percentile in all categories, 0 to 100.")
    reasons: list[ReasonOut]


class Categories(BaseModel):
    items: list[str]


class InsightQuery(BaseModel):
    category: CategoryName = Field("", description="Without it, the whole community.")


class InterestOut(BaseModel):
    label: str
    weight: float


class Link(BaseModel):
    labels: tuple[str, str]
    weight: float


class WeekOut(BaseModel):
    ended: Timestamp
    articles: int
    spearman: float = Field(description="Between the predictions on arrival and the votes.")
    votes_by_fifth: list[float] = Field(description="Mean votes, from the lowest predictions up.")


class Insight(BaseModel):
    category: str | None
    borrowed: bool = Field(description="Whether the category goes by the whole community's terms.")
    liked: list[InterestOut]
    disliked: list[InterestOut]
    rising: list[InterestOut]
    falling: list[InterestOut]
    links: list[Link] = Field(description="The term network. One of each pair, at least, is liked.")
    weeks: list[WeekOut] = Field(description="One ending on each day, the latest last.")


@routes.add("POST", "/predict", Access.VISITOR)
def predict(call: Call, body: DraftIn) -> Prediction:
    """The score that a draft would get if it arrived now, and why. Stores nothing."""
    url = str(body.url) if body.url else None
    category = body.category or DEFAULT_CATEGORY
    draft = Draft(body.title, category, call.now, body.text or "", url, url and host_name(url))
    predicted, reasons = call.site.oracle.predict(draft)
    return Prediction(predicted=round(predicted, 4), reasons=list(map(ReasonOut.of, reasons)))


@routes.add("GET", "/categories", Access.VISITOR)
def list_categories(call: Call) -> Categories:
    """The categories that have articles."""
    return Categories(items=list(call.site.lists.current().categories.values()))


@routes.add("GET", "/insight", Access.VISITOR, refusals=[HTTPStatus.NOT_FOUND])
def get_insight(call: Call, query: InsightQuery) -> Insight:
    """What a category, or the whole community, cares about, and how well its predictions held."""
    return insight_into(call.site, query.category or None)


def insight_into(site: Site, category: str | None) -> Insight:
    key = category and category_key(category)
    if key and not (category := site.lists.current().categories.get(key)):
        raise NotFoundError("No article has this category.")
    interests = site.oracle.interests(key)
    weeks = site.store.profiles.track_record().weeks.get(key or ALL_CATEGORIES, ())
    return Insight(
        category=category,
        borrowed=bool(key and interests.liked) and interests == site.oracle.interests(None),
        liked=_shown(interests.liked),
        disliked=_shown(interests.disliked),
        rising=_shown(interests.rising),
        falling=_shown(interests.falling),
        links=[Link(labels=(one, other), weight=weight) for one, other, weight in interests.links],
        weeks=[
            WeekOut(
                ended=to_iso(week.ended),
                articles=week.articles,
                spearman=round(week.spearman, 3),
                votes_by_fifth=[round(votes, 2) for votes in week.votes_by_fifth],
            )
            for week in weeks
        ],
    )


def _shown(interests: list[Interest]) -> list[InterestOut]:
    return [InterestOut(label=one.label, weight=one.weight) for one in interests]
