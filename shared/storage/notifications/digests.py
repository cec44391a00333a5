"""Readers' subscriptions to digests. They are kept together, as the job reads them all."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import asdict

from shared.core.records import Record, is_stable_id
from shared.models.notifications.digests import DigestOptions
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Update
from shared.storage.holdings import Backup, Holding, Origin, Repository, Sections
from shared.storage.notifications.rules import NOTIFY


class Subscription(Record, frozen=True):
    """The part that the reader writes."""

    address: str
    options: DigestOptions
    site: str  # the start of the links in its mail
    changed: int  # no digest is sent for a time before this
    unsubscribe_secret: str
    # Until the address is confirmed: the hash of the secret that was mailed to it, and when.
    confirmation: str | None = None
    asked: int = 0

    @property
    def is_active(self) -> bool:
        return self.confirmation is None and self.options.frequency != "off"


class Mailing(Record, frozen=True):
    """The part that the job writes."""

    done_at: int = 0  # when it last sent a digest, or found nothing to put in one
    sent_at: int | None = None
    stories: tuple[str, ...] = ()  # those in the last digest, by the start of their ids
    failures: int = 0
    not_before: int = 0
    error: str | None = None


class Digest(NamedTuple):
    reader: str
    subscription: Subscription
    mailing: Mailing


_SUBSCRIPTION = Codec(Subscription, version=1)
_MAILING = Codec(Mailing, version=1)


class Digests(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding(
            f"{NOTIFY}/digest",
            Origin.PRECIOUS,
            Backup.LAST,
            live=True,
            export=self._export,
            erase=lambda reader, now: self.remove(reader),
        )

    def all(self) -> list[Digest]:
        found = self._table.query(NOTIFY, first=_key("").sort, last=_key("~").sort)
        return [_digest(key, item) for key, item in found]

    def get(self, reader: str) -> Digest | None:
        item = self._table.get(_key(reader)) if is_stable_id(reader) else None
        return _digest(_key(reader), item) if item else None

    def save(self, reader: str, subscription: Subscription) -> None:
        self._table.write(Update(_key(reader), set=_SUBSCRIPTION.to_item(subscription)))

    def save_mailing(self, digest: Digest, mailing: Mailing) -> Digest:
        """Raises ConflictError if the reader or another run has changed anything meanwhile."""
        before = None if digest.mailing == Mailing() else _MAILING.encode(digest.mailing)
        unchanged = {"data": _SUBSCRIPTION.encode(digest.subscription), "mailing": before}
        changed = {"mailing": _MAILING.encode(mailing)}
        self._table.write(Update(_key(digest.reader), set=changed, expect=unchanged))
        return digest._replace(mailing=mailing)

    def remove(self, reader: str) -> None:
        self._table.write(Delete(_key(reader)))

    def _export(self, reader: str) -> Sections:
        if (digest := self.get(reader)) is None:
            return {"digest": None}
        subscription = digest.subscription
        address = {"address": subscription.address, "confirmed": not subscription.confirmation}
        return {"digest": address | asdict(subscription.options)}


def _key(reader: str) -> Key:
    return Key(NOTIFY, f"digest#{reader}")


def _digest(key: Key, item: Item) -> Digest:
    stored = item.get("mailing")
    mailing = _MAILING.decode(stored) if isinstance(stored, bytes) else Mailing()
    return Digest(key.sort.removeprefix("digest#"), _SUBSCRIPTION.from_item(item), mailing)
