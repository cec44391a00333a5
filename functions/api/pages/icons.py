"""Serves feeds' icons. A feed without one gets its initial on a colour of its own."""

from html import escape

from functions.api.http import Access, Call, Response, Routes
from shared.core.errors import NotFoundError
from shared.storage.content.directory import PublicFeed

routes = Routes(prefix="")

_FOR_A_YEAR = "private, max-age=31536000, immutable"


@routes.add("GET", "/icons/{id}/{version}", Access.VISITOR)
def icon(call: Call, id: str, version: str) -> Response:
    if (feed := call.site.lists.feeds().get(id)) is None:
        raise NotFoundError("There is no such feed.")
    stored = call.site.store.icons.get(id) if feed.icon else None
    headers: dict[str, str | list[str]] = {
        "Content-Type": stored.type if stored else "image/svg+xml"
    }
    if feed.icon_path.endswith(f"/{version}"):
        headers["Cache-Control"] = _FOR_A_YEAR
    return Response(stored.content if stored else _initial(feed), headers)


def _initial(feed: PublicFeed) -> str:
    letter = next(filter(str.isalnum, feed.title.removeprefix("The ")), "").upper()
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
        f'<rect width="32" height="32" rx="6" fill="hsl({int(feed.id, 16) % 360} 35% 40%)"/>'
        '<text x="16" y="23" text-anchor="middle" font-family="sans-serif" font-size="20"'
        f' font-weight="600" fill="#fff">{escape(letter)}</text></svg>'
    )
