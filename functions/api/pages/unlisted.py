"""Routes for static files, and the catch-all 404 page."""

from http import HTTPStatus

from functions.api.http import Access, Call, Response
from functions.api.http.bridge import MAX_BODY_BYTES
from functions.api.http.problems import HttpError
from functions.api.pages.assets import serve_asset
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import here, own_path, redirect
from shared.core.errors import NotFoundError

_TOO_LARGE = f"That is too much to send at once: the most is {MAX_BODY_BYTES // 2**20} MB."
_SPLIT_IT = " Export the list in parts, or ask whoever runs the site to import it."

routes = page_routes()
routes.add("GET", "/static/{version}/{name}", Access.ANYONE)(serve_asset)


@routes.add("GET", "/{rest}", Access.ANYONE)
def not_found(call: Call, rest: str) -> Response:
    context, path = call.request.context, here(call).partition("?")[0]
    if (refusal := context.get("refusal")) is None:
        if path.endswith("/"):
            query = f"?{context['query']}" if context["query"] else ""
            return redirect(call, own_path(path.rstrip("/") + query))
        raise NotFoundError("There is no page at this address.")
    if refusal.status is HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        raise HttpError(refusal.status, _TOO_LARGE + (_SPLIT_IT if path == "/admin/opml" else ""))
    if context["refused"] in ("GET", "HEAD"):
        # Only a form is sent here, but the address stays in the browser's bar and history.
        return redirect(call, own_path(path.rpartition("/")[0]))
    raise refusal
