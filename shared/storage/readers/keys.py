"""Where a reader's items are. The account is apart from the rest, so that readers can be listed."""

from collections.abc import Iterator

from shared.core.records import Reader
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Item, Key, Table

ACCOUNTS = "readers"
ACCOUNT = Codec(Reader, version=1)


def account_key(reader_id: str) -> Key:
    return Key(ACCOUNTS, reader_id)


def reader_key(reader_id: str, part: str) -> Key:
    return Key(f"reader#{reader_id}", part)


def is_readers_key(key: Key) -> bool:
    return key.partition.startswith("reader#")


def reader_items(table: Table, reader_id: str, prefix: str) -> Iterator[tuple[str, Item]]:
    """The reader's items whose sort keys start with a prefix, each with the rest of that key."""
    for key, item in table.query(
        reader_key(reader_id, "").partition, first=prefix, last=f"{prefix}~"
    ):
        yield key.sort.removeprefix(prefix), item
