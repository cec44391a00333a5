"""Passwords, stored as salted scrypt hashes."""

import hashlib
import hmac
import secrets
import unicodedata

from shared.core.errors import InvalidInputError
from shared.core.records import Record
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Key, Put
from shared.storage.holdings import Holding, LeftOut, Repository, reader_holding
from shared.storage.readers.keys import reader_key

MIN_LENGTH = 8
MAX_LENGTH = 256

# scrypt's N, r and p: of the settings that OWASP rates as equal, the one that takes 32 MB.
_COST = 2**15, 8, 3
_MAX_MEMORY = 256 * 1024 * 1024


class _Hash(Record, frozen=True):
    cost: tuple[int, int, int]
    salt: bytes
    digest: bytes


_HASH = Codec(_Hash, version=1)
# Checked when a name has no password, so that timing does not reveal which names exist.
_NO_PASSWORD = _Hash(_COST, salt=b"", digest=b"")


class Passwords(Repository):
    def holdings(self) -> list[Holding]:
        return [reader_holding("password", export=LeftOut("only its hash is stored"))]

    @staticmethod
    def set_write(reader_id: str, password: str) -> Put:
        if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
            raise InvalidInputError(f"A password needs {MIN_LENGTH} to {MAX_LENGTH} characters.")
        salt = secrets.token_bytes(16)
        hashed = _Hash(_COST, salt, _scrypt(password, salt, _COST))
        return Put(_key(reader_id), _HASH.to_item(hashed))

    def matches(self, reader_id: str, password: str) -> bool:
        stored = self._stored(reader_id)
        return hmac.compare_digest(stored.digest, _scrypt(password, stored.salt, stored.cost))

    def identity(self, reader_id: str) -> str:
        """Tells the reader's present password from any other, and says nothing about it."""
        return reader_id + self._stored(reader_id).salt.hex()

    def _stored(self, reader_id: str) -> _Hash:
        item = self._table.get(_key(reader_id))
        return _HASH.from_item(item) if item else _NO_PASSWORD


def _scrypt(password: str, salt: bytes, cost: tuple[int, int, int]) -> bytes:
    # Normalise, as keyboards can produce different code points for the same letter.
    typed = unicodedata.normalize("NFKC", password).encode()
    n, r, p = cost
    return hashlib.scrypt(typed, salt=salt, n=n, r=r, p=p, maxmem=_MAX_MEMORY, dklen=32)


def _key(reader_id: str) -> Key:
    return reader_key(reader_id, "password")
