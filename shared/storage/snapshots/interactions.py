"""Where the interaction log and the blend model are kept: blobs, each under its own head."""

from collections.abc import Callable, Iterator

from shared.models.recommend.interactions import Audience, InteractionLog
from shared.storage.backends.codec import Codec
from shared.storage.holdings import Backup, Holding, Origin
from shared.storage.jobs.heads import Head, Heads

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
    def __init__(self, heads: Heads) -> None:
        self._heads = heads

    def holdings(self) -> Iterator[Holding]:
        for job in (COUNTING, REVIEWING):
            yield Holding(f"blobs/{job}", Origin.DERIVED, Backup.CHECKPOINT)

    def load(
        self, name: str | None, otherwise: Callable[[], InteractionLog] = InteractionLog
    ) -> InteractionLog:
        return self._heads.load(name, _LOG.decode, otherwise=otherwise)

    def audience(self, head: Head, otherwise: Callable[[], Audience] = Audience) -> Audience:
        return self._heads.load(head.blobs.get(AUDIENCE), _AUDIENCE.decode, otherwise=otherwise)

    @staticmethod
    def log_part(log: InteractionLog) -> dict[str, bytes]:
        return {LOG: _LOG.encode(log)}

    @staticmethod
    def audience_part(audience: Audience) -> dict[str, bytes]:
        return {AUDIENCE: _AUDIENCE.encode(audience)}
