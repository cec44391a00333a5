"""A reader's unread counts, and marking many articles read at once."""

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from functions.api.models import CategoryName, FeedId, Moment, seconds_of
from shared.models.lists.filters import Filter
from shared.services.schemas import Timestamp

routes = Routes()


class UnreadOut(BaseModel):
    total: int = Field(description="An article that several feeds carried counts once.")
    feeds: dict[str, int] = Field(description="By feed id. Those with none are left out.")
    categories: dict[str, int] = Field(description="By name. Those with none are left out.")
    new: int = Field(description="How many of the total have arrived since the previous visit.")
    since: Timestamp | None = Field(description="When that visit ended. Null on a first visit.")


class ReadIn(BaseModel, extra="forbid"):
    """Unknown fields are errors: if a mistyped one were ignored, everything would be marked."""

    feed: FeedId | None = Field(None, description="Only this feed's articles.")
    category: CategoryName | None = Field(None, description="Only this category's articles.")
    before: Moment | None = Field(None, description="Only articles listed before this time.")


class ReadOut(BaseModel):
    marked: int = Field(description="How many articles were unread, and now are read.")


@routes.add("GET", "/me/unread", Access.READER)
def count_unread(call: Call) -> UnreadOut:
    """How many articles the caller has not read, less those that they muted or hid."""
    return UnreadOut(**call.site.lists.selection(call.view).counts(call.now)._asdict())


@routes.add("POST", "/me/read", Access.READER)
def mark_all_read(call: Call, body: ReadIn) -> ReadOut:
    """Marks every article that matches as read. It teaches no model."""
    wanted = Filter(category=body.category, feed=body.feed, before=seconds_of(body.before))
    return ReadOut(marked=len(call.site.lists.selection(call.view).mark_all_read(wanted)))
