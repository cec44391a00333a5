"""Every page's route."""

from chalice.app import Response

from functions.api.http.access import Access
from functions.api.http.calls import Call
from functions.api.pages import (
    account,
    admin_content,
    admin_feeds,
    admin_readers,
    article,
    insight,
    interests,
    lists,
    search,
    signing_in,
    subscribing,
)
from functions.api.pages.assets import serve_asset
from functions.api.pages.refusals import page_routes
from shared.core.errors import NotFoundError

routes = page_routes()
routes += [
    *lists.routes,
    *article.routes,
    *search.routes,
    *interests.routes,
    *subscribing.routes,
    *insight.routes,
    *signing_in.routes,
    *account.routes,
    *admin_feeds.routes,
    *admin_readers.routes,
    *admin_content.routes,
]
routes.add("GET", "/static/{version}/{name}", Access.ANYONE)(serve_asset)


@routes.add("GET", "/{rest}", Access.ANYONE)
def nowhere(call: Call, rest: str) -> Response:
    raise NotFoundError("There is no page at this address.")
