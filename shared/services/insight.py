"""What the profiles have learned, and how well their predictions held."""

from pydantic import BaseModel, Field

from shared.core.errors import NotFoundError
from shared.core.records import category_key
from shared.core.times import to_iso
from shared.models.popularity.interface import Interest, Origin
from shared.models.popularity.track_record import ALL_CATEGORIES
from shared.services.lists import Lists
from shared.services.predictions import Predictor
from shared.services.schemas import Timestamp
from shared.storage.store import Store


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
    learned_from: list[Origin] = Field(
        description="Readers' votes here, imported votes, or publishers' counts of views and likes."
    )
    liked: list[InterestOut]
    disliked: list[InterestOut]
    rising: list[InterestOut]
    falling: list[InterestOut]
    links: list[Link] = Field(description="Subjects that share headlines. The first is liked.")
    weeks: list[WeekOut] = Field(description="One ending on each day, the latest last.")


def insight_into(store: Store, lists: Lists, predictor: Predictor, category: str | None) -> Insight:
    """The learned subjects and weekly accuracy of a category, or of the whole community if None."""
    key = category and category_key(category)
    if key and not (category := lists.current().categories.get(key)):
        raise NotFoundError("No article has this category.")
    interests = predictor.interests(key)
    record = store.profiles.track_record()
    weeks = record.weeks.get(key or ALL_CATEGORIES, ())
    borrowed = bool(key and interests.liked) and interests == predictor.interests(None)
    return Insight(
        category=category,
        borrowed=borrowed,
        learned_from=list(record.origins.get(key if key and not borrowed else ALL_CATEGORIES, ())),
        liked=_as_json(interests.liked),
        disliked=_as_json(interests.disliked),
        rising=_as_json(interests.rising),
        falling=_as_json(interests.falling),
        links=[
            Link(labels=(term, other), weight=weight) for term, other, weight in interests.links
        ],
        weeks=[
            WeekOut(
                ended=to_iso(week.ended),
                articles=week.articles,
                spearman=round(week.spearman, 3),
                votes_by_fifth=[round(votes, 2) or 0.0 for votes in week.votes_by_fifth],
            )
            for week in weeks
        ],
    )


def _as_json(interests: list[Interest]) -> list[InterestOut]:
    return [InterestOut(label=interest.label, weight=interest.weight) for interest in interests]
