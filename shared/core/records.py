"""What Newsvane stores. A field added later needs a default, so that older records still open."""

import hashlib
import re
import unicodedata

from msgspec import Struct

from shared.core.errors import InvalidInputError
from shared.core.times import DAY

DEFAULT_CATEGORY = "general"
# A feed in this category has each of its articles categorised by the classifier.
# Only this spelling is special: "Auto" is a category like any other.
AUTO_CATEGORY = "auto"
MAX_NAME_LENGTH = 64
# The weight of a trusted reader's vote. Counters hold integers, so weights are in thousandths.
FULL_WEIGHT = 1000

# In characters. These limits keep an article's item, without its body, near one write unit.
MAX_TITLE_LENGTH = 500
MAX_SUMMARY_LENGTH = 280
MAX_URL_LENGTH = 2048
# In characters: about 30,000 words. Compressed, such a body fits in one DynamoDB item.
MAX_TEXT_LENGTH = 200_000


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Tally(Record, frozen=True):
    """The votes of this community's readers on one article."""

    up: int = 0
    down: int = 0
    unearned: int = 0  # thousandths of a vote to take off the net, for readers of reduced weight

    @property
    def net(self) -> int:
        return self.up - self.down

    @property
    def weighted(self) -> float:
        """The net votes, each at its reader's weight. Used for ranking and training."""
        return self.net - self.unearned / FULL_WEIGHT


class History(Record, frozen=True):
    """The votes that an imported article had: after a day, on arrival and after an hour."""

    votes: int
    initial_votes: int | None = None
    hour_votes: int | None = None


class Enclosure(Record, frozen=True):
    """A file that comes with an article, such as a podcast's audio."""

    url: str
    type: str  # a media type, such as "audio/mpeg"
    length: int | None = None  # bytes
    duration: int | None = None  # seconds

    @property
    def is_picture(self) -> bool:
        return self.type.startswith("image/")


class Article(Record, frozen=True):
    id: str
    title: str
    category: str
    first_seen: int
    published: int | None = None
    url: str | None = None
    source: str | None = None
    summary: str = ""
    feed: str | None = None
    external_id: str | None = None
    history: History | None = None
    hidden: bool = False  # by an administrator, from every list and search
    marked_breaking: int | None = None  # when an administrator said that its story is breaking
    author: str | None = None
    image: str | None = None  # the address of the picture that lists show
    enclosures: tuple[Enclosure, ...] = ()  # the main one only, to keep the card small
    comments_url: str | None = None
    later_feeds: tuple[str, ...] = ()  # those that carried it once it was already stored
    is_moved: bool = False  # to `category`, which then overrules the classifier's choice
    is_news: bool = False  # a reader submitted it, or a poll after its feed's first found it
    is_from_stranger: bool = False  # a reader on probation submitted it

    @property
    def feeds(self) -> tuple[str, ...]:
        """The id of every feed that carried it, in the order in which they did."""
        return (self.feed, *self.later_feeds) if self.feed else self.later_feeds

    @property
    def listed_at(self) -> int:
        """Its time in lists: when it was published, but never later than it was first seen."""
        published, first_seen = self.published, self.first_seen
        return first_seen if published is None or published > first_seen else published

    @property
    def arrived_at(self) -> int:
        """When voting began. For an article imported with votes, that is its listed time."""
        return self.listed_at if self.history else self.first_seen

    @property
    def arrival_order(self) -> tuple[int, int, str]:
        return self.arrived_at, self.listed_at, self.id

    @property
    def judged_at(self) -> int:
        """When its votes can be learned from: after a day, or at once if they were imported."""
        after_a_day = self.arrived_at + DAY
        return min(after_a_day, self.first_seen) if self.history else after_a_day


class Body(Record, frozen=True):
    text: str = ""
    html: str = ""  # sanitised; empty where the article came as plain text
    enclosures: tuple[Enclosure, ...] = ()  # those that are not on the card


class Arrival(Record, frozen=True):
    """What the score job computed when the article arrived. It never changes."""

    story: str
    predicted: float
    features: bytes  # the ranker's own format
    category: str | None = None  # the classifier's choice, for an article of AUTO_CATEGORY
    number: int = 0  # its arrival number, from 1; 0 while an upgraded store is being numbered


class Coverage(Record, frozen=True):
    """Another source's article about the same story."""

    id: str
    title: str
    source: str | None
    url: str | None
    summary: str = ""  # not shown, but muted words are looked for in it
    feeds: tuple[str, ...] = ()  # likewise, for muted feeds


class PrivateCopy(Record, frozen=True):
    """Marks an article that only one reader has, from the stars that they imported."""

    is_saved: bool


class Listing(Record, frozen=True):
    """An article as lists show it."""

    article: Article
    story: str
    predicted: float
    tally: Tally = Tally()
    breaking: bool = False
    # `also` and `exploring` are computed when a list is built, and are not stored.
    also: tuple[Coverage, ...] = ()
    exploring: bool = False
    number: int = 0  # as in its Arrival
    copy: PrivateCopy | None = None  # such a listing has no number, and is never stored

    @property
    def votes(self) -> int:
        return self.tally.net + self._imported_votes

    @property
    def weighted_votes(self) -> float:
        return self.tally.weighted + self._imported_votes

    @property
    def _imported_votes(self) -> int:
        return self.article.history.votes if self.article.history else 0


class Reader(Record, frozen=True):
    id: str
    name: str
    created: int
    admin: bool = False
    on_probation: bool = False  # registered without an invitation, so their votes weigh less
    banned: bool = False
    active_days: int = 0  # counted during probation
    active_on: int = 0  # the midnight that began the last active day
    demotions: int = 0

    @property
    def is_active_admin(self) -> bool:
        return self.admin and not self.banned

    @property
    def appointment(self) -> str:
        """Names this spell as an administrator. Links issued during it last only as long."""
        return f"{self.id}/{self.created}/{self.demotions}"


def stable_id(*parts: str) -> str:
    """A deterministic id: a hash of the parts, as 20 hex digits."""
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()


def is_stable_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{20}", text) is not None


def clean_name(name: str, kind: str) -> str:
    """A reader's or a category's name as it is stored: on one line, with single spaces."""
    cleaned = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InvalidInputError(f"A {kind}'s name needs 1 to {MAX_NAME_LENGTH} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise InvalidInputError(f"A {kind}'s name cannot hold control characters: {name!r}.")
    return cleaned


def category_key(category: str) -> str:
    """The key by which categories are compared: names that differ only in case share it."""
    return category.casefold()
