"""Tells crawlers what is worth their visit, as each request of theirs is billed."""

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import page_routes

routes = page_routes()

# The front page alone. Articles belong to their publishers, and lists and searches have no end.
_PUBLIC = "User-agent: *\nAllow: /$\nAllow: /static/\nDisallow: /\n"
_PRIVATE = "User-agent: *\nDisallow: /\n"
# Output feeds are for programs, and some feed readers obey robots.txt.
_FEEDS = "Allow: /api/v1/feeds/\n"


@routes.add("GET", "/robots.txt", Access.ANYONE)
def robots(call: Call) -> Response:
    rules = _PUBLIC if call.site.settings.public else _PRIVATE
    return Response(
        rules + _FEEDS,
        {"Content-Type": "text/plain; charset=utf-8", "Cache-Control": "max-age=86400"},
    )
