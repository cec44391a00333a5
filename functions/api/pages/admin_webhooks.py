"""Webhooks, and chat and push destinations."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import admin_webhooks as api
from shared.core.records import AUTO_CATEGORY
from shared.services.notifications.rules import feed_titles

routes = page_routes()


class WebhookForm(BaseModel):
    url: str = ""
    category: str = ""
    feed: str = ""
    query: str = ""
    min_predicted: str = ""
    min_votes: str = ""
    recommended: bool = False
    breaking: bool = False


@routes.add("GET", "/admin/webhooks", Access.ADMIN)
def webhooks(call: Call, **context: object) -> Response:
    lists = call.site.lists
    names = {feed.category for feed in lists.feeds().values()} - {AUTO_CATEGORY}
    names.update(lists.current().categories.values())
    return render(
        call,
        "admin/webhooks.html",
        webhooks=api.list_webhooks(call).items,
        feeds=feed_titles(lists),
        categories={name: name for name in sorted(names, key=str.casefold)},
        sends_mail=call.site.settings.sends_mail,
        **context,
    )


@routes.add("POST", "/admin/webhooks", Access.ADMIN)
@on_error_show(webhooks)
def add(call: Call, form: WebhookForm) -> Response:
    given = {name: value for name, value in form if value or name == "url"}
    added = api.add_webhook(call, api.WebhookIn.model_validate(given, strict=False))
    if added.secret:
        return webhooks(call, secret=added.secret)
    return redirect(call, "/admin/webhooks", done="added")


@routes.add("GET", "/admin/webhooks/{id}", Access.ADMIN)
def webhook(call: Call, id: str) -> Response:
    return render(call, "admin/webhook.html", webhook=api.get_webhook(call, id))


@routes.add("POST", "/admin/webhooks/{id}/test", Access.ADMIN)
def send_test(call: Call, id: str) -> Response:
    return redirect(call, f"/admin/webhooks/{id}", done=api.test_webhook(call, id).outcome)


@routes.add("POST", "/admin/webhooks/{id}/remove", Access.ADMIN)
def remove(call: Call, id: str) -> Response:
    api.remove_webhook(call, id)
    return redirect(call, "/admin/webhooks", done="removed")
