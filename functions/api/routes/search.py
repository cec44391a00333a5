"""Full-text search."""

from typing import Literal

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import FilterQuery
from functions.api.routes.articles import filter_of, with_own_votes
from shared.services.personal.preferences import reader_profile_of
from shared.services.personal.search import reordered
from shared.services.schemas import ArticleOut

# The index cannot apply `unread` or `min_predicted`, so a page is filled from up to this many.
_FILTERED_PAGES = 5

routes = Routes()


class SearchQuery(FilterQuery):
    q: str = Field(
        description="Words, phrases and operators: 4,096 characters at most.", examples=["comet"]
    )
    sort: Literal["relevance", "new"] = "relevance"
    ranking: Literal["bm25", "tfidf", "tfidf-proximity"] = "bm25"
    personal: bool = Field(default=False, description="Reorders each page by your interests.")


class SearchHit(ArticleOut):
    snippet: str = Field(description="HTML: escaped text, with the query's words in <mark>.")


class SearchPage(BaseModel):
    items: list[SearchHit]
    total: int = Field(
        description="How many match, less those that you muted. It ignores `unread` and"
        " `min_predicted`."
    )
    muted: int = Field(description="How many more match, but are hidden by your mutes.")
    notes: list[str] = Field(description="What was not understood in the query, for people.")
    next_cursor: str | None


@routes.add("GET", "/search", Access.VISITOR)
def search_articles(call: Call, query: SearchQuery) -> SearchPage:
    """A page of the articles that match a query.

    Plain words find articles with any of them. The operators are `"a phrase"`, `+required`,
    `-excluded`, `this OR that`, `title:word`, `site:example.com` or `site:"A feed's name"`,
    `category:science`, and `after:` or `before:` with `2025-06-30`, `yesterday` or `7d`.
    """
    # Imported late, to keep numpy off the path of a plain list.
    from functions.search.query import Hit, Order, Ranking, read_ahead, search

    store, reader = call.site.store, call.reader
    profile = call.start(reader_profile_of, store, reader.id) if query.personal and reader else None
    call.start(read_ahead, store)
    mutes = call.view.mutes
    wanted, hits, cursor = filter_of(call, query), list[Hit](), query.cursor
    for _ in range(_FILTERED_PAGES if wanted else 1):
        found, total, cursor, muted, notes = search(
            store,
            call.site.lists,
            query.q,
            limit=query.limit - len(hits),
            cursor=cursor,
            order=Order(query.sort),
            ranking=Ranking(query.ranking),
            view=call.view,
            wanted=wanted,
            now=call.now,
            snippets=not call.shows_bodies,
        )
        hits += [hit for hit in found if call.view.matches(hit.listing, wanted)]
        if cursor is None or len(hits) == query.limit:
            break
    if profile:
        hits = reordered(profile(), hits)
    articles = with_own_votes(call, [mutes.without_muted_coverage(hit.listing) for hit in hits])
    items = [
        SearchHit(**vars(article), snippet=hit.snippet)
        for article, hit in zip(articles, hits, strict=True)
    ]
    return SearchPage(items=items, total=total, muted=muted, notes=notes, next_cursor=cursor)
