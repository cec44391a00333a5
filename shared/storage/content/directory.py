"""What any reader may know of the feeds: their names, categories and icons, never an address."""

import re
from collections.abc import Iterable
from itertools import accumulate
from urllib.parse import unquote

from urllib3.util import parse_url

from shared.core.records import Article, Record, stable_id
from shared.net.links import host_name
from shared.storage.content.feeds import Feed

UNTITLED = "Untitled feed"
# A run of an address that could be a token. Plain words and dates are shorter, or have no digit.
_TOKEN = re.compile(r"(?=[a-z]*\d)[a-z\d]{10,}|[a-z]{20,}")
# A title is cut to length, so it may hold only a token's start.
_TOKEN_START = 8


class PublicFeed(Record, frozen=True):
    id: str
    title: str
    category: str
    site: str | None = None  # the host of its home page
    icon: str | None = None  # a hash of its icon, if it has one
    former_titles: tuple[str, ...] = ()

    @property
    def icon_path(self) -> str:
        """Where the site serves its icon. The address changes whenever the picture does."""
        return f"/icons/{self.id}/{self.icon or stable_id(self.title)[:8]}"


class FeedDirectory(dict[str, PublicFeed]):
    """The subscribed feeds by id, in the order of their titles."""

    @classmethod
    def of(cls, feeds: Iterable[Feed]) -> "FeedDirectory":
        ordered = sorted(map(public_feed, feeds), key=lambda feed: (feed.title.casefold(), feed.id))
        return cls((feed.id, feed) for feed in ordered)

    def carrying(self, article: Article) -> list[PublicFeed]:
        """The article's feeds, the first to bring it first. Removed ones are left out."""
        return [self[feed_id] for feed_id in article.feeds if feed_id in self]

    def named(self, name: str) -> list[str]:
        """The ids of the feeds with this title, or else that had it, or else whose names begin so.

        Case, spaces and punctuation do not count: "theverge" is "The Verge - All Posts".
        """
        wanted = "".join(_words(name))
        for spellings in (_title, _former_titles, _beginnings) if wanted else ():
            if found := [id_ for id_, feed in self.items() if wanted in spellings(feed)]:
                return found
        return []


def _title(feed: PublicFeed) -> list[str]:
    return ["".join(_words(feed.title))]


def _former_titles(feed: PublicFeed) -> list[str]:
    return ["".join(_words(title)) for title in feed.former_titles]


def _beginnings(feed: PublicFeed) -> list[str]:
    names = feed.title, feed.site or "", *feed.former_titles
    return [beginning for name in names for beginning in accumulate(_words(name))]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def public_feed(feed: Feed) -> PublicFeed:
    host = host_name(feed.state.home or "")
    site, *titles = (
        None if gives_away_address(feed, text) else text
        for text in (host, feed.subscription.title, feed.state.title)
    )
    title = feed.subscription.name or next(filter(None, titles), site or UNTITLED)
    former = tuple(old for old in feed.state.former_titles if not gives_away_address(feed, old))
    category = feed.subscription.category
    return PublicFeed(feed.id, title, category, site or None, feed.state.icon, former)


def gives_away_address(feed: Feed, text: str) -> bool:
    """Whether it quotes the feed's address or a secret in it, as titles in OPML files often do."""
    text = unquote(text).casefold()
    for address in {feed.subscription.url, feed.address}:
        url, host = parse_url(address), host_name(address)
        # The last two labels of the host are the site's own name, however odd they look.
        parts = [*host.split(".")[:-2], url.auth, url.path, url.query]
        tokens = _TOKEN.findall(unquote(" ".join(filter(None, parts))).casefold())
        quoted = (f"{host}/", "://", *(token[:_TOKEN_START] for token in tokens))
        if any(part in text for part in quoted):
            return True
    return False
