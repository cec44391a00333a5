"""Registering, signing in and passwords, for the API, the pages and the command alike."""

from typing import NamedTuple

from shared.core.errors import ConflictError, NotAllowedError, NotSignedInError
from shared.core.records import Reader
from shared.services.accounts.sign_in_limits import PER_VISITOR, exempt, limited_attempt
from shared.storage.backends.protocols import Write
from shared.storage.readers.accounts import id_of, new_reader
from shared.storage.readers.credentials import LIFETIMES, Credential, Kind, digest
from shared.storage.readers.invitations import Invitation
from shared.storage.store import Store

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
    def __init__(self, store: Store, now: int, *, visitor: str = "", is_open: bool = False) -> None:
        """`visitor` is the client's IP address. `is_open` lets anyone register uninvited."""
        self._store = store
        self._now = now
        self._visitor = visitor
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
        if invitation is None or not self._stands(invitation):
            raise NotAllowedError(SPENT_INVITATION)
        if invitation.founding and self._has_admin():
            raise NotAllowedError(SPENT_INVITATION)
        return invitation

    def waiting_invitations(self) -> list[Invitation]:
        waiting = self._store.invitations.waiting(self._now)
        return [sent for sent in waiting if not sent.founding and self._stands(sent)]

    def issuer_of(self, link: Invitation | Credential) -> Reader | None:
        """The administrator who made a link. None if they are one no more, or the command did."""
        reader = self._store.readers.get(link.issuer.partition("/")[0]) if link.issuer else None
        return reader if reader and reader.appointment == link.issuer else None

    def register(self, name: str, password: str, code: str | None) -> Reader:
        """Creates an account. Without an invitation code, the reader starts on probation."""
        if not code and not self._is_open:
            raise NotAllowedError("Registration is by invitation. Ask an administrator for one.")
        self._store.rates.spend(PER_VISITOR, self._visitor, self._now)
        invitation = self.invitation(code) if code else None
        admin = invitation is not None and invitation.admin
        reader = new_reader(name, self._now, admin=admin, on_probation=invitation is None)
        set_password = self._store.passwords.set_write(reader.id, password)
        while True:
            spent = [self._store.invitations.spend_write(invitation)] if invitation else []
            try:
                self._store.readers.insert(reader, set_password, *spent)
                break
            except ConflictError:
                # Someone else has just used the invitation. A team's may have a use left.
                if not code or (latest := self.invitation(code)) == invitation:
                    raise NotAllowedError(SPENT_INVITATION) from None
                invitation = latest
        self._recognise(reader)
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

    def check_app(self, name: str, holder: Reader | None) -> None:
        """Counts an app's sign-in. `holder` is the named reader, if it sent one of their tokens."""
        # Counted apart from the password, so that an app with a revoked token locks nobody out.
        with limited_attempt(self._store.rates, f"{id_of(name)} app", self._visitor, self._now):
            if holder is None:
                raise NotSignedInError(
                    "The name or the token is wrong. "
                    "As the password, give an API token from your account page."
                )

    def change_password(self, reader: Reader, current: str, new: str) -> Session:
        self._check_password(reader.id, current, "The current password is wrong.")
        return self._set_password(reader, new)

    def start_reset(self, reader: Reader, issuer: str | None = None) -> str:
        """Issues a code with which the reader can set a password, and revokes earlier codes."""
        self._store.credentials.revoke_all(reader.id, Kind.RESET)
        return self._store.credentials.issue(reader.id, Kind.RESET, self._now, issuer=issuer)

    def waiting_resets(self, reader: Reader) -> list[Credential]:
        resets = self._store.credentials.of_reader(reader.id, Kind.RESET)
        oldest = self._now - LIFETIMES[Kind.RESET]
        return [reset for reset in resets if reset.created > oldest and self._stands(reset)]

    def reader_for_reset(self, code: str) -> Reader:
        reader = self._store.credentials.holder(code, Kind.RESET, self._now)
        if reader is None or all(reset.id != digest(code) for reset in self.waiting_resets(reader)):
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
        target = self._store.passwords.identity(reader_id)
        with limited_attempt(self._store.rates, target, self._visitor, self._now):
            if not self._store.passwords.matches(reader_id, password):
                raise NotSignedInError(message)

    def _set_password(self, reader: Reader, password: str, *also: Write) -> Session:
        """Sets the password and ends the sessions and reset links that someone else may hold."""
        self._store.table.transact([self._store.passwords.set_write(reader.id, password), *also])
        self._store.credentials.revoke_all(reader.id, Kind.SESSION, Kind.RESET)
        self._recognise(reader)
        return self.start_session(reader)

    def _recognise(self, reader: Reader) -> None:
        target = self._store.passwords.identity(reader.id)
        exempt(self._store.rates, target, self._visitor, self._now)

    def _stands(self, link: Invitation | Credential) -> bool:
        """A link ends when its issuer is demoted, banned or erased."""
        return link.issuer is None or self.issuer_of(link) is not None

    def _has_admin(self) -> bool:
        return any(reader.is_active_admin for reader in self._store.readers.all())
