"""Saved searches, which the API calls queries."""

from http import HTTPStatus
from typing import Self

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import PageQuery
from functions.api.routes.search import SearchPage, SearchQuery, search_articles
from shared.core.times import to_iso
from shared.models.reader.choices import SavedQuery
from shared.services.personal import saved_searches
from shared.services.schemas import FromRecord, Timestamp

routes = Routes()


class QueryIn(BaseModel):
    q: str = Field(
        max_length=saved_searches.MAX_QUERY_LENGTH,
        description="As for /search.",
        examples=["comet"],
    )


class QueryOut(QueryIn):
    id: str
    created: Timestamp

    @classmethod
    def of(cls, query: SavedQuery) -> Self:
        return cls(id=query.id, q=query.text, created=to_iso(query.created))


class QueryList(BaseModel):
    items: list[QueryOut]


class FindingOut(FromRecord):
    url: str
    title: str
    summary: str
    published: Timestamp | None
    found_at: Timestamp


class QueryResults(SearchPage):
    elsewhere: list[FindingOut] = Field(description="From the search engine, on the first page.")
    failure: str | None = Field(description="Why the search engine's last answer was no good.")


@routes.add("GET", "/me/queries", Access.READER)
def list_queries(call: Call) -> QueryList:
    """The caller's saved queries."""
    saved = call.site.store.choices.get(call.signed_in.id).queries
    return QueryList(items=list(map(QueryOut.of, saved)))


@routes.add("POST", "/me/queries", Access.READER, HTTPStatus.CREATED)
def save_query(call: Call, body: QueryIn) -> QueryOut:
    """Saves a query, whose words also count as an interest. Safe to retry."""
    # Run it once, so that an invalid query fails now and not each time it is opened.
    search_articles(call, SearchQuery(q=body.q, limit=1, cursor=None))
    return QueryOut.of(
        saved_searches.save_query(call.site.store, call.signed_in.id, body.q, call.now)
    )


@routes.add("GET", "/me/queries/{id}", Access.READER)
def get_query_results(call: Call, id: str, query: PageQuery) -> QueryResults:
    """A page of our articles that match, the latest first, and what was found elsewhere."""
    site, reader = call.site, call.signed_in.id
    saved = saved_searches.find_query(site.store.choices.get(reader), id)
    ours = call.start(search_articles, call, SearchQuery(q=saved.text, sort="new", **vars(query)))
    if query.cursor:
        return QueryResults(**vars(ours()), elsewhere=[], failure=None)
    collected = saved_searches.found_elsewhere(site.store, site.settings, reader, saved, call.now)
    elsewhere = list(map(FindingOut.of, collected.findings))
    return QueryResults(**vars(ours()), elsewhere=elsewhere, failure=collected.failure)


@routes.add("DELETE", "/me/queries/{id}", Access.READER)
def delete_query(call: Call, id: str) -> None:
    """Deletes a query and what it has collected. Safe to retry."""
    saved_searches.delete_query(call.site.store, call.signed_in.id, id)
