"""AWS's limits. Both back ends enforce them, so that what runs on a laptop runs on AWS."""

import re
from collections.abc import Sequence

from shared.core.errors import StorageLimitError
from shared.storage.backends.protocols import Item, Key, Put, Update, Write

MAX_PARTITION_KEY_BYTES = 2048
MAX_SORT_KEY_BYTES = 1024
MAX_ITEM_BYTES = 400 * 1024
MAX_PAGE_BYTES = 1024 * 1024
# Our own page size, which bounds what a caller pays for if it stops reading early.
PAGE_ITEMS = 500
MAX_BATCH_GETS = 100
MAX_BATCH_WRITES = 25
MAX_TRANSACTION_WRITES = 100
MAX_TRANSACTION_BYTES = 4 * 1024 * 1024

MAX_BATCH_MESSAGES = 10
# A tenth of the smallest limit that SQS has had, so that any ten messages fit in one batch.
MAX_MESSAGE_BYTES = 25 * 1024

# A file name's limit, which is below S3's.
MAX_BLOB_NAME_BYTES = 255

_KEY_NAME_BYTES = len("pk") + len("sk")
_NUMBER_BYTES = 11  # DynamoDB's size of a 64-bit integer, at most
_BLOB_NAME = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", re.ASCII)
_REFUSED_BY_SQS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_key(key: Key) -> None:
    if not 0 < _text_size(key.partition) <= MAX_PARTITION_KEY_BYTES:
        raise StorageLimitError(f"A partition key needs 1 to {MAX_PARTITION_KEY_BYTES} bytes.")
    if not 0 < _text_size(key.sort) <= MAX_SORT_KEY_BYTES:
        raise StorageLimitError(f"A sort key needs 1 to {MAX_SORT_KEY_BYTES} bytes.")


def check_range(partition: str, first: str | None, last: str | None) -> None:
    for bound in (first, last):
        check_key(Key(partition, bound or "-"))


def item_size(key: Key, item: Item) -> int:
    size = _KEY_NAME_BYTES + _text_size(key.partition) + _text_size(key.sort)
    for name, value in item.items():
        if isinstance(value, bytes):
            size += len(name) + len(value)
        else:
            size += len(name) + (_text_size(value) if isinstance(value, str) else _NUMBER_BYTES)
    return size


def checked_item_size(key: Key, item: Item) -> int:
    check_key(key)
    if "pk" in item or "sk" in item:
        raise StorageLimitError('No attribute may be named "pk" or "sk".')
    size = item_size(key, item)
    if size > MAX_ITEM_BYTES:
        raise StorageLimitError(f"{key} has {size:,} bytes; an item may have {MAX_ITEM_BYTES:,}.")
    return size


def check_writes(writes: Sequence[Write]) -> list[int]:
    """Returns the bytes that each write sends."""
    if len({write.key for write in writes}) < len(writes):
        raise StorageLimitError("A batch or transaction may write each key only once.")
    return [checked_item_size(write.key, _sent(write)) for write in writes]


def check_transaction(writes: Sequence[Write]) -> list[int]:
    """Returns the bytes that each write sends."""
    if not 0 < len(writes) <= MAX_TRANSACTION_WRITES:
        raise StorageLimitError(f"A transaction needs 1 to {MAX_TRANSACTION_WRITES} writes.")
    sizes = check_writes(writes)
    if sum(sizes) > MAX_TRANSACTION_BYTES:
        raise StorageLimitError(f"A transaction may write {MAX_TRANSACTION_BYTES:,} bytes.")
    return sizes


def is_batchable(write: Write) -> bool:
    """DynamoDB batches neither updates nor conditions."""
    return not write.expect and not isinstance(write, Update)


def check_messages(bodies: Sequence[str]) -> None:
    if not all(0 < _text_size(body) <= MAX_MESSAGE_BYTES for body in bodies):
        raise StorageLimitError(f"A message needs 1 to {MAX_MESSAGE_BYTES:,} bytes.")
    if any(_REFUSED_BY_SQS.search(body) for body in bodies):
        raise StorageLimitError("A message may hold no control characters.")


def check_blob_name(name: str) -> None:
    if len(name) > MAX_BLOB_NAME_BYTES or not _BLOB_NAME.fullmatch(name):
        raise StorageLimitError(f"{name!r} is not a blob's name.")


def _sent(write: Write) -> Item:
    if isinstance(write, Put):
        return write.item
    if not isinstance(write, Update):
        return {}
    if not (write.set or write.add) or write.set.keys() & write.add.keys():
        raise StorageLimitError("An update must change something, and each attribute only once.")
    return {**write.set, **write.add}


def _text_size(text: str) -> int:
    try:
        return len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        raise StorageLimitError("Stored text must be valid Unicode.") from None
