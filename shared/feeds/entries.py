"""What a feed says, whatever its format."""

from collections.abc import Sequence

from shared.core.errors import FeedError
from shared.core.records import Record

# The longest podcasts have some 5,000 episodes.
MAX_ENTRIES = 30_000


class Attachment(Record, frozen=True):
    """A file or a thumbnail, as the feed wrote it."""

    url: str
    type: str = ""
    length: str = ""
    duration: str = ""
    width: str = ""
    description: str = ""
    is_thumbnail: bool = False


class FeedEntry(Record, frozen=True):
    """One entry of a feed. Date and content stay unparsed, as most entries are already stored."""

    guid: str
    link: str | None
    title: str  # plain text
    date: str
    content: str  # HTML, not sanitised
    teaser: str  # HTML, not sanitised; empty unless the feed has both a summary and content
    base: str  # what relative links in the content start from
    popularity: int | None = None  # its points, views or comments
    author: str = ""
    comments: str = ""  # the address of its discussion, as written
    attachments: Sequence[Attachment] = ()
    target: str | None = None  # where a forum's link post leads


class Document(Record, frozen=True):
    title: str
    home: str | None
    entries: Sequence[FeedEntry]
    country: str = ""  # a guess such as "cn", to resolve ambiguous time zone names such as CST


def check_length(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise FeedError(f"It has more than {MAX_ENTRIES:,} entries.")
