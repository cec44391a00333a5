"""Builds a site's WSGI app by registering every route with Chalice."""

from collections.abc import Callable
from wsgiref.types import WSGIApplication

from functions.api.http import Response, Route
from functions.api.http.allowance import Allowance
from functions.api.http.bridge import ThreadSafeChalice, WsgiBridge
from functions.api.http.calls import Site
from functions.api.http.routing import routes_in
from functions.api.reference.routes import routes_describing

_JSON_ROUTES = routes_in("functions.api.routes")
ROUTES = [
    *_JSON_ROUTES,
    *routes_describing(_JSON_ROUTES),
    *routes_in("functions.api.greader"),
    *routes_in("functions.api.pages"),  # last, as they end with the catch-all
]


def create_app(site: Site, allowance: Allowance | None = None) -> WSGIApplication:
    app = ThreadSafeChalice("newsvane-api")

    def view_of(route: Route) -> Callable[..., Response]:
        return lambda **path_parameters: route.answer(site, app.current_request, allowance)

    for route in ROUTES:
        methods = ["GET", "HEAD"] if route.method == "GET" else [route.method]
        app.route(route.path, methods=methods, content_types=[])(view_of(route))
    # Over loopback, compressing takes more time than it saves.
    return WsgiBridge(app, site.settings.cors_origins, compresses=not site.local)
