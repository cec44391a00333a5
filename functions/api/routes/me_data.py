"""Export and erasure of a reader's data."""

from http import HTTPStatus
from typing import Any

from pydantic import RootModel

from functions.api.http import Access, Call, Routes
from shared.services.accounts import export_and_erase, moderation

routes = Routes()


class Export(RootModel[dict[str, Any]]):
    """The account, votes, bookmarks, events, choices, mutes, queries and what was learned."""


@routes.add("GET", "/me/export", Access.READER)
def export_data(call: Call) -> Export:
    """All that is stored about the caller."""
    return Export(export_and_erase.export(call.site.store, call.signed_in))


@routes.add("DELETE", "/me", Access.READER, errors=[HTTPStatus.BAD_REQUEST])
def erase_data(call: Call) -> None:
    """Deletes the caller's account and all their data, and takes their votes back. For good."""
    moderation.erase_reader(call.site.store, call.signed_in, call.now)
