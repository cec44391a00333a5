"""Registering, signing in and passwords, for the API, the pages and the command alike."""

from typing import NamedTuple

from shared.core.errors import ConflictError, NotAllowedError, NotSignedInError
from shared.core.records import Reader
from shared.core.times import MINUTE
from shared.storage.backends.protocols import Write
from shared.storage.readers.accounts import id_of, new_reader
from shared.storage.readers.credentials import Kind, digest
from shared.storage.readers.invitations import Invitation
from shared.storage.readers.rates import Rate
from shared.storage.store import Store

_PER_NAME = Rate("name", 10, 15 * MINUTE, "Too many attempts on this name. Try again later.")
# Bounds the time spent hashing passwords. It is generous, as an office may share an IP address.
_PER_ADDRESS = Rate("address", 300, 15 * MINUTE, "Too many attempts. Try again later.")

SPENT_INVITATION = "This invitation has been used or has expired. Ask for another."
SPENT_RESET = "This link has been used or has expired. Ask an administrator for another."


class Session(NamedTuple):
    reader: Reader
    secret: str


def invitation_link(base_url: str, code: str) -> str:
    return f"{base_url}/register?invitation={code}"


def reset_link(base_url: str, code: str) -> str:
    return f"{base_url}/reset?code={code}"


class Accounts:
    def __init__(self, store: Store, now: int, *, address: str = "", is_open: bool = False) -> None:
        """`address` is the client's IP address. `is_open` lets anyone register uninvited."""
        self._store = store
        self._now = now
        self._address = address
        self._is_open = is_open

    def invite_first_admin(self) -> str | None:
        """Issues the first administrator's invitation code. None if an administrator exists."""
        if self._has_admin():
            return None
        for earlier in self._store.invitations.waiting(self._now):
            if earlier.founding:
                self._store.invitations.revoke(earlier)
        return self._store.invitations.add(self._now, admin=True, founding=True)[1]

    def invitation(self, code: str) -> Invitation:
        invitation = self._store.invitations.with_code(code, self._now)
        if invitation is None or (invitation.founding and self._has_admin()):
            raise NotAllowedError(SPENT_INVITATION)
        return invitation

    def register(self, name: str, password: str, code: str | None) -> Reader:
        """Creates an account. Without an invitation code, the reader starts on probation."""
        if not code and not self._is_open:
            raise NotAllowedError("Registration is by invitation. Ask an administrator for one.")
        self._store.rates.spend(_PER_ADDRESS, self._address, self._now)
        invitation = self.invitation(code) if code else None
        admin = invitation is not None and invitation.admin
        reader = new_reader(name, self._now, admin=admin, on_probation=invitation is None)
        spent = [self._store.invitations.spend_write(invitation)] if invitation else []
        try:
            self._store.readers.insert(
                reader, self._store.passwords.set_write(reader.id, password), *spent
            )
        except ConflictError:
            raise NotAllowedError(SPENT_INVITATION) from None
        return reader

    def start_session(self, reader: Reader) -> Session:
        return Session(reader, self._store.credentials.issue(reader.id, Kind.SESSION, self._now))

    def end_session(self, session: Session) -> None:
        self._store.credentials.revoke(session.reader.id, digest(session.secret))

    def sign_in(self, name: str, password: str) -> Session:
        reader_id = id_of(name)
        self._check_password(reader_id, password, "The name or the password is wrong.")
        reader = self._store.readers.named(name)
        if reader.banned:
            raise NotAllowedError("This account is banned.")
        return self.start_session(reader)

    def change_password(self, reader: Reader, current: str, new: str) -> Session:
        self._check_password(reader.id, current, "The current password is wrong.")
        return self._set_password(reader, new)

    def start_reset(self, reader: Reader) -> str:
        """Issues a code with which the reader can set a password, and revokes earlier codes."""
        self._store.credentials.revoke_all(reader.id, Kind.RESET)
        return self._store.credentials.issue(reader.id, Kind.RESET, self._now)

    def reader_for_reset(self, code: str) -> Reader:
        if (reader := self._store.credentials.holder(code, Kind.RESET, self._now)) is None:
            raise NotAllowedError(SPENT_RESET)
        return reader

    def finish_reset(self, code: str, password: str) -> Session:
        reader = self.reader_for_reset(code)
        try:
            return self._set_password(
                reader, password, self._store.credentials.spend_write(reader.id, digest(code))
            )
        except ConflictError:
            raise NotAllowedError(SPENT_RESET) from None

    def _check_password(self, reader_id: str, password: str, message: str) -> None:
        self._store.rates.spend(_PER_ADDRESS, self._address, self._now)
        self._store.rates.spend(_PER_NAME, reader_id, self._now)
        if not self._store.passwords.matches(reader_id, password):
            raise NotSignedInError(message)

    def _set_password(self, reader: Reader, password: str, *also: Write) -> Session:
        """Sets the password and ends all earlier sessions, in case someone knew the old one."""
        self._store.table.transact([self._store.passwords.set_write(reader.id, password), *also])
        self._store.credentials.revoke_all(reader.id, Kind.SESSION)
        return self.start_session(reader)

    def _has_admin(self) -> bool:
        return any(reader.is_active_admin for reader in self._store.readers.all())
