"""Codes that each let one person register. Only their hashes are stored."""

import secrets

from shared.core.records import Record
from shared.core.times import DAY
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Delete, Key, Put
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.readers.credentials import digest

LIFETIME = 7 * DAY


class Invitation(Record, frozen=True):
    id: str  # the code's hash
    expires: int
    admin: bool = False
    note: str = ""
    founding: bool = False  # for the first administrator; printed while the site has none
    issuer: str | None = None  # an administrator's appointment; None if the command made it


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
    ) -> tuple[Invitation, str]:
        """Returns the invitation and its code."""
        code = secrets.token_hex(24)
        invitation = Invitation(digest(code), now + LIFETIME, admin, note, founding, issuer)
        item = {**_INVITATION.to_item(invitation), "expires": invitation.expires}
        self._table.write(Put(_key(invitation.id), item))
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
    def spend_write(invitation: Invitation) -> Delete:
        """The write that consumes an invitation. Conditional, so it succeeds only once."""
        return Delete(_key(invitation.id), expect={"expires": invitation.expires})

    def revoke(self, invitation: Invitation) -> None:
        self._table.write(Delete(_key(invitation.id)))


def _key(invitation_id: str) -> Key:
    return Key("invitations", invitation_id)
