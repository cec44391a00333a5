"""Every page's route."""

from functions.api.http import Access, Call, Response
from functions.api.pages import (
    account,
    admin_content,
    admin_feeds,
    admin_readers,
    article,
    insight,
    interests,
    lists,
    output_feeds,
    search,
    sign_in,
)
from functions.api.pages.assets import serve_asset
from functions.api.pages.errors import page_routes
from shared.core.errors import NotFoundError

routes = page_routes()
routes += [
    *lists.routes,
    *article.routes,
    *search.routes,
    *interests.routes,
    *output_feeds.routes,
    *insight.routes,
    *sign_in.routes,
    *account.routes,
    *admin_feeds.routes,
    *admin_readers.routes,
    *admin_content.routes,
]
routes.add("GET", "/static/{version}/{name}", Access.ANYONE)(serve_asset)


@routes.add("GET", "/{rest}", Access.ANYONE)
def not_found(call: Call, rest: str) -> Response:
    raise NotFoundError("There is no page at this address.")
