"""Where the interaction log and the blend model are kept: blobs, each under its own head."""

from collections.abc import Iterator

from shared.models.recommend.interactions import Audience, InteractionLog
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Blobs
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.heads import Head

COUNTING = "activity"  # the head that score commits
REVIEWING = "readers"  # the head that adapt commits

# The names of those heads' parts.
LOG = "activity"  # the interaction log
AUDIENCE = "audience"
BLEND = "blend"
BUFFER = "casebook"  # the replay buffer that trains the blend

_LOG = Codec(InteractionLog, version=1)
_AUDIENCE = Codec(Audience, version=1)


class InteractionLogs:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def holdings(self) -> Iterator[Holding]:
        for job in (COUNTING, REVIEWING):
            yield Holding(f"blobs/{job}", Origin.DERIVED, Backup.CHECKPOINT)

    def load(self, name: str | None) -> InteractionLog:
        return _LOG.decode(self._blobs.get(name)) if name else InteractionLog()

    def audience(self, head: Head) -> Audience:
        name = head.blobs.get(AUDIENCE)
        return _AUDIENCE.decode(self._blobs.get(name)) if name else Audience()

    @staticmethod
    def log_part(log: InteractionLog) -> dict[str, bytes]:
        return {LOG: _LOG.encode(log)}

    @staticmethod
    def audience_part(audience: Audience) -> dict[str, bytes]:
        return {AUDIENCE: _AUDIENCE.encode(audience)}
