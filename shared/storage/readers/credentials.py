"""Tokens, sessions and reset codes. Only their hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from enum import StrEnum

from shared.core.records import Reader, Record
from shared.core.times import DAY, MINUTE
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put
from shared.storage.holdings import Holding, LeftOut, Repository, reader_holding
from shared.storage.readers.keys import ACCOUNT, account_key, reader_items, reader_key


class Kind(StrEnum):
    """Each value is the prefix of that kind of secret."""

    API = "nv"
    FEED = "nvf"  # reads output feeds and nothing else, as it is sent in URLs
    SESSION = "nvs"
    RESET = "nvr"  # sets the password, once


LIFETIMES = {Kind.SESSION: 30 * DAY, Kind.RESET: 2 * DAY}

# Tolerated clock difference between the machines that create an account and issue its secrets.
_CLOCK_SKEW = 5 * MINUTE

# A secret contains its reader's id, so one round trip fetches the account and the credential.
_SECRET = re.compile(r"(\w+)_([0-9a-f]{20})_[0-9a-f]{48}")


class Credential(Record, frozen=True):
    id: str  # the secret's hash
    kind: Kind
    created: int
    label: str = ""
    issuer: str | None = None  # of a reset code: an administrator's appointment, or the command


_CREDENTIAL = Codec(Credential, version=1)


def digest(secret: str) -> str:
    """Hashes a secret. It has 192 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Credentials(Repository):
    def holdings(self) -> Iterator[Holding]:
        yield reader_holding("token", export=LeftOut("only hashes are stored"), erased_last=True)

    @staticmethod
    def new_secret(
        reader_id: str, kind: Kind, now: int, label: str = "", issuer: str | None = None
    ) -> tuple[str, Put]:
        """A new secret, and the write that makes it valid."""
        secret = f"{kind}_{reader_id}_{secrets.token_hex(24)}"
        credential = Credential(digest(secret), kind, now, label, issuer)
        item = {**_CREDENTIAL.to_item(credential), "valid": 1}
        if kind in LIFETIMES:
            item["expires"] = now + LIFETIMES[kind]
        return secret, Put(_key(reader_id, digest(secret)), item)

    @staticmethod
    def spend_write(reader_id: str, credential_id: str) -> Delete:
        """The write that consumes a credential. Conditional, so it succeeds only once."""
        return Delete(_key(reader_id, credential_id), expect={"valid": 1})

    def issue(
        self, reader_id: str, kind: Kind, now: int, label: str = "", issuer: str | None = None
    ) -> str:
        secret, put = self.new_secret(reader_id, kind, now, label, issuer)
        self._table.write(put)
        return secret

    def holder(self, secret: str, kind: Kind, now: int) -> Reader | None:
        """The secret's reader. None if banned, or if it is unknown, expired or of another kind."""
        match = _SECRET.fullmatch(secret)
        if not match or match[1] != kind:
            return None
        return self.owner(match[2], digest(secret), now)

    def owner(self, reader_id: str, credential_id: str, now: int) -> Reader | None:
        """Like holder(), for a caller that knows only the secret's hash."""
        account, credential = account_key(reader_id), _key(reader_id, credential_id)
        items = self._table.get_many([account, credential])
        # DynamoDB may keep an expired item for days.
        if len(items) < 2 or int(items[credential].get("expires", now + 1)) <= now:
            return None
        reader = ACCOUNT.from_item(items[account])
        # A credential older than the account belonged to an erased reader of the same name.
        is_own = _CREDENTIAL.from_item(items[credential]).created >= reader.created - _CLOCK_SKEW
        return reader if is_own and not reader.banned else None

    def of_reader(self, reader_id: str, *kinds: Kind) -> Iterator[Credential]:
        for _, item in reader_items(self._table, reader_id, "token#"):
            if (credential := _CREDENTIAL.from_item(item)).kind in kinds:
                yield credential

    def revoke(self, reader_id: str, credential_id: str) -> bool:
        """Deletes a credential, and returns whether it existed."""
        return not self._table.write_many([self.spend_write(reader_id, credential_id)])

    def revoke_all(self, reader_id: str, *kinds: Kind) -> None:
        held = self.of_reader(reader_id, *kinds)
        self._table.write_many([Delete(_key(reader_id, secret.id)) for secret in held])


def _key(reader_id: str, credential_id: str) -> Key:
    return reader_key(reader_id, f"token#{credential_id}")
