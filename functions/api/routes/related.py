"""The articles on the same subject as a given one."""

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.routes.articles import find_article
from shared.core.records import Listing
from shared.services.schemas import ArticleOut

routes = Routes()


class RelatedQuery(BaseModel):
    limit: int = Field(10, ge=1, le=100, description="The most articles to return.")


class RelatedArticles(BaseModel):
    items: list[ArticleOut] = Field(description="The closest first. Empty if none is close.")


@routes.add("GET", "/articles/{id}/related", Access.VISITOR)
def list_related(call: Call, id: str, query: RelatedQuery) -> RelatedArticles:
    """Articles on the same subject, one for each story, less those the caller muted or hid."""
    article, alike = call.start(find_article, call, id), call.start(related_to, call, id)
    article()
    listings = alike()[: query.limit]
    voter = call.reader.id if call.reader else ""
    maybe_voted = [listing.article.id for listing in listings if call.reader]
    listings, votes = call.site.store.votes.counted(listings, voter, maybe_voted)
    feeds = call.site.lists.known_feeds()
    return RelatedArticles(
        items=[
            ArticleOut.of(item, feeds, votes.get(item.article.id, 0), call.view)
            for item in listings
        ]
    )


def related_to(call: Call, article_id: str) -> list[Listing]:
    # Imported here: a plain list must not load numpy.
    from shared.services.related import related

    return related(call.site.store, call.site.lists, article_id, call.view)
