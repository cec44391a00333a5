"""The article page."""

from functions.api.http import Access, Call, Response
from functions.api.pages.article_html import fit_to_page
from functions.api.pages.errors import page_routes
from functions.api.pages.listing import article_context
from functions.api.pages.pager import Origin, pager_of
from functions.api.pages.rendering import redirect, render
from functions.api.routes.articles import get_article
from functions.api.routes.related import related_to
from shared.core.errors import NotFoundError

routes = page_routes()

_RELATED_SHOWN = 5


@routes.add("GET", "/articles/{id}", Access.VISITOR)
def article(call: Call, id: str, query: Origin) -> Response:
    try:
        finding = call.start(get_article, call, id)
        alike, pager = call.start(related_to, call, id), call.start(pager_of, call, id, query)
        found = finding()
    except NotFoundError:
        if call.reader and call.reader.admin and call.site.store.articles.is_hidden(id):
            return redirect(call, f"/admin/articles/{id}")
        raise
    same_story = {other.id for other in found.also}
    related = [item.article for item in alike() if item.article.id not in same_story]
    return render(
        call,
        "article.html",
        article=found,
        html=fit_to_page(found.html),
        related=related[:_RELATED_SHOWN],
        pager=pager(),
        **article_context(call),
    )


@routes.add("GET", "/articles/{id}/why", Access.VISITOR)
def why(call: Call, id: str) -> Response:
    """The part of the article's page that a list unfolds in place."""
    return render(call, "why.html", article=get_article(call, id))
