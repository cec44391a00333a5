"""The JSON that routes on several subjects take and give."""

from typing import Annotated, Literal, Self

from msgspec.structs import asdict
from pydantic import BaseModel, Field, StringConstraints

from shared.core.records import MAX_NAME_LENGTH, Listing
from shared.core.times import to_iso
from shared.models.lists.sorts import Sort
from shared.models.popularity.interface import Reason

MAX_LIMIT = 100

Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH)]
CategoryName = Label


class Change(BaseModel, extra="forbid", strict=True):
    """A body whose fields are optional. A misspelt one is refused, or it would pass for done."""


class CoverageOut(BaseModel):
    id: str
    title: str
    source: str | None
    url: str | None


class ReasonOut(BaseModel):
    kind: Literal["term", "source", "context"]
    label: str = Field(description="The term, source or circumstance, in words.")
    effect: float = Field(description="The points by which it raised or lowered `predicted`.")

    @classmethod
    def of(cls, reason: Reason) -> Self:
        return cls(kind=reason.kind, label=reason.label, effect=round(reason.effect, 2))


class ArticleOut(BaseModel):
    id: str
    external_id: str | None = Field(description="An imported row's own id.")
    title: str
    url: str | None = Field(description="Absolute, `http` or `https`.")
    source: str | None
    category: str
    published: Timestamp | None = Field(description="Null if the feed's date is missing or absurd.")
    first_seen: Timestamp
    summary: str
    story: str = Field(description="Articles about one event have the same story.")
    also: list[CoverageOut] = Field(description="Up to ten other articles of the story.")
    breaking: bool = Field(description="Whether many sources took up its story just now.")
    exploring: bool = Field(description="Whether `hot` drew it by lot, to test the ranking.")
    votes: int = Field(description="Upvotes less downvotes.")
    predicted: float = Field(description="Its expected percentile in all categories, 0 to 100.")
    my_vote: int = Field(description="The caller's own vote: 1, -1, or 0 for none.")

    @classmethod
    def of(cls, listing: Listing, my_vote: int = 0, **more: object) -> Self:
        article = listing.article
        return cls(
            id=article.id,
            external_id=article.external_id,
            title=article.title,
            url=article.url,
            source=article.source,
            category=article.category,
            published=None if article.published is None else to_iso(article.published),
            first_seen=to_iso(article.first_seen),
            summary=article.summary,
            story=listing.story,
            also=[CoverageOut(**asdict(other)) for other in listing.also],
            breaking=listing.breaking,
            exploring=listing.exploring,
            votes=listing.votes,
            predicted=round(listing.predicted, 4),
            my_vote=my_vote,
            **more,
        )


class PageQuery(BaseModel):
    limit: int = Field(20, ge=1, le=MAX_LIMIT, description="The most items to give.")
    cursor: str | None = Field(
        None,
        max_length=512,
        description="The previous page's `next_cursor`. It lasts at least an hour.",
    )


class ListQuery(PageQuery):
    category: CategoryName = Field("", description="In any letter case. Without it, all.")
    sort: Sort = Field(
        Sort.HOT,
        description="`hot` is the prediction giving way to votes and fading with age, `predicted`"
        " the prediction alone, `top` the votes of 14 days, and `new` the whole archive.",
        examples=[Sort.PREDICTED],
    )
