"""Where a reader's items are. The account is apart from the rest, so that readers can be listed."""

from shared.core.records import Reader
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Key

ACCOUNTS = "readers"
ACCOUNT = Codec(Reader, version=1)


def account_key(reader_id: str) -> Key:
    return Key(ACCOUNTS, reader_id)


def reader_key(reader_id: str, part: str) -> Key:
    return Key(f"reader#{reader_id}", part)
