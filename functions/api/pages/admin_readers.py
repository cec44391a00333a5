"""Readers and invitations."""

from pydantic import BaseModel

from functions.api.http import Access, Call, Response
from functions.api.pages.errors import on_error_show, page_routes
from functions.api.pages.rendering import redirect, render
from functions.api.routes import admin_readers as api
from shared.services.schemas import ReaderOut
from shared.storage.readers.invitations import MAX_USES

routes = page_routes()


class InvitationForm(BaseModel):
    note: str = ""
    admin: bool = False
    uses: str = "1"


@routes.add("GET", "/admin/readers", Access.ADMIN)
def readers(call: Call, **context: object) -> Response:
    return render(
        call,
        "admin/readers.html",
        readers=api.list_readers(call).items,
        invitations=api.list_invitations(call).items,
        max_uses=MAX_USES,
        **context,
    )


@routes.add("POST", "/admin/readers", Access.ADMIN)
@on_error_show(readers)
def invite(call: Call, form: InvitationForm) -> Response:
    wanted = api.InvitationIn.model_validate({**dict(form), "uses": form.uses or 1}, strict=False)
    return readers(call, secret=api.invite(call, wanted).url)


@routes.add("POST", "/admin/invitations/{id}", Access.ADMIN)
def withdraw(call: Call, id: str) -> Response:
    api.revoke_invitation(call, id)
    return redirect(call, "/admin/readers", done="withdrawn")


@routes.add("GET", "/admin/readers/{id}", Access.ADMIN)
def reader(call: Call, id: str, **context: object) -> Response:
    member = ReaderOut.of(api.find_reader(call, id))
    resets = api.list_resets(call, id).items
    return render(call, "admin/reader.html", member=member, resets=resets, **context)


@routes.add("POST", "/admin/readers/{id}", Access.ADMIN)
@on_error_show(reader)
def change(call: Call, id: str, form: api.ReaderChange) -> Response:
    changed = api.change_reader(call, id, form)
    if changed.id == call.signed_in.id and not changed.admin:
        return redirect(call, "/")
    return redirect(call, f"/admin/readers/{changed.id}", done="changed")


@routes.add("POST", "/admin/readers/{id}/reset", Access.ADMIN)
def reset_password(call: Call, id: str) -> Response:
    return reader(call, id, secret=api.reset_password(call, id).url)


@routes.add("POST", "/admin/readers/{id}/reset/withdraw", Access.ADMIN)
def withdraw_reset(call: Call, id: str) -> Response:
    api.revoke_reset(call, id)
    return redirect(call, f"/admin/readers/{id}", done="withdrawn")
