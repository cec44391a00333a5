"""Subscribing to a digest, confirming its address, and unsubscribing."""

import hmac
import re
import secrets
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec.structs import replace

from shared.core.errors import DeliveryError, InvalidInputError, NotFoundError
from shared.core.records import Reader
from shared.core.settings import Settings
from shared.core.times import DAY
from shared.models.notifications.digests import DigestOptions
from shared.storage.notifications.digests import Digest, Subscription
from shared.storage.readers.credentials import digest as hashed
from shared.storage.readers.rates import Rate
from shared.storage.store import Store

MAX_ADDRESS_LENGTH = 254

_CONFIRM_WITHIN = 3 * DAY
# For each reader and for each address, so that nobody can use the site to pester a stranger.
_CONFIRMATIONS = Rate(
    "confirmations", 5, DAY, "That is enough confirmation mail for today. Try again tomorrow."
)
_ATOM = r"[\w!#$%&'*+/^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[a-z\d-]+(\.[a-z\d-]+)+", re.ASCII)
_SPENT = "This link no longer works. You can change your digest on your account's page."


def subscribe(
    store: Store,
    settings: Settings,
    reader: Reader,
    address: str,
    options: DigestOptions,
    site: str,
    now: int,
    *,
    resend: bool = False,
) -> None:
    """Saves the options. A new address is sent a link, and nothing more until that is followed."""
    if not settings.sends_mail:
        raise InvalidInputError("This site is not set up to send mail.")
    address = _clean_address(address)
    _check_time_zone(options.time_zone)
    before = store.digests.get(reader.id)
    if before and before.subscription.address == address:
        subscription = replace(before.subscription, options=options, site=site, changed=now)
        if subscription.confirmation is None or not (resend or _has_lapsed(subscription, now)):
            store.digests.save(reader.id, subscription)
            return
    for who in (reader.id, address.casefold()):
        store.rates.spend(_CONFIRMATIONS, who, now)
    secret = secrets.token_hex(16)
    try:
        _ask_to_confirm(settings, reader, address, f"{site}/digest/confirm", secret, now)
    except DeliveryError as error:
        raise InvalidInputError(f"Nothing was saved, as no mail could be sent. {error}") from None
    unconfirmed = Subscription(
        address, options, site, now, secrets.token_hex(16), hashed(secret), now
    )
    store.digests.save(reader.id, unconfirmed)


def awaiting_confirmation(store: Store, code: str, now: int) -> Digest:
    reader, _, secret = code.partition(".")
    digest = store.digests.get(reader)
    if digest is None or _has_lapsed(digest.subscription, now):
        raise NotFoundError(_SPENT)
    _check(hashed(secret), digest.subscription.confirmation or "")
    return digest


def confirm(store: Store, code: str, now: int) -> None:
    reader, subscription, _ = awaiting_confirmation(store, code, now)
    store.digests.save(reader, replace(subscription, confirmation=None, changed=now))


def unsubscribe_link(digest: Digest, settings: Settings) -> str:
    subscription = digest.subscription
    code = f"{digest.reader}.{subscription.unsubscribe_secret}"
    return f"{settings.base_url or subscription.site}/digest/unsubscribe?code={code}"


def unsubscribe(store: Store, code: str) -> None:
    """Stops the digest, and keeps the address for when the reader wants it again."""
    reader, _, secret = code.partition(".")
    if (digest := store.digests.get(reader)) is None:
        return  # the address is forgotten, so nothing is sent
    subscription = digest.subscription
    _check(secret, subscription.unsubscribe_secret)
    stopped = replace(subscription.options, frequency="off")
    store.digests.save(reader, replace(subscription, options=stopped))


def _ask_to_confirm(
    settings: Settings, reader: Reader, address: str, page: str, secret: str, now: int
) -> None:
    # Imported late, to keep Jinja and smtplib out of the API's start.
    from shared.services.notifications.letters import send_letter

    # Without the reader's name, which would let them write to a stranger.
    send_letter(
        settings,
        "confirm",
        {"link": f"{page}?code={reader.id}.{secret}"},
        to=address,
        subject=f"Confirm your address for {settings.site_name}",
        letter_id=secrets.token_hex(16),
        now=now,
    )


def _has_lapsed(subscription: Subscription, now: int) -> bool:
    return now >= subscription.asked + _CONFIRM_WITHIN


def _check(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(), expected.encode()):
        raise NotFoundError(_SPENT)


def _clean_address(typed: str) -> str:
    name, _, domain = typed.strip().rpartition("@")
    try:
        address = f"{name}@{domain.lower().encode('idna').decode()}"
    except UnicodeError:
        address = ""
    if len(address) > MAX_ADDRESS_LENGTH or not _ADDRESS.fullmatch(address):
        raise InvalidInputError("Give one mail address, such as ann@example.org.")
    return address


def _check_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError("Give a time zone by its name, such as Europe/Athens.") from None
