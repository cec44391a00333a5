"""A copy of each feed's icon, so that showing it tells its site nothing about a reader."""

from hashlib import blake2b

from shared.core.records import Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository


class Icon(Record, frozen=True):
    type: str  # a media type
    content: bytes

    @property
    def hash(self) -> str:
        return blake2b(self.content, digest_size=6).hexdigest()


_ICON = Codec(Icon, version=1)


class Icons(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("icon", Origin.DERIVED, Backup.COPY)]

    def get(self, feed_id: str) -> Icon | None:
        item = self._table.get(_key(feed_id))
        return _ICON.from_item(item) if item else None

    def save(self, feed_id: str, icon: Icon) -> None:
        self._table.write(Put(_key(feed_id), _ICON.to_item(icon)))

    def forget(self, feed_id: str) -> None:
        self._table.write(Delete(_key(feed_id)))


def _key(feed_id: str) -> Key:
    return Key(f"icon#{feed_id}", "icon")
