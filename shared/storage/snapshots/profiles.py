"""Stores the profiles, which the adapt job's head names, and what they learned of each article.

Profiles belong to a model version, such as "nootropia.2". A rebuild, or a change of ranker, starts
a new one, and the old one goes on serving until the new one has caught up.
"""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from shared.core.records import stable_id
from shared.models.popularity.interface import Outcome
from shared.models.popularity.profile_set import DamagedProfileError
from shared.models.popularity.track_record import TrackRecord
from shared.models.subjects.glossary import Glossary
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Key, Put, Table
from shared.storage.content.articles import article_key
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.heads import Head, Heads

JOB = "adapt"

_OUTCOME = Codec(Outcome, version=1)
_TRACK_RECORD = Codec(TrackRecord, version=1)
_GLOSSARY = Codec(Glossary, version=1)
_REBUILD_REQUEST = Key(f"job#{JOB}", "rebuild")
_TRACK_PART = "track record"
_GLOSSARY_PART = "glossary"
_VERSION = re.compile(r"([\w-]+\.version-(\d+)-(\d+))/")


class ModelVersion(Mapping[str, bytes]):
    """The profiles of one model version, by name. Each blob is read only when asked for."""

    def __init__(self, name: str, head: Head, heads: Heads) -> None:
        self.name = name
        self.ranker = name.rpartition(".")[0]
        self._heads = heads
        self.blobs = {
            part.removeprefix(self.part("")): blob
            for part, blob in head.blobs.items()
            if part.startswith(self.part(""))
        }
        self.version = stable_id(name, *sorted(self.blobs.values()))
        self.is_damaged = not head.damaged.isdisjoint(self.blobs.values())

    def part(self, profile: str) -> str:
        return f"{self.name}/{profile}"

    def mark_damaged(self, error: DamagedProfileError) -> None:
        self._heads.mark_damaged(self.blobs[error.profile], error)

    def __getitem__(self, profile: str) -> bytes:
        return self._heads.content(self.blobs[profile])

    def __contains__(self, profile: object) -> bool:
        return profile in self.blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.blobs)

    def __len__(self) -> int:
        return len(self.blobs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelVersion) and other.version == self.version

    def __hash__(self) -> int:
        return hash(self.version)


class KeptVersion(NamedTuple):
    """The profiles as they were before a run of adapt replaced them, kept for rolling back."""

    number: int
    replaced_at: int
    profiles: ModelVersion

    @staticmethod
    def name(ranker: str, number: int, replaced_at: int) -> str:
        return f"{ranker}.version-{number}-{replaced_at}"


class Learned(NamedTuple):
    outcome: Outcome
    lineage: str  # the name of the model version that learned the outcome
    generation: int  # of the adapt head, at that commit


class Profiles:
    def __init__(self, table: Table, heads: Heads) -> None:
        self._table = table
        self._heads = heads
        self._glossary = lru_cache(maxsize=1)(self._load_glossary)

    def holdings(self) -> Iterator[Holding]:
        yield Holding(f"blobs/{JOB}", Origin.DERIVED, Backup.CHECKPOINT)
        yield Holding("article/learned", Origin.DERIVED, Backup.COPY)
        yield Holding("job/rebuild", Origin.TRANSIENT, Backup.WITH_HEADS, live=True)

    def serving(self, ranker: str, head: Head | None = None) -> ModelVersion:
        """The profiles that predictions come from. Empty until something is learned."""
        head = head or self._heads.read(JOB)
        return self.model_version(str(head.notes.get("serving", f"{ranker}.0")), head)

    def learning(self, ranker: str, head: Head) -> ModelVersion:
        """The profiles that adapt trains: the serving ones, except during a rebuild."""
        return self.model_version(str(head.notes.get("learning", f"{ranker}.0")), head)

    def model_version(self, name: str, head: Head) -> ModelVersion:
        return ModelVersion(name, head, self._heads)

    def versions(self, head: Head) -> list[KeptVersion]:
        """The versions kept for rollback, latest first."""
        names = {match.groups() for part in head.blobs if (match := _VERSION.match(part))}
        versions = (
            KeptVersion(int(number), int(replaced_at), self.model_version(name, head))
            for name, number, replaced_at in names
        )
        return sorted(versions, key=lambda version: version.number, reverse=True)

    def track_record(self, head: Head | None = None) -> TrackRecord:
        name = (head or self._heads.read(JOB)).blobs.get(_TRACK_PART)
        return self._heads.load(name, _TRACK_RECORD.decode, otherwise=TrackRecord)

    @staticmethod
    def track_parts(record: TrackRecord) -> dict[str, bytes]:
        return {_TRACK_PART: _TRACK_RECORD.encode(record)}

    def glossary(self, head: Head | None = None) -> Glossary:
        return self._glossary((head or self._heads.read(JOB)).blobs.get(_GLOSSARY_PART))

    def _load_glossary(self, name: str | None) -> Glossary:
        return self._heads.load(name, _GLOSSARY.decode, otherwise=Glossary)

    @staticmethod
    def glossary_parts(glossary: Glossary) -> dict[str, bytes]:
        return {_GLOSSARY_PART: _GLOSSARY.encode(glossary)}

    def ask_for_rebuild(self) -> None:
        self._table.write(self.rebuild_write())

    @staticmethod
    def rebuild_write() -> Put:
        return Put(_REBUILD_REQUEST, {"nonce": secrets.token_hex(8)})

    def rebuild_request(self) -> str:
        """A nonce that changes with every request for a rebuild. Empty before the first."""
        return str((self._table.get(_REBUILD_REQUEST) or {}).get("nonce", ""))

    def learned(self, ids: Iterable[str]) -> dict[str, Learned]:
        keys = {article_key(article_id, "learned"): article_id for article_id in ids}
        return {
            keys[key]: Learned(_OUTCOME.from_item(item), str(item["lineage"]), int(item["at"]))
            for key, item in self._table.get_many(keys).items()
        }

    @staticmethod
    def learned_write(article_id: str, learned: Learned, before: Learned | None) -> Put:
        """The write that saves an outcome. Conditional, so a late journal undoes no newer one."""
        item = {
            **_OUTCOME.to_item(learned.outcome),
            "lineage": learned.lineage,
            "at": learned.generation,
        }
        expected = {"at": before.generation if before else None}
        return Put(article_key(article_id, "learned"), item, expect=expected)
