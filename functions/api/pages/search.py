"""Search, and the searches that a reader follows."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.models import PageQuery
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.listing import render_list, sized
from functions.api.pages.rendering import redirect, render
from functions.api.routes import me_searches
from functions.api.routes.search import SearchQuery, search_articles

routes = page_routes()


class OptionalSearch(SearchQuery):
    q: str = ""


class CollectedQuery(PageQuery):
    unread: bool | None = None


class FollowForm(BaseModel):
    q: str = ""


def _blank_search(call: Call, **context: object) -> Response:
    return render(call, "search.html", page=None, **context)


@routes.add("GET", "/search", Access.VISITOR)
@on_error_show(_blank_search)
def search(call: Call, query: OptionalSearch) -> Response:
    if not query.q.strip():
        return _blank_search(call)
    page = search_articles(call, sized(call, query))
    return render_list(call, "search.html", page, typed=dict(query), query=query)


@routes.add("GET", "/searches", Access.READER)
def followed(call: Call, **context: object) -> Response:
    return render(call, "searches.html", searches=me_searches.list_queries(call).items, **context)


@routes.add("POST", "/searches", Access.READER)
@on_error_show(followed)
def follow(call: Call, form: FollowForm) -> Response:
    saved = me_searches.save_query(call, me_searches.QueryIn(q=form.q))
    return redirect(call, f"/searches/{saved.id}")


@routes.add("GET", "/searches/{id}", Access.READER)
def collected(call: Call, id: str, query: CollectedQuery) -> Response:
    page = me_searches.get_query_results(call, id, sized(call, query))
    saved = next(saved for saved in me_searches.list_queries(call).items if saved.id == id)
    return render_list(call, "collected.html", page, search=saved, query=query)


@routes.add("POST", "/searches/{id}", Access.READER)
def unfollow(call: Call, id: str) -> Response:
    me_searches.delete_query(call, id)
    return redirect(call, "/searches")
