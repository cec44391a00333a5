"""What a reader reports, and what of it is kept."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, StrEnum
from functools import lru_cache

from shared.core.records import Article, Record, category_key
from shared.text.languages import detect_language
from shared.text.terms import content_terms

# A title and the start of its summary. More would double the size of a stored action.
KEY_TERMS = 20
# The largest board, and room for it to turn over.
CACHED_ARTICLES = 25_000


class Kind(StrEnum):
    SEEN = "seen"
    OPEN = "open"
    READ = "read"  # so many more seconds of reading
    LIKE = "like"
    DISLIKE = "dislike"
    UNVOTE = "unvote"
    BOOKMARK = "bookmark"
    UNBOOKMARK = "unbookmark"
    SHARE = "share"
    HIDE = "hide"
    UNHIDE = "unhide"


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
    ENTERED = 8  # opened first in a visit: it may be what brought the reader


class Event(Record, frozen=True):
    article: str
    kind: Kind
    time: int
    seconds: float = 0
    id: str | None = None  # the client's own, which makes a retry safe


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
    """An event that was news, with all that is needed to replay it."""

    event: Event
    changes: dict[Mark, int]
    subject: Subject | None = None  # only where it moves the reader's interests
    length: int = 0  # of the text in characters, where a reading time came with it
    listed_at: int = 0


class Batch(Record, frozen=True):
    """What was news in one request."""

    received: int
    actions: Sequence[Action] = ()
    seen: Sequence[str] = ()  # articles that this reader had not met before
    reports_seen: bool = False  # whether the client said so, or it only follows from the actions


def key_terms(title: str, text: str = "", limit: int = KEY_TERMS) -> tuple[str, ...]:
    language = detect_language(f"{title}. {text}")
    counts = Counter(2 * content_terms(title, language) + content_terms(text, language))
    return tuple(term for term, _ in counts.most_common(limit))


@lru_cache(CACHED_ARTICLES)
def article_terms(title: str, summary: str) -> tuple[str, ...]:
    """Cached, as each action on an article asks again."""
    return key_terms(title, summary)
