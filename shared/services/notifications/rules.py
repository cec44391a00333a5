"""What an administrator does with webhooks and chat destinations."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, Self

from msgspec.structs import asdict, replace
from pydantic import BaseModel, Field
from urllib3.util import parse_url

from shared.core.errors import ConflictError, DeliveryError, InvalidInputError, NotFoundError
from shared.core.records import MAX_URL_LENGTH, Listing, category_key, clean_name, stable_id
from shared.models.notifications.conditions import Conditions
from shared.net.addresses import is_private_now
from shared.net.links import host_name
from shared.net.signatures import new_secret
from shared.services.changes import ChangeFeed
from shared.services.lists import Lists
from shared.services.personal.saved_searches import MAX_QUERY_LENGTH
from shared.services.schemas import Timestamp
from shared.storage.notifications.outbox import KEEP_LOG, LogEntry, Message, MessageType, Outcome
from shared.storage.notifications.rules import WEBHOOK, Destination, Health, Progress, Rule
from shared.storage.store import Store
from shared.text.words import words

# Each has a thread of its own while it is sent to.
MAX_RULES = 50

_LOG_ENTRIES = 100


class Filters(BaseModel, extra="forbid", strict=True):
    """An article must meet all that are given."""

    category: str | None = Field(None, description="In any letter case.")
    feed: str | None = Field(None, description="A feed's id.")
    source: str | None = Field(None, description="A site, which covers its subdomains.")
    query: str | None = Field(None, description="As for /search, but every word is needed.")
    min_predicted: float | None = Field(None, description="On arrival, from 0 to 100.")
    recommended: bool = Field(False, description="Predicted in the best tenth of new articles.")
    min_votes: int | None = Field(None, description="Sent when it reaches this many.")
    breaking: bool = Field(False, description="Sent when its story is marked as breaking.")


class WebhookOut(BaseModel):
    id: str
    service: str = Field(description="`Webhook`, or the name of a chat or push service.")
    destination: str = Field(description="Its host, if it has one. The address is never shown.")
    filters: Filters
    description: str = Field(description="The filters, in words.")
    created: Timestamp
    status: Literal["ok", "failing", "gone"] = Field(description="`gone` after an answer of 410.")
    error: str | None
    waiting: int = Field(description="Messages that have yet to be delivered.")

    @classmethod
    def of(cls, store: Store, rule: Rule, feed_titles: Mapping[str, str], **more: object) -> Self:
        health = rule.health
        fields = {
            "id": rule.id,
            "service": rule.destination.service,
            "destination": rule.destination.label,
            "filters": asdict(rule.conditions),
            "description": rule.conditions.in_words(feed_titles),
            "created": rule.created,
            "status": "gone" if health.is_gone else "failing" if health.failures else "ok",
            "error": health.error,
            "waiting": sum(1 for _ in store.outbox.waiting(rule.id)),
        }
        return cls.model_validate(fields | more)


class AddedWebhook(WebhookOut):
    secret: str | None = Field(description="Verifies its signatures. Null for chat and push.")


class AttemptOut(BaseModel):
    message: str = Field(description="The `webhook-id`.")
    type: MessageType
    article: str | None
    title: str | None = Field(description="The article's, unless it is hidden or deleted.")
    time: Timestamp
    attempt: int
    outcome: Outcome = Field(description="`withdrawn` if the article went before it was sent.")
    error: str | None

    @classmethod
    def of(cls, entry: LogEntry, title: str | None = None) -> Self:
        message = entry.message
        more = {"message": message.id, "attempt": message.attempts, "title": title}
        return cls.model_validate(asdict(message) | asdict(entry) | more)


def add_rule(store: Store, lists: Lists, address: str, filters: Filters, now: int) -> AddedWebhook:
    """From now on, matching articles are sent. Adding the same again gives the same rule."""
    destination, conditions = _destination(address.strip()), _conditions(store, filters)
    rules, wanted = store.rules.all(), _identity(destination, conditions)
    rule = next((it for it in rules if _identity(it.destination, it.conditions) == wanted), None)
    if rule is None:
        if len(rules) >= MAX_RULES:
            raise InvalidInputError(f"A site can have {MAX_RULES} webhooks. Remove one first.")
        rule_id = stable_id("rule", wanted, str(now))
        progress = Progress(ChangeFeed(store, lists).end())
        rule = Rule(rule_id, destination, conditions, now, progress)
        if conditions.are_met_later:  # what has the votes already is no news
            past = filter(conditions.has_taken_off, lists.current().board.listings)
            store.outbox.mark_announced(rule_id, (subject_of(rule, it) for it in past), now)
        rule = store.rules.add(rule)
    return AddedWebhook.of(store, rule, feed_titles(lists), secret=rule.destination.secret)


def list_rules(store: Store, lists: Lists) -> list[WebhookOut]:
    titles = feed_titles(lists)
    return [WebhookOut.of(store, rule, titles) for rule in store.rules.all()]


def remove_rule(store: Store, rule_id: str) -> None:
    store.rules.remove(store.rules.get(rule_id).id)
    store.outbox.clear(rule_id)


def read_log(store: Store, rule_id: str, now: int) -> list[AttemptOut]:
    """The latest attempts, the latest first."""
    logged = store.outbox.log(store.rules.get(rule_id).id, _LOG_ENTRIES)
    entries = [entry for entry in logged if entry.time > now - KEEP_LOG]
    shown = store.articles.listings([it.message.article for it in entries if it.message.article])
    titles = {article_id: listing.article.title for article_id, listing in shown.items()}
    return [AttemptOut.of(entry, titles.get(entry.message.article or "")) for entry in entries]


def send_test(store: Store, rule_id: str, now: int) -> AttemptOut:
    """Sends a test at once. If it arrives, the destination's back-off ends."""
    # Imported late, to keep the HTTP client out of the API's start.
    from shared.services.notifications.messages import send_message

    rule = store.rules.get(rule_id)
    message = Message(f"msg_{secrets.token_hex(10)}", "test", None, now, attempts=1)
    try:
        send_message(rule.destination, message, None, now)
    except DeliveryError as error:
        entry = LogEntry(message, now, "failed", str(error))
    else:
        entry = LogEntry(message, now, "delivered")
        with suppress(ConflictError):  # it was removed meanwhile
            store.rules.save_health(rule, Health())
    store.outbox.record(rule.id, entry)
    return AttemptOut.of(entry)


def subject_of(rule: Rule, listing: Listing) -> str:
    """What the rule sends one message about: a story for people, and an article for a program."""
    return listing.story if rule.destination.is_for_people else listing.article.id


def feed_titles(lists: Lists) -> dict[str, str]:
    return {feed.id: feed.title for feed in lists.feeds().values()}


def _identity(destination: Destination, conditions: Conditions) -> str:
    category = conditions.category and category_key(conditions.category)
    return f"{destination.address} {replace(conditions, category=category)}"


def _destination(address: str) -> Destination:
    from shared.net import chat  # imported late: Apprise is slow to load

    if len(address) > MAX_URL_LENGTH or not address.isprintable() or " " in address:
        raise InvalidInputError(f"An address has no spaces, and at most {MAX_URL_LENGTH} letters.")
    service = chat.service_of(address)
    if service:
        chat.check(address)
        if not service.is_self_hosted:
            return Destination(address, service.name, "", is_private=False)
    try:
        url = parse_url(address)
    except ValueError:
        raise InvalidInputError("The address is malformed.") from None
    if not (url.host and (service or url.scheme in ("http", "https"))):
        schemes = ", ".join(f"{known.schemes[0]}://" for known in chat.SERVICES)
        raise InvalidInputError(f"An address starts with https://, http://, {schemes}.")
    if service and service.name == "ntfy" and not (url.path or "").strip("/"):
        return Destination(address, service.name, "", is_private=False)  # the "host" is a topic
    is_private = bool(is_private_now(f"http://{url.netloc}"))
    if service:
        return Destination(address, service.name, str(url.netloc), is_private)
    return Destination(address, WEBHOOK, str(url.netloc), is_private, new_secret())


def _conditions(store: Store, filters: Filters) -> Conditions:
    query = " ".join((filters.query or "").split()) or None
    if query and (len(query) > MAX_QUERY_LENGTH or not words(query)):
        raise InvalidInputError(f"A query needs a word, and at most {MAX_QUERY_LENGTH} letters.")
    if filters.min_predicted is not None and not 0 <= filters.min_predicted <= 100:
        raise InvalidInputError("A predicted score is between 0 and 100.")
    if filters.min_votes is not None and not 1 <= filters.min_votes <= 1_000_000:
        raise InvalidInputError("The number of votes must be between 1 and a million.")
    try:
        feed = store.feeds.get(filters.feed).id if filters.feed else None
    except NotFoundError:
        raise InvalidInputError("No feed has that id.") from None
    source = clean_name(filters.source, "source") if filters.source else None
    if source and "." in source and " " not in source:
        source = host_name(source if "://" in source else f"http://{source}") or source
    category = clean_name(filters.category, "category") if filters.category else None
    given = Conditions(**filters.model_dump())
    return replace(given, category=category, feed=feed, source=source, query=query)
