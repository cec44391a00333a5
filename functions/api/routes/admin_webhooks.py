"""Webhooks, and chat and push destinations. No answer holds an address."""

from http import HTTPStatus

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from shared.core.records import MAX_URL_LENGTH
from shared.services.notifications import rules
from shared.services.notifications.rules import AddedWebhook, AttemptOut, Filters, WebhookOut

routes = Routes()


class WebhookIn(Filters):
    url: str = Field(
        max_length=MAX_URL_LENGTH,
        description="Your own endpoint, or a chat or push service's address.",
        examples=["https://example.org/hook"],
    )


class WebhookList(BaseModel):
    items: list[WebhookOut]


class WebhookDetail(WebhookOut):
    log: list[AttemptOut] = Field(description="A week's last hundred attempts, the latest first.")


@routes.add("GET", "/admin/webhooks", Access.ADMIN)
def list_webhooks(call: Call) -> WebhookList:
    """Every webhook and its health."""
    return WebhookList(items=rules.list_rules(call.site.store, call.site.lists))


@routes.add("POST", "/admin/webhooks", Access.ADMIN, HTTPStatus.CREATED)
def add_webhook(call: Call, body: WebhookIn) -> AddedWebhook:
    """Sends the articles that meet every filter, from now on. Adding it again changes nothing."""
    filters = Filters(**body.model_dump(exclude={"url"}))
    return rules.add_rule(call.site.store, call.site.lists, body.url, filters, call.now)


@routes.add("GET", "/admin/webhooks/{id}", Access.ADMIN)
def get_webhook(call: Call, id: str) -> WebhookDetail:
    """A webhook with its log."""
    store, titles = call.site.store, rules.feed_titles(call.site.lists)
    log = rules.read_log(store, id, call.now)
    return WebhookDetail.of(store, store.rules.get(id), titles, log=log)


@routes.add("POST", "/admin/webhooks/{id}/test", Access.ADMIN)
def test_webhook(call: Call, id: str) -> AttemptOut:
    """Sends a test message, and waits for the answer. If it arrives, any back-off ends."""
    return rules.send_test(call.site.store, id, call.now)


@routes.add("DELETE", "/admin/webhooks/{id}", Access.ADMIN)
def remove_webhook(call: Call, id: str) -> None:
    """Stops sending, and drops the messages that are waiting."""
    rules.remove_rule(call.site.store, id)
