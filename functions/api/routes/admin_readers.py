"""Readers and invitations."""

from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import Change, Label
from shared.core.errors import NotFoundError
from shared.core.records import Reader
from shared.services.accounts import moderation
from shared.services.accounts.auth import invitation_link, reset_link
from shared.services.schemas import FromRecord, ReaderOut, Timestamp
from shared.storage.readers.credentials import LIFETIMES, Credential, Kind
from shared.storage.readers.invitations import MAX_USES, Invitation

routes = Routes()

MadeBy = Annotated[str | None, Field(description="The administrator. Null for the command.")]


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


class ResetOut(BaseModel):
    made_by: MadeBy
    expires: Timestamp


class ResetList(BaseModel):
    items: list[ResetOut]


class InvitationIn(Change):
    admin: bool = False
    note: Label = Field("", description="Whom it is for.", examples=["The night desk"])
    uses: int = Field(1, ge=1, le=MAX_USES, description="How many people it admits.")


class InvitationOut(FromRecord):
    id: str
    admin: bool
    note: str
    uses: int = Field(description="How many more people it admits.")
    made_by: MadeBy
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
    code = call.accounts.start_reset(find_reader(call, id), call.signed_in.appointment)
    return ResetLink(url=reset_link(call.base_url, code))


@routes.add("GET", "/admin/readers/{id}/reset", Access.ADMIN)
def list_resets(call: Call, id: str) -> ResetList:
    """The reader's password link, if one is out."""
    lifetime, resets = LIFETIMES[Kind.RESET], call.accounts.waiting_resets(find_reader(call, id))
    shown = ({"made_by": _maker(call, link), "expires": link.created + lifetime} for link in resets)
    return ResetList(items=list(map(ResetOut.model_validate, shown)))


@routes.add("DELETE", "/admin/readers/{id}/reset", Access.ADMIN)
def revoke_reset(call: Call, id: str) -> None:
    """Withdraws the reader's password link. Safe to retry."""
    call.site.store.credentials.revoke_all(find_reader(call, id).id, Kind.RESET)


@routes.add("GET", "/admin/invitations", Access.ADMIN)
def list_invitations(call: Call) -> InvitationList:
    """The invitations that have not been used up."""
    waiting = call.accounts.waiting_invitations()
    return InvitationList(
        items=[InvitationOut.of(sent, made_by=_maker(call, sent)) for sent in waiting]
    )


@routes.add("POST", "/admin/invitations", Access.ADMIN, HTTPStatus.CREATED)
def invite(call: Call, body: InvitationIn) -> NewInvitation:
    """Makes a link that lets one person or a team register, within a week."""
    maker = call.signed_in
    invitation, code = call.site.store.invitations.add(
        call.now, admin=body.admin, note=body.note, issuer=maker.appointment, uses=body.uses
    )
    url = invitation_link(call.base_url, code)
    return NewInvitation.of(invitation, made_by=maker.name, code=code, url=url)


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


def _maker(call: Call, link: Invitation | Credential) -> str | None:
    issuer = call.accounts.issuer_of(link)
    return issuer.name if issuer else None
