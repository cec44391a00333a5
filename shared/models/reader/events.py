"""The events that a reader's client reports, and the form in which their log stores them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum, StrEnum
from functools import lru_cache

from shared.core.records import Article, Record, category_key
from shared.text.languages import detect_language
from shared.text.terms import content_terms

# Terms kept per article: about its title and the start of its summary. Each action stores them.
KEY_TERMS = 20
# Size of the per-article caches: the largest board, plus room for new arrivals.
CACHED_ARTICLES = 25_000


class Kind(StrEnum):
    SEEN = "seen"
    OPEN = "open"
    READ = "read"  # adds the event's `seconds` to the reading time
    LIKE = "like"
    DISLIKE = "dislike"
    UNVOTE = "unvote"
    BOOKMARK = "bookmark"
    UNBOOKMARK = "unbookmark"
    SHARE = "share"
    HIDE = "hide"
    UNHIDE = "unhide"
    MARK_READ = "mark_read"
    MARK_UNREAD = "mark_unread"

    @property
    def only_marks(self) -> bool:
        """Whether it changes the read state alone. No model learns of such an event."""
        return self in (Kind.MARK_READ, Kind.MARK_UNREAD)


class Mark(IntEnum):
    """One fact about a reader and an article. The numbers are stored."""

    OPENED = 0
    LIKED = 1
    DISLIKED = 2
    BOOKMARKED = 3
    SHARED = 4
    HIDDEN = 5
    ATTENDED = 6  # whether the attention level is above 0
    ATTENTION = 7  # the level itself, 0 to 3
    ENTERED = 8  # the first article opened in a visit, which may be what brought the reader


class Event(Record, frozen=True):
    article: str
    kind: Kind
    time: int
    seconds: float = 0
    id: str | None = None  # chosen by the client, so that a retried event is applied once


class Subject(Record, frozen=True, array_like=True):
    """What an article is about."""

    terms: tuple[str, ...]  # the most frequent first
    category: str
    source: str | None

    @classmethod
    def of(cls, article: Article) -> "Subject":
        terms = article_terms(article.title, article.summary)
        return cls(terms, category_key(article.category), article.source)


class Action(Record, frozen=True, array_like=True):
    """A logged event that models learn from, with enough data to replay it without its article."""

    event: Event
    changes: dict[Mark, int]  # 1 sets a mark and -1 clears it; ATTENTION has the change in level
    subject: Subject | None = None  # only if the action changes the reader's interests
    length: int = 0  # of the text in characters, only if the request had a reading time
    listed_at: int = 0


class Batch(Record, frozen=True):
    """One entry of a reader's event log: the events of one request, without the repeats."""

    received: int
    actions: Sequence[Action] = ()
    seen: Sequence[str] = ()  # articles that this reader saw for the first time
    reports_seen: bool = False  # False if `seen` was only inferred from the actions
    # For events that only mark: the id, hashed, so that a retry is skipped, and the article.
    markings: Mapping[int, str] = {}
    is_import: bool = False  # of stars from another feed reader: it teaches only its own reader
    skipped: Sequence[str] = ()  # articles that these actions show to have been skipped

    @property
    def articles(self) -> set[str]:
        """Those on which the reader acted, or that they marked."""
        return {action.event.article for action in self.actions}.union(self.markings.values())


def key_terms(title: str, text: str = "", limit: int = KEY_TERMS) -> tuple[str, ...]:
    language = detect_language(f"{title}. {text}")
    counts = Counter(2 * content_terms(title, language) + content_terms(text, language))
    return tuple(term for term, _ in counts.most_common(limit))


@lru_cache(CACHED_ARTICLES)
def article_terms(title: str, summary: str) -> tuple[str, ...]:
    """An article's key terms. Cached, because every action on the article needs them."""
    return key_terms(title, summary)
