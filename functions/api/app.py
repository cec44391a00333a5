"""Puts the routes on a Chalice app, for one site."""

from collections.abc import Callable
from wsgiref.types import WSGIApplication

from functions.api.http import Response, Route
from functions.api.http.bridge import ThreadSafeChalice, WsgiBridge
from functions.api.http.calls import Site
from functions.api.pages import routes as pages
from functions.api.reference.routes import routes_describing
from functions.api.routes import (
    accounts,
    admin_content,
    admin_feeds,
    admin_readers,
    articles,
    health,
    insight,
    me_data,
    me_interests,
    me_reading,
    me_searches,
    output_feeds,
    search,
)

_JSON_ROUTES = [
    *articles.routes,
    *accounts.routes,
    *insight.routes,
    *search.routes,
    *me_reading.routes,
    *me_interests.routes,
    *me_searches.routes,
    *me_data.routes,
    *output_feeds.routes,
    *admin_content.routes,
    *admin_feeds.routes,
    *admin_readers.routes,
    *health.routes,
]
ROUTES = [*_JSON_ROUTES, *routes_describing(_JSON_ROUTES), *pages.routes]


def create_app(site: Site) -> WSGIApplication:
    app = ThreadSafeChalice("newsvane-api")

    def view_of(route: Route) -> Callable[..., Response]:
        return lambda **path_parameters: route.answer(site, app.current_request)

    for route in ROUTES:
        methods = ["GET", "HEAD"] if route.method == "GET" else [route.method]
        app.route(route.path, methods=methods, content_types=[])(view_of(route))
    # Over loopback, compressing takes more time than it saves.
    return WsgiBridge(app, site.settings.cors_origins, compresses=not site.local)
