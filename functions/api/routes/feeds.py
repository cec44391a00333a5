"""The feeds, as readers see them. Their addresses are in admin_feeds.py."""

from pydantic import BaseModel, Field

from functions.api.http import Access, Call, Routes
from shared.services.schemas import FromRecord

routes = Routes()


class PublicFeedOut(FromRecord):
    id: str
    title: str
    category: str
    site: str | None = Field(description="The host of its home page.")
    icon: str = Field(description="The address of its icon on this site, or of its initial.")


class PublicFeedList(BaseModel):
    items: list[PublicFeedOut]


@routes.add("GET", "/feeds", Access.VISITOR)
def list_public_feeds(call: Call) -> PublicFeedList:
    """Every feed's name and category, in the order of their names."""
    feeds = call.site.lists.feeds().values()
    return PublicFeedList(
        items=[PublicFeedOut.of(feed, icon=call.base_url + feed.icon_path) for feed in feeds]
    )
