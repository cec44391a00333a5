"""Submitting a link."""

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import CategoryName
from functions.api.routes.articles import find_article, with_own_votes
from shared.core.records import MAX_TITLE_LENGTH, MAX_URL_LENGTH, Article
from shared.services.schemas import ArticleOut

routes = Routes()

# How many of a site's latest articles are searched for a link that was stored under another id.
_SEARCHED = 100


class LinkIn(BaseModel, extra="forbid"):
    url: str = Field(
        min_length=1, max_length=MAX_URL_LENGTH, examples=["https://example.org/comet"]
    )
    title: str | None = Field(
        None,
        max_length=MAX_TITLE_LENGTH,
        description="Without it, the page's own. It is needed if the page cannot be read.",
        examples=["A comet will pass in March"],
    )
    category: CategoryName | None = Field(None, description="Without it, `general`.")


@routes.add("POST", "/articles", Access.READER)
def submit_link(call: Call, body: LinkIn) -> ArticleOut:
    """Submits a link, which counts as the caller's upvote. Answers with its article, new or known.

    A new link is fetched, from public addresses only, and joins the lists within a minute. Until
    then, its `predicted` and `story` are provisional. Safe to retry.
    """
    article_id, _ = submit(call, body)
    return with_own_votes(call, [find_article(call, article_id)])[0]


def submit(call: Call, link: LinkIn) -> tuple[str, bool]:
    """The article's id, and whether it is new."""
    # Imported late, to keep numpy and the HTML parsers off the path of a plain list.
    from functions.search.query import Order, search
    from shared.services.submissions import Submissions

    store, lists = call.site.store, call.site.lists

    def from_site(host: str) -> list[Article]:
        query = f'site:"{host}"'
        found = search(store, lists, query, limit=_SEARCHED, order=Order.NEW, snippets=False)
        return [hit.listing.article for hit in found.hits]

    article, is_new = Submissions(store, lists, from_site, call.now).submit(
        call.signed_in, link.url, link.title or "", link.category or ""
    )
    return article.id, is_new
