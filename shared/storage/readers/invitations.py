"""Codes that each let one person, or one team, register. Only their hashes are stored."""

import secrets

from msgspec.structs import replace

from shared.core.errors import InvalidInputError
from shared.core.records import Record
from shared.core.times import DAY
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Item, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.readers.credentials import digest

LIFETIME = 7 * DAY
MAX_USES = 100


class Invitation(Record, frozen=True):
    id: str  # the code's hash
    expires: int
    admin: bool = False
    note: str = ""
    founding: bool = False  # for the first administrator; printed while the site has none
    issuer: str | None = None  # an administrator's appointment; None if the command made it
    uses: int = 1  # how many more people it admits


_INVITATION = Codec(Invitation, version=1)


class Invitations(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("invitations", Origin.TRANSIENT, Backup.LAST, live=True)]

    def add(
        self,
        now: int,
        *,
        admin: bool = False,
        note: str = "",
        founding: bool = False,
        issuer: str | None = None,
        uses: int = 1,
    ) -> tuple[Invitation, str]:
        """Returns the invitation and its code."""
        if not 1 <= uses <= MAX_USES:
            raise InvalidInputError(f"An invitation admits 1 to {MAX_USES} people.")
        if admin and uses > 1:
            raise InvalidInputError("An administrator's invitation admits only one person.")
        code = secrets.token_hex(24)
        invitation = Invitation(digest(code), now + LIFETIME, admin, note, founding, issuer, uses)
        self._table.write(Put(_key(invitation.id), _item(invitation)))
        return invitation, code

    def with_code(self, code: str, now: int) -> Invitation | None:
        item = self._table.get(_key(digest(code)))
        invitation = _INVITATION.from_item(item) if item else None
        return invitation if invitation and invitation.expires > now else None

    def waiting(self, now: int) -> list[Invitation]:
        stored = (_INVITATION.from_item(item) for _, item in self._table.query("invitations"))
        valid = (invitation for invitation in stored if invitation.expires > now)
        return sorted(valid, key=lambda invitation: invitation.expires)

    @staticmethod
    def spend_write(invitation: Invitation) -> Put | Delete:
        """The write that takes one of its uses. Conditional, so no use is taken twice."""
        key, unchanged = _key(invitation.id), _item(invitation)
        if invitation.uses == 1:
            return Delete(key, unchanged)
        return Put(key, _item(replace(invitation, uses=invitation.uses - 1)), unchanged)

    def revoke(self, invitation: Invitation) -> None:
        self._table.write(Delete(_key(invitation.id)))


def _item(invitation: Invitation) -> Item:
    return {**_INVITATION.to_item(invitation), "expires": invitation.expires}


def _key(invitation_id: str) -> Key:
    return Key("invitations", invitation_id)
