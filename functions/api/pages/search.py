"""Search, and the searches that a reader follows."""

from chalice.app import Response
from pydantic import BaseModel

from functions.api.http.access import Access
from functions.api.http.calls import Call
from functions.api.models import PageQuery
from functions.api.pages.marks import marks_of
from functions.api.pages.refusals import page_routes, shows_again
from functions.api.pages.rendering import redirect, render
from functions.api.routes import me_queries
from functions.api.routes.search import SearchQuery, search_articles

routes = page_routes()


class Asked(SearchQuery):
    q: str = ""


class Followed(BaseModel):
    q: str = ""


def _blank_search(call: Call, **context: object) -> Response:
    return render(call, "search.html", page=None, **context)


@routes.add("GET", "/search", Access.VISITOR)
@shows_again(_blank_search)
def search(call: Call, query: Asked) -> Response:
    if not query.q.strip():
        return _blank_search(call)
    page = search_articles(call, query)
    return render(call, "search.html", typed=dict(query), page=page, marks=marks_of(call))


@routes.add("GET", "/searches", Access.READER)
def followed(call: Call, **context: object) -> Response:
    return render(call, "searches.html", searches=me_queries.list_queries(call).items, **context)


@routes.add("POST", "/searches", Access.READER)
@shows_again(followed)
def follow(call: Call, form: Followed) -> Response:
    saved = me_queries.save_query(call, me_queries.QueryIn(q=form.q))
    return redirect(call, f"/searches/{saved.id}")


@routes.add("GET", "/searches/{id}", Access.READER)
def collected(call: Call, id: str, query: PageQuery) -> Response:
    page = me_queries.get_query_results(call, id, query)
    saved = next(one for one in me_queries.list_queries(call).items if one.id == id)
    return render(call, "collected.html", search=saved, page=page, marks=marks_of(call))


@routes.add("POST", "/searches/{id}", Access.READER)
def unfollow(call: Call, id: str) -> Response:
    me_queries.delete_query(call, id)
    return redirect(call, "/searches")
