"""Gives the address at which a feed reader can follow a list."""

from typing import Literal
from urllib.parse import urlencode

from pydantic import BaseModel

from functions.api.http import API_ROOT, Access, Call, Response
from functions.api.pages.errors import page_routes
from functions.api.pages.rendering import render
from functions.api.routes.accounts import TokenIn, create_token
from shared.core.records import MAX_NAME_LENGTH
from shared.models.lists.sorts import Period, Sort

routes = page_routes()

_NAMES = {"articles": "Front page", "search": "Search", "for-you": "For you", "bookmarks": "Saved"}


class FeedChoice(BaseModel):
    list: Literal["articles", "search", "for-you", "bookmarks"] = "articles"
    category: str = ""
    feed: str = ""
    sort: Sort | None = None
    period: Period | None = None
    q: str = ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (_NAMES[self.list], self.category, self.sort, self.q)))

    def address(self, call: Call, format: str, token: str | None) -> str:
        given = self.model_dump(exclude={"list"}) | {"token": token}
        query = urlencode({name: value for name, value in given.items() if value})
        return f"{call.base_url}{API_ROOT}/feeds/{self.list}.{format}?{query}".removesuffix("?")


@routes.add("GET", "/subscribe", Access.VISITOR)
def subscription(call: Call, query: FeedChoice, secret: str | None = None) -> Response:
    # A lone reader needs no token yet, but an address without one would end at an invitation.
    is_open = query.list in ("articles", "search") and call.site.settings.public
    formats = ("atom", "json") if secret or is_open else ()
    addresses = {format: query.address(call, format, secret) for format in formats}
    return render(call, "subscribe.html", name=query.name, addresses=addresses, secret=secret)


@routes.add("POST", "/subscribe", Access.READER)
def make_private_address(call: Call, query: FeedChoice) -> Response:
    made = create_token(call, TokenIn(kind="feed", label=query.name[:MAX_NAME_LENGTH]))
    return subscription(call, query, made.token)
