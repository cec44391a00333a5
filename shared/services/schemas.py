"""The JSON of an article and of a reader, which the API and the command both give."""

from typing import Annotated, Self

from msgspec.structs import asdict
from pydantic import BaseModel, BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from shared.core.records import Listing, Record
from shared.core.times import to_iso
from shared.models.lists.filters import shown_prediction
from shared.models.reader.marks import VISITOR, ReaderView
from shared.storage.content.directory import FeedDirectory

# ISO 8601. A field of this type also takes seconds since the epoch, as records store them.
Timestamp = Annotated[
    str,
    BeforeValidator(lambda time: to_iso(time) if isinstance(time, int) else time),
    Field(json_schema_extra={"format": "date-time"}),
]

# The fields of an article that depend on who asks.
PERSONAL_FIELDS = {"my_vote", "read", "saved", "seen", "private"}


class FromRecord(BaseModel):
    """Shows the fields of a stored record that the model declares, and no others."""

    @classmethod
    def of(cls, record: Record, **more: object) -> Self:
        return cls.model_validate(asdict(record) | more)


class CoverageOut(BaseModel):
    id: str
    title: str
    source: str | None
    url: str | None


class EnclosureOut(FromRecord):
    url: str
    type: str = Field(description="A media type, such as `audio/mpeg`.")
    length: int | None = Field(description="In bytes.")
    duration: int | None = Field(description="In seconds.")


class FeedName(BaseModel):
    id: str
    title: str


class ArticleOut(BaseModel):
    id: str
    external_id: str | None = Field(description="An imported row's own id.")
    title: str
    url: str | None = Field(description="Absolute, `http` or `https`.")
    source: str | None
    feeds: list[FeedName] = Field(description="Every subscribed feed that carried it.")
    category: str
    published: Timestamp | None = Field(description="Null if the feed's date is missing or absurd.")
    first_seen: Timestamp
    summary: str
    author: str | None
    image: str | None = Field(description="The address of its picture, at the publisher.")
    enclosures: list[EnclosureOut] = Field(
        description="Its files. A list gives the main one; a single article gives all."
    )
    comments_url: str | None = Field(description="Where it is discussed.")
    story: str = Field(description="Articles about one event have the same story.")
    also: list[CoverageOut] = Field(description="Up to ten other articles of the story.")
    breaking: bool = Field(description="Whether many sources took up its story just now.")
    exploring: bool = Field(description="Whether `hot` drew it by lot, to test the ranking.")
    votes: int = Field(description="Upvotes less downvotes.")
    predicted: float = Field(description="Its expected percentile in all categories, 0 to 100.")
    my_vote: int = Field(description="The caller's own vote: 1, -1, or 0 for none.")
    read: bool = Field(description="Whether the caller has read it, or marked it so.")
    saved: bool = Field(description="Whether the caller has bookmarked it.")
    private: bool = Field(
        description="Whether only the caller has it, from imported stars. It then takes no votes."
    )
    seen: bool = Field(description="Whether the caller has lately had it in view in a list.")
    # Its arrival number, for the site's own pages. It is no part of the JSON.
    number: SkipJsonSchema[int] = Field(0, exclude=True)

    @classmethod
    def of(
        cls,
        listing: Listing,
        feeds: FeedDirectory,
        my_vote: int = 0,
        view: ReaderView = VISITOR,
        **more: object,
    ) -> Self:
        listed = {
            "feeds": list(map(asdict, feeds.carrying(listing.article))),
            "number": listing.number,
            "story": listing.story,
            "also": list(map(asdict, listing.also)),
            "enclosures": list(map(asdict, listing.article.enclosures)),
            "breaking": listing.breaking,
            "exploring": listing.exploring,
            "votes": listing.votes,
            "predicted": shown_prediction(listing),
            "my_vote": my_vote,
            "read": view.is_read(listing),
            "saved": view.is_saved(listing),
            "private": listing.copy is not None,
            "seen": view.is_seen(listing),
        }
        return cls.model_validate(asdict(listing.article) | listed | more)


class ReaderOut(FromRecord):
    id: str
    name: str
    admin: bool
    on_probation: bool = Field(description="Whether their votes are still earning their weight.")
    banned: bool
    created: Timestamp
