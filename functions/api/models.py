"""Request and response models that several route modules share."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from shared.core.records import MAX_NAME_LENGTH
from shared.models.lists.filters import Filter
from shared.models.lists.sorts import Period, Sort
from shared.models.popularity.interface import Reason

MAX_LIMIT = 100

Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH)]
CategoryName = Label
FeedId = Label
Source = Annotated[str, StringConstraints(strip_whitespace=True, max_length=253)]  # as a host name
# A time without an offset is UTC.
Moment = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]


def seconds_of(moment: Moment | None) -> int | None:
    return None if moment is None else int(moment.timestamp())


class Change(BaseModel, extra="forbid", strict=True):
    """A body with optional fields. Unknown fields are errors, so that a typo is not ignored."""


class ReasonOut(BaseModel):
    kind: Literal["term", "source", "context", "article"]
    label: str = Field(
        description="The term, source or circumstance in words, or a voted article's title."
    )
    effect: float = Field(description="The points by which it raised or lowered `predicted`.")
    article: str | None = Field(None, description="That article's id, if the kind is `article`.")

    @classmethod
    def of(cls, reason: Reason) -> Self:
        kind, label, effect, article = reason
        return cls(kind=kind, label=label, effect=round(effect, 2), article=article)


class PageQuery(BaseModel):
    limit: int = Field(20, ge=1, le=MAX_LIMIT, description="The most items to give.")
    cursor: str | None = Field(
        None,
        max_length=512,
        description="The previous page's `next_cursor`. It lasts at least an hour.",
    )


class FilterQuery(PageQuery):
    category: CategoryName = Field(default="", description="In any letter case. Without it, all.")
    unread: bool | None = Field(
        default=None, description="Only unread articles or, if false, read ones."
    )
    feed: FeedId = Field(
        default="", description="Only the articles that this feed carried, by its id."
    )
    source: Source = Field(
        default="", description="Only this source's articles, and its subdomains'."
    )
    min_predicted: float | None = Field(
        default=None, ge=0, le=100, description="The lowest `predicted`."
    )
    after: Moment | None = Field(default=None, description="Only articles listed after this time.")
    before: Moment | None = Field(
        default=None, description="Only articles listed before this time."
    )

    def filter(self) -> Filter:
        return Filter(
            category=self.category or None,
            feed=self.feed or None,
            source=self.source or None,
            min_predicted=self.min_predicted,
            after=seconds_of(self.after),
            before=seconds_of(self.before),
            unread=self.unread,
        )


class ListQuery(FilterQuery):
    sort: Sort = Field(
        Sort.HOT,
        description="`hot` is the prediction giving way to votes and fading with age, `predicted`"
        " the prediction alone, `top` the votes of the period, and `new` the whole archive.",
        examples=[Sort.PREDICTED],
    )
    period: Period = Field(default=Period.FORTNIGHT, description="How far back `top` reaches.")
