"""What a feed's server answered when the feed was added, kept for its first poll.

Some servers refuse a second request so soon after the first.
"""

from shared.core.records import Record, stable_id
from shared.core.times import MINUTE
from shared.storage.backends.codec import Codec
from shared.storage.backends.limits import MAX_ITEM_BYTES, item_size
from shared.storage.backends.protocols import Key, Put
from shared.storage.holdings import Holding, LeftOut, Origin, Repository

_PROBES = "probe"
# The shortest polling interval: a later first poll asks again, as any other would.
_LIFETIME = 15 * MINUTE


class Probe(Record, frozen=True):
    content: bytes
    url: str  # where redirects ended
    content_type: str
    digest: bytes
    etag: str | None
    last_modified: str | None


_PROBE = Codec(Probe, version=1)


class Probes(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding(_PROBES, Origin.TRANSIENT, LeftOut("A poll can ask the server again."))]

    def keep(self, address: str, probe: Probe, now: int) -> None:
        """Does nothing if the answer, compressed, is too large for one item."""
        key, item = _key(address), {**_PROBE.to_item(probe), "expires": now + _LIFETIME}
        if item_size(key, item) <= MAX_ITEM_BYTES:
            self._table.write(Put(key, item))

    def recent(self, addresses: list[str], now: int) -> dict[str, Probe]:
        keys = {_key(address): address for address in addresses}
        return {
            keys[key]: _PROBE.from_item(item)
            for key, item in self._table.get_many(keys).items()
            if isinstance(expires := item["expires"], int) and now < expires
        }


def _key(address: str) -> Key:
    return Key(f"{_PROBES}#{stable_id(address)}", "answer")
