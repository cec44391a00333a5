"""Request and response models that several route modules share."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from shared.core.records import MAX_NAME_LENGTH
from shared.models.lists.sorts import Sort
from shared.models.popularity.interface import Reason

MAX_LIMIT = 100

Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH)]
CategoryName = Label
FeedId = Label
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


class ListQuery(PageQuery):
    category: CategoryName = Field("", description="In any letter case. Without it, all.")
    sort: Sort = Field(
        Sort.HOT,
        description="`hot` is the prediction giving way to votes and fading with age, `predicted`"
        " the prediction alone, `top` the votes of 14 days, and `new` the whole archive.",
        examples=[Sort.PREDICTED],
    )
