"""Marks many articles read at once, and takes that back."""

from typing import Literal

from msgspec.structs import replace
from pydantic import BaseModel, Field
from pyroaring import BitMap

from functions.api.http import Access, Call, Response
from functions.api.models import FilterQuery
from functions.api.pages.errors import page_routes
from functions.api.pages.numbers import packed, unpacked
from functions.api.pages.rendering import own_path, redirect, render, with_query
from functions.api.routes.articles import filter_of
from shared.core.times import DAY

routes = page_routes()

_AGES = {"day": DAY, "week": 7 * DAY}
# Proxies refuse a request line of over 4 to 8 KB.
_LONGEST_IN_ADDRESS = 2000


class ReadForm(BaseModel):
    which: Literal["page", "all", "day", "week"]
    order: str  # the numbers of the page's articles, packed
    latest: int = Field(0, ge=0, lt=2**32)  # what has arrived after it stays unread
    back: str = "/"


class UndoForm(BaseModel):
    undo: str
    back: str = "/"


@routes.add("POST", "/read", Access.READER)
def mark_read(call: Call, query: FilterQuery, form: ReadForm) -> Response:
    selection, back = call.site.lists.selection(call.view), own_path(form.back)
    if form.which == "page":
        marked = selection.mark(BitMap(unpacked(form.order)), read=True)
    else:
        wanted = filter_of(call, query)
        if age := _AGES.get(form.which):
            wanted = replace(wanted, before=min(call.now - age, wanted.before or call.now))
        marked = selection.mark_all_read(wanted, through=form.latest)
    # Marks end a cursor of For you, whose first page is now the one to go on with.
    if form.which != "page" or back.startswith("/for-you"):
        back = with_query(back, cursor=None)
    if not marked:
        return redirect(call, back, done="none-unread")
    if len(undo := packed(marked)) > _LONGEST_IN_ADDRESS:
        return render(call, "marked.html", undo=undo, marked=len(marked), address=back)
    return redirect(call, back, undo=undo)


@routes.add("POST", "/read/undo", Access.READER)
def undo_marking(call: Call, form: UndoForm) -> Response:
    call.site.lists.selection(call.view).mark(BitMap(unpacked(form.undo)), read=False)
    return redirect(call, own_path(form.back), done="undone")
