"""What each sent form was answered, so that sending it again does nothing twice.

An answer may hold a new secret, so it is encrypted with a key that only the request itself
gives. The store, like its hashes of tokens, is no use to someone who reads it.
"""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress

from shared.core.errors import ConflictError
from shared.core.records import Record
from shared.core.times import MINUTE
from shared.storage.backends.codec import Codec, data_of
from shared.storage.backends.limits import MAX_ITEM_BYTES
from shared.storage.backends.protocols import Delete, Item, Key, Put
from shared.storage.holdings import Holding, LeftOut, Origin, Repository

# Twice the time that the gateway gives a request. A claim this old was left by a crash.
_CLAIM_SECONDS = MINUTE
_SALT_BYTES = 16
_MAX_ANSWER_BYTES = MAX_ITEM_BYTES - 1024  # leaves room for the key


class Receipt(Record, frozen=True):
    answered: int
    session: str | None = None  # the one that sent the form
    status: int = 0  # 0 if the answer was too large to keep
    headers: Sequence[tuple[str, str]] = ()
    body: str = ""


_RECEIPT = Codec(Receipt, version=1)


class Receipts(Repository):
    """`request` is the whole of what was sent, which includes the form's random id."""

    def holdings(self) -> list[Holding]:
        return [Holding("receipt", Origin.TRANSIENT, LeftOut("only a repeated form needs one"))]

    def claim(self, request: bytes, now: int) -> bool:
        """Whether this is the first such request, which must then `keep` or `release`."""
        expires = (self._table.get(_key(request)) or {}).get("expires")
        if expires is None or int(expires) <= now:
            with suppress(ConflictError):
                claim = {"expires": now + _CLAIM_SECONDS}
                self._table.write(Put(_key(request), claim, expect={"expires": expires}))
                return True
        return False

    def release(self, request: bytes) -> None:
        self._table.write(Delete(_key(request)))

    def keep(self, request: bytes, receipt: Receipt, expires: int) -> None:
        salt, plain = secrets.token_bytes(_SALT_BYTES), _RECEIPT.encode(receipt)
        if len(plain) > _MAX_ANSWER_BYTES:
            plain = _RECEIPT.encode(Receipt(receipt.answered))
        item: Item = {"data": salt + _cipher(salt + request, plain), "expires": expires}
        self._table.write(Put(_key(request), item))

    def get(self, request: bytes) -> Receipt | None:
        """None until the first such request has been answered."""
        item = self._table.get(_key(request))
        if item is None or "data" not in item:
            return None
        salt, sealed = data_of(item)[:_SALT_BYTES], data_of(item)[_SALT_BYTES:]
        return _RECEIPT.decode(_cipher(salt + request, sealed))


def _cipher(key: bytes, text: bytes) -> bytes:
    """Encrypts or decrypts, with SHAKE-256 as a stream cipher. A key may encrypt only once."""
    stream = hashlib.shake_256(key).digest(len(text))
    return (int.from_bytes(text) ^ int.from_bytes(stream)).to_bytes(len(text))


def _key(request: bytes) -> Key:
    return Key(f"receipt#{hashlib.sha256(request).hexdigest()}", "receipt")
