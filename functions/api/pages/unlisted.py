"""Routes for static files, and the catch-all 404 page."""

from functions.api.http import Access, Call, Response
from functions.api.pages.assets import serve_asset
from functions.api.pages.errors import page_routes
from shared.core.errors import NotFoundError

routes = page_routes()
routes.add("GET", "/static/{version}/{name}", Access.ANYONE)(serve_asset)


@routes.add("GET", "/{rest}", Access.ANYONE)
def not_found(call: Call, rest: str) -> Response:
    raise NotFoundError("There is no page at this address.")
