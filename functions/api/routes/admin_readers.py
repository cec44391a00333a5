"""Readers and invitations."""

from http import HTTPStatus

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import Change, Label
from shared.core.errors import NotFoundError
from shared.core.records import Reader
from shared.services.accounts import moderation
from shared.services.accounts.auth import invitation_link, reset_link
from shared.services.schemas import FromRecord, ReaderOut, Timestamp

routes = Routes()


class ReaderList(BaseModel):
    items: list[ReaderOut]


class ReaderChange(Change):
    admin: bool | None = None
    on_probation: bool | None = Field(
        None, description="False trusts their future votes in full.", examples=[False]
    )
    banned: bool | None = Field(None, description="True takes their votes back, for good.")


class ResetLink(BaseModel):
    url: str = Field(description="Sets the reader's password, once, within two days.")


class InvitationIn(Change):
    admin: bool = False
    note: Label = Field("", description="Whom it is for.", examples=["The night desk"])


class InvitationOut(FromRecord):
    id: str
    admin: bool
    note: str
    expires: Timestamp


class NewInvitation(InvitationOut):
    code: str = Field(description="Shown this once.")
    url: str


class InvitationList(BaseModel):
    items: list[InvitationOut]


@routes.add("GET", "/admin/readers", Access.ADMIN)
def list_readers(call: Call) -> ReaderList:
    """Every reader, the latest first."""
    readers = sorted(call.site.store.readers.all(), key=lambda reader: reader.created, reverse=True)
    return ReaderList(items=[ReaderOut.of(reader) for reader in readers])


@routes.add("PATCH", "/admin/readers/{id}", Access.ADMIN)
def change_reader(call: Call, id: str, body: ReaderChange) -> ReaderOut:
    """Appoints, trusts or bans a reader, or undoes that."""
    reader = find_reader(call, id)
    return ReaderOut.of(moderation.change_reader(call.site.store, reader, call.now, **dict(body)))


@routes.add("POST", "/admin/readers/{id}/reset", Access.ADMIN)
def reset_password(call: Call, id: str) -> ResetLink:
    """Makes a link with which the reader sets a new password."""
    code = call.accounts.start_reset(find_reader(call, id))
    return ResetLink(url=reset_link(call.base_url, code))


@routes.add("GET", "/admin/invitations", Access.ADMIN)
def list_invitations(call: Call) -> InvitationList:
    """The invitations that have not been used yet."""
    waiting = call.site.store.invitations.waiting(call.now)
    return InvitationList(items=[InvitationOut.of(sent) for sent in waiting if not sent.founding])


@routes.add("POST", "/admin/invitations", Access.ADMIN, HTTPStatus.CREATED)
def invite(call: Call, body: InvitationIn) -> NewInvitation:
    """Makes a link that lets one person register, within a week."""
    invitation, code = call.site.store.invitations.add(call.now, admin=body.admin, note=body.note)
    return NewInvitation.of(invitation, code=code, url=invitation_link(call.base_url, code))


@routes.add("DELETE", "/admin/invitations/{id}", Access.ADMIN)
def revoke_invitation(call: Call, id: str) -> None:
    """Withdraws an invitation."""
    invitations = call.site.store.invitations
    found = next((sent for sent in invitations.waiting(call.now) if sent.id == id), None)
    if found is None:
        raise NotFoundError("There is no waiting invitation with this id.")
    invitations.revoke(found)


def find_reader(call: Call, reader_id: str) -> Reader:
    if (found := call.site.store.readers.get(reader_id)) is None:
        raise NotFoundError("There is no reader with this id.")
    return found
