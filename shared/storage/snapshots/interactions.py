"""Where the community's activity and its blend are kept: blobs, each under a head of its own."""

from shared.models.recommend.interactions import Audience, InteractionLog
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Blobs
from shared.storage.jobs.heads import Head

# The heads. Score is the one writer of the first, and adapt of the second.
COUNTING = "activity"
REVIEWING = "readers"

ACTIVITY = "activity"
AUDIENCE = "audience"
BLEND = "blend"
CASEBOOK = "casebook"

_ACTIVITY = Codec(InteractionLog, version=1)
_AUDIENCE = Codec(Audience, version=1)


class InteractionLogs:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    def load(self, name: str | None) -> InteractionLog:
        return _ACTIVITY.decode(self._blobs.get(name)) if name else InteractionLog()

    def audience(self, head: Head) -> Audience:
        name = head.blobs.get(AUDIENCE)
        return _AUDIENCE.decode(self._blobs.get(name)) if name else Audience()

    @staticmethod
    def activity_part(activity: InteractionLog) -> dict[str, bytes]:
        return {ACTIVITY: _ACTIVITY.encode(activity)}

    @staticmethod
    def audience_part(audience: Audience) -> dict[str, bytes]:
        return {AUDIENCE: _AUDIENCE.encode(audience)}
