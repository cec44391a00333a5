"""Subscriptions and their health."""

from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import parameter, redirect, render
from functions.api.routes import admin_feeds as api
from functions.api.routes.admin_content import list_all_categories
from shared.core.errors import InvalidInputError

routes = page_routes()

STARTER = files("shared.feeds") / "starter.opml"


class FeedForm(BaseModel):
    url: str = ""
    category: str = ""


class FeedAction(FeedForm):
    name: str = ""
    action: Literal["move", "pause", "resume", "retry", "remove", "full-text", "teasers"]


class Upload(BaseModel):
    opml: bytes = b""


@routes.add("GET", "/admin/feeds", Access.ADMIN)
def feeds(call: Call, **context: object) -> Response:
    subscribed, categories = api.list_feeds(call).items, list_all_categories(call).items
    context["directory"] = call.site.lists.known_feeds()
    context["retried"] = next(
        (feed for feed in subscribed if feed.id == parameter(call, "feed")), None
    )
    return render(call, "admin/feeds.html", feeds=subscribed, categories=categories, **context)


@routes.add("POST", "/admin/feeds", Access.ADMIN)
@on_error_show(feeds)
def add(call: Call, form: FeedForm) -> Response:
    return feeds(call, added=api.add_feed(call, api.FeedIn(**dict(form))))


@routes.add("POST", "/admin/opml", Access.ADMIN)
@on_error_show(feeds)
def upload(call: Call, form: Upload) -> Response:
    if not form.opml:
        raise InvalidInputError("Choose an OPML file first.")
    return feeds(call, imported=api.import_list(call, form.opml))


@routes.add("POST", "/admin/starter", Access.ADMIN)
def import_starter(call: Call) -> Response:
    return feeds(call, imported=api.import_list(call, STARTER.read_bytes()))


@routes.add("GET", "/admin/feeds/{id}", Access.ADMIN)
def feed(call: Call, id: str, **context: object) -> Response:
    categories = list_all_categories(call).items
    return render(call, "admin/feed.html", feed=_find(call, id), categories=categories, **context)


@routes.add("POST", "/admin/feeds/{id}", Access.ADMIN)
@on_error_show(feed)
def change(call: Call, id: str, form: FeedAction) -> Response:
    match form.action:
        case "move":
            # Setting an address resets the feed's state, so pass it only if it has changed.
            before = _find(call, id)
            url = None if form.url.strip() == before.url else form.url
            name = None if form.name == (before.name or "") else form.name
            wanted = api.FeedChange(url=url, name=name, category=form.category, paused=None)
            api.change_feed(call, id, wanted)
        case "pause" | "resume":
            paused = form.action == "pause"
            api.change_feed(call, id, api.FeedChange.model_validate({"paused": paused}))
        case "full-text" | "teasers":
            call.site.store.feeds.set_full_text(id, is_on=form.action == "full-text")
        case "retry":
            if api.retry_feed(call, id).resting_until:
                return redirect(call, "/admin/feeds", done="resting", feed=id)
        case "remove":
            api.remove_feed(call, id)
    return redirect(call, "/admin/feeds", done=form.action)


def _find(call: Call, id: str) -> api.FeedOut:
    return api.FeedOut.of(call, call.site.store.feeds.get(id))
