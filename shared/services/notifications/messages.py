"""Sends one message to a rule's destination: JSON for a program, or two lines for people."""

import json
from urllib.parse import urlsplit

from shared.core.errors import DeliveryError, InvalidInputError
from shared.core.times import to_iso
from shared.models.notifications.chat_text import inert_link, inert_text
from shared.net.sending import send
from shared.net.signatures import signed_headers
from shared.services.schemas import PERSONAL_FIELDS, ArticleOut
from shared.storage.notifications.outbox import Message
from shared.storage.notifications.rules import Destination

# Characters of a headline. Pushover, the strictest service, takes 250.
_LONGEST_TITLE = 240


def send_message(
    destination: Destination, message: Message, article: ArticleOut | None, now: int
) -> None:
    """Raises DeliveryError. Only a test has no article."""
    if destination.secret:
        _call_webhook(destination, destination.secret, message, article, now)
    else:
        _post_to_chat(destination, article)


def _call_webhook(
    destination: Destination, secret: str, message: Message, article: ArticleOut | None, now: int
) -> None:
    data = article.model_dump(mode="json", exclude=PERSONAL_FIELDS) if article else {}
    event = {"type": message.type, "timestamp": to_iso(message.created), "data": data}
    body = json.dumps(event, separators=(",", ":")).encode()
    headers = signed_headers(secret, message.id, body, now)
    answer = send("POST", destination.address, headers, body, may_be_private=destination.is_private)
    if failure := answer.failure:
        raise failure


def _post_to_chat(destination: Destination, article: ArticleOut | None) -> None:
    from shared.net import chat  # imported late, as webhooks have no use for Apprise

    title, text = "A test from Newsvane", "It works. Articles will arrive here."
    is_markdown = destination.service == "Teams"  # whose cards make no link of a bare address
    if article:
        title, text = inert_text(article.title), _details(article, is_markdown)
        title = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"
    try:
        chat.post(
            destination.address,
            title,
            text,
            may_be_private=destination.is_private,
            is_markdown=is_markdown,
        )
    except InvalidInputError as error:  # a later Apprise may refuse what an earlier one took
        raise DeliveryError(str(error)) from None


def _details(article: ArticleOut, is_markdown: bool) -> str:
    votes = article.votes > 0 and f"{article.votes} vote{'s' * (article.votes > 1)}"
    facts = article.breaking and "Breaking", article.source, article.category, votes
    line = inert_text(" · ".join(fact for fact in facts if fact))
    if not article.url:
        return line
    link = inert_link(article.url)
    if is_markdown:
        return f"{line}\n\n[{inert_text(urlsplit(link).netloc)}]({link})"
    return f"{line}\n{link}"
