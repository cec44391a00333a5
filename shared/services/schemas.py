"""The JSON of an article and of a reader, which the API and the command both give."""

from typing import Annotated, Self

from msgspec.structs import asdict
from pydantic import BaseModel, Field

from shared.core.records import Listing, Reader
from shared.core.times import to_iso

Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


class CoverageOut(BaseModel):
    id: str
    title: str
    source: str | None
    url: str | None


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


class ReaderOut(BaseModel):
    id: str
    name: str
    admin: bool
    on_probation: bool = Field(description="Whether their votes are still earning their weight.")
    banned: bool
    created: Timestamp

    @classmethod
    def of(cls, reader: Reader, **more: object) -> Self:
        return cls(
            id=reader.id,
            name=reader.name,
            admin=reader.admin,
            on_probation=reader.on_probation,
            banned=reader.banned,
            created=to_iso(reader.created),
            **more,
        )
