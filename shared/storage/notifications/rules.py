"""Rules: a destination, the articles to tell it of, and how far the job has got with it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.errors import ConflictError, NotFoundError
from shared.core.records import Record, category_key, is_stable_id
from shared.models.notifications.conditions import Conditions
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put, Update
from shared.storage.holdings import Backup, Holding, Origin, Repository

# Shared with the digests, so that one read tells the job that it has nothing to do.
NOTIFY = "notify"
WEBHOOK = "Webhook"


class Destination(Record, frozen=True):
    address: str  # a secret, as chat services put their tokens in it
    service: str  # WEBHOOK, or the name of a chat or push service
    label: str  # all of the address that may be shown
    is_private: bool  # its host, when it was added
    secret: str | None = None  # signs a webhook's messages

    @property
    def is_for_people(self) -> bool:
        return self.service != WEBHOOK


class Progress(Record, frozen=True):
    cursor: str  # in the change feed
    board: str | None = None  # the last that was searched for votes and breaking stories


class Health(Record, frozen=True):
    failures: int = 0  # in a row
    error: str | None = None
    not_before: int = 0
    is_gone: bool = False  # it answered 410, and is sent nothing until an administrator retries


class _Definition(Record, frozen=True):
    destination: Destination
    conditions: Conditions
    created: int


class Rule(NamedTuple):
    id: str
    destination: Destination
    conditions: Conditions
    created: int
    progress: Progress
    health: Health = Health()


_DEFINITION = Codec(_Definition, version=1)
_PROGRESS = Codec(Progress, version=1)
_HEALTH = Codec(Health, version=1)


class Rules(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"{NOTIFY}/rule", Origin.PRECIOUS, Backup.LAST, live=True)

    def anyone_listens(self) -> bool:
        """Whether there is any rule, or any subscription to a digest. It may lag by a second."""
        return bool(self._table.glance(NOTIFY, limit=1))

    def all(self) -> list[Rule]:
        """The oldest first."""
        found = self._table.query(NOTIFY, first=_key("").sort, last=_key("~").sort)
        return sorted((_rule(key, item) for key, item in found), key=lambda rule: rule.created)

    def get(self, rule_id: str) -> Rule:
        if is_stable_id(rule_id) and (item := self._table.get(_key(rule_id))):
            return _rule(_key(rule_id), item)
        raise NotFoundError("No webhook has that id.")

    def add(self, rule: Rule) -> Rule:
        """Returns the stored rule, which is an earlier one if that has the same id."""
        item: Item = {
            "data": _DEFINITION.encode(
                _Definition(rule.destination, rule.conditions, rule.created)
            ),
            "created": rule.created,
            "progress": _PROGRESS.encode(rule.progress),
            "health": _HEALTH.encode(rule.health),
        }
        with suppress(ConflictError):
            self._table.write(Put(_key(rule.id), item, expect={"data": None}))
        return self.get(rule.id)

    def remove(self, rule_id: str) -> None:
        self._table.write(Delete(_key(rule_id)))

    def rename_category(self, old_key: str, new: str) -> None:
        for rule in self.all():
            if category_key(rule.conditions.category or "") == old_key:
                conditions = replace(rule.conditions, category=new)
                renamed = _DEFINITION.to_item(
                    _Definition(rule.destination, conditions, rule.created)
                )
                with suppress(ConflictError):
                    self._change(rule, renamed)

    def save_health(self, rule: Rule, health: Health) -> None:
        """Raises ConflictError if the rule has been removed."""
        self._change(rule, {"health": _HEALTH.encode(health)})

    @staticmethod
    def progress_write(rule: Rule, progress: Progress) -> Update:
        """It fails if another run has moved the rule on, or it has been removed."""
        before, after = _PROGRESS.encode(rule.progress), _PROGRESS.encode(progress)
        return Update(_key(rule.id), set={"progress": after}, expect={"progress": before})

    def _change(self, rule: Rule, changed: Item) -> None:
        self._table.write(Update(_key(rule.id), set=changed, expect={"created": rule.created}))


def _key(rule_id: str) -> Key:
    return Key(NOTIFY, f"rule#{rule_id}")


def _rule(key: Key, item: Item) -> Rule:
    definition, progress, health = _DEFINITION.from_item(item), item["progress"], item["health"]
    assert isinstance(progress, bytes)
    assert isinstance(health, bytes)
    return Rule(
        key.sort.removeprefix("rule#"),
        definition.destination,
        definition.conditions,
        definition.created,
        _PROGRESS.decode(progress),
        _HEALTH.decode(health),
    )
