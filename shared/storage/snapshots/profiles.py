"""The profiles, named by the adapt job's head, and what they have learned of each article.

Profiles descend from one another in a lineage, such as "nootropia.2". A rebuild, or a change of
ranker, starts a new lineage, while the old one goes on serving until the new one has caught up.
"""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shared.core.records import stable_id
from shared.models.popularity.interface import Outcome
from shared.models.popularity.track_record import TrackRecord
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Blobs, Key, Put, Table
from shared.storage.content.articles import article_key
from shared.storage.jobs.heads import Head, Heads

JOB = "adapt"

_OUTCOME = Codec(Outcome, version=1)
_TRACK_RECORD = Codec(TrackRecord, version=1)
_REBUILD_REQUEST = Key(f"job#{JOB}", "rebuild")
_TRACK_PART = "track record"
_VERSION = re.compile(r"([\w-]+\.version-(\d+)-(\d+))/")


class ModelVersion(Mapping[str, bytes]):
    """One generation of a lineage's profiles, by name. Each is read when it is asked for."""

    def __init__(self, name: str, head: Head, blobs: Blobs) -> None:
        self.name = name
        self.ranker = name.rpartition(".")[0]
        self._stored = blobs
        self.blobs = {
            part.removeprefix(self.part("")): blob
            for part, blob in head.blobs.items()
            if part.startswith(self.part(""))
        }
        self.version = stable_id(name, *sorted(self.blobs.values()))

    def part(self, profile: str) -> str:
        return f"{self.name}/{profile}"

    def __getitem__(self, profile: str) -> bytes:
        return self._stored.get(self.blobs[profile])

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


class Version(NamedTuple):
    """The profiles as they were before a run of adapt replaced them."""

    number: int
    replaced_at: int
    profiles: ModelVersion

    @staticmethod
    def name(ranker: str, number: int, replaced_at: int) -> str:
        return f"{ranker}.version-{number}-{replaced_at}"


class Learned(NamedTuple):
    outcome: Outcome
    lineage: str
    generation: int


class Profiles:
    def __init__(self, table: Table, heads: Heads, blobs: Blobs) -> None:
        self._table = table
        self._heads = heads
        self._blobs = blobs

    def serving(self, ranker: str, head: Head | None = None) -> ModelVersion:
        """The profiles that predictions come from. Before there are any, the ranker's first."""
        head = head or self._heads.read(JOB)
        return self.lineage(str(head.notes.get("serving", f"{ranker}.0")), head)

    def learning(self, ranker: str, head: Head) -> ModelVersion:
        """The profiles that adapt teaches: the serving ones, except during a rebuild."""
        return self.lineage(str(head.notes.get("learning", f"{ranker}.0")), head)

    def lineage(self, name: str, head: Head) -> ModelVersion:
        return ModelVersion(name, head, self._blobs)

    def versions(self, head: Head) -> list[Version]:
        """The latest first."""
        names = {match.groups() for part in head.blobs if (match := _VERSION.match(part))}
        versions = (Version(int(n), int(at), self.lineage(name, head)) for name, n, at in names)
        return sorted(versions, key=lambda version: version.number, reverse=True)

    def track_record(self, head: Head | None = None) -> TrackRecord:
        name = (head or self._heads.read(JOB)).blobs.get(_TRACK_PART)
        return _TRACK_RECORD.decode(self._blobs.get(name)) if name else TrackRecord()

    @staticmethod
    def track_parts(record: TrackRecord) -> dict[str, bytes]:
        return {_TRACK_PART: _TRACK_RECORD.encode(record)}

    def ask_for_rebuild(self) -> None:
        self._table.write(Put(_REBUILD_REQUEST, {"nonce": secrets.token_hex(8)}))

    def rebuild_request(self) -> str:
        """It changes with every request, and is empty before the first."""
        return str((self._table.get(_REBUILD_REQUEST) or {}).get("nonce", ""))

    def learned(self, ids: Iterable[str]) -> dict[str, Learned]:
        keys = {article_key(one, "learned"): one for one in ids}
        return {
            keys[key]: Learned(_OUTCOME.from_item(item), str(item["lineage"]), int(item["at"]))
            for key, item in self._table.get_many(keys).items()
        }

    @staticmethod
    def note_learned(article_id: str, learned: Learned, before: Learned | None) -> Put:
        """Conditional, so that a journal applied late cannot undo a later lesson."""
        item = {
            **_OUTCOME.to_item(learned.outcome),
            "lineage": learned.lineage,
            "at": learned.generation,
        }
        expected = {"at": before.generation if before else None}
        return Put(article_key(article_id, "learned"), item, expect=expected)
