"""The change feed, with which a program keeps its own copy of the articles."""

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import MAX_LIMIT
from functions.api.routes.articles import with_own_votes
from shared.services.changes import ChangeFeed
from shared.services.schemas import ArticleOut
from shared.storage.jobs.pending import ChangeType

routes = Routes()


class ChangesQuery(BaseModel):
    limit: int = Field(MAX_LIMIT, ge=1, le=MAX_LIMIT, description="The most items to give.")
    cursor: str = Field(
        "", max_length=512, description="The last `next_cursor`. Without it, from the start."
    )


class RemovedArticle(BaseModel, extra="forbid"):
    id: str


class ChangeOut(BaseModel):
    type: ChangeType = Field(
        description="Every change of an article that is now hidden or deleted is `article.removed`."
    )
    article: ArticleOut | RemovedArticle = Field(
        description="As it is now, without `also`. A removed article has only its `id`."
    )


class ChangePage(BaseModel):
    items: list[ChangeOut] = Field(description="Empty once the caller has caught up.")
    next_cursor: str = Field(description="Never null, and it does not expire.")
    restarted: bool = Field(
        description="True if the site was restored from a backup older than the cursor. The items"
        " are then the first ones, so discard your copy."
    )


@routes.add("GET", "/changes", Access.VISITOR)
def list_changes(call: Call, query: ChangesQuery) -> ChangePage:
    """Every added, updated and removed article, in order. Votes and rescoring are not updates."""
    call.start(lambda: call.view)
    page = ChangeFeed(call.site.store, call.site.lists).page(query.cursor, query.limit)
    listings = [change.listing for change in page.changes if change.listing]
    articles = {article.id: article for article in with_own_votes(call, listings)}
    items = [
        ChangeOut(type=kind, article=articles[id_] if listing else RemovedArticle(id=id_))
        for kind, id_, listing, *_ in page.changes
    ]
    return ChangePage(items=items, next_cursor=page.next_cursor, restarted=page.restarted)
