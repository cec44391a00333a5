"""A link that a reader submits becomes an article, with their upvote.

The vote is the only lasting record of who submitted it, and is exported and erased like any other.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from shared.core.errors import ConflictError, FeedError, InvalidInputError, PrivateAddressError
from shared.core.records import (
    DEFAULT_CATEGORY,
    MAX_URL_LENGTH,
    Article,
    Reader,
    category_key,
    clean_name,
    stable_id,
)
from shared.core.times import DAY, HOUR
from shared.feeds.content import plain_title
from shared.feeds.linked_page import LinkedPage, read_link
from shared.net.addresses import is_private_by_name
from shared.net.links import article_link, feed_address, host_name, page_key
from shared.services.categories import present_name
from shared.services.lists import Lists
from shared.services.personal.events import vote
from shared.storage.jobs.pending import Entry, Work
from shared.storage.readers.rates import Rate
from shared.storage.store import Store

# Each use is a fetch, so a known link is free and a page that cannot be read is not.
_RATE = Rate("links", 20, HOUR, "A reader may submit 20 new links an hour. Try again in {wait}.")
_PROBATION_RATE = Rate(
    "links on probation", 3, DAY, "A new reader may submit 3 new links a day. Try again in {wait}."
)
_ONLY_PUBLIC = "Only a link to a public address can be submitted."


class Submitted(NamedTuple):
    article: Article
    is_new: bool


class Submissions:
    def __init__(
        self, store: Store, lists: Lists, from_site: Callable[[str], Iterable[Article]], now: int
    ) -> None:
        """`from_site` searches the archive for a host's articles."""
        self._store = store
        self._lists = lists
        self._from_site = from_site
        self._now = now

    def submit(self, reader: Reader, url: str, title: str = "", category: str = "") -> Submitted:
        """Safe to repeat. The title and the category apply only to a new link."""
        link = _link(url)
        submitted = self._known(link) or self._add(reader, link, title, category)
        vote(self._store, reader.id, submitted.article, 1, self._now)
        return submitted

    def _known(self, link: str) -> Submitted | None:
        article = self._stored(link) or self._under_another_id(link)
        if article and article.hidden:
            raise ConflictError("An administrator has hidden the article at this link.")
        return Submitted(article, is_new=False) if article else None

    def _stored(self, link: str) -> Article | None:
        return self._store.articles.first_kept(_ids(link))[1]

    def _under_another_id(self, link: str) -> Article | None:
        """An imported article's id does not follow from its link, nor does every feed entry's."""
        host = host_name(link)

        def among(articles: Iterable[Article]) -> Article | None:
            return self._store.articles.first_kept(_at(link, articles))[1]

        on_board = (listing.article for listing in self._lists.current().board.listings)
        return (
            among(on_board) or among(self._from_site(host)) or among(self._store.articles.hidden())
        )

    def _add(self, reader: Reader, link: str, title: str, category: str) -> Submitted:
        store, category = self._store, self._category(reader, category)
        store.rates.spend(_PROBATION_RATE if reader.on_probation else _RATE, reader.id, self._now)
        title = plain_title(title, is_text=True)
        page = _read(link, has_title=bool(title))
        if page.url != link and (known := self._known(page.url)):
            return known
        if not (title or page.title):
            raise InvalidInputError("The page has no title. Give it one.")
        free_id, _ = store.articles.first_kept(_ids(page.url))
        article = Article(
            id=free_id or _ids(page.url)[0],
            title=title or page.title,
            category=category,
            first_seen=self._now,
            url=page.url,
            source=host_name(page.url),
            summary=page.summary,
            author=page.author,
            image=page.image,
            is_news=not reader.on_probation,  # a stranger must not reach the site's webhooks
            is_from_stranger=reader.on_probation,
        )
        store.table.write(Entry.of(Work.MARK, [reader.id, article.id], self._now).put())
        if store.articles.add([(article, page.body)]):
            return Submitted(article, is_new=True)
        if known := self._known(page.url):  # another request, or a feed, was quicker
            return known
        raise ConflictError("The article at this link has been deleted, and cannot come back.")

    def _category(self, reader: Reader, typed: str) -> str:
        name = clean_name(typed or DEFAULT_CATEGORY, "category")
        name = present_name(self._store, self._lists, name)
        known = {DEFAULT_CATEGORY: DEFAULT_CATEGORY, **self._lists.current().categories}
        if reader.on_probation and category_key(name) not in known:
            raise InvalidInputError("A new reader must choose one of the site's categories.")
        return known.get(category_key(name), name)


def _link(typed: str) -> str:
    """As a feed's entry would have it, so that the two are one article."""
    address = feed_address(typed)  # it refuses what is not a web address, and says why
    link = article_link(typed, "") or article_link(address, "")
    if link is None:
        raise InvalidInputError(f"An address may have {MAX_URL_LENGTH:,} characters.")
    return link


def _at(link: str, articles: Iterable[Article]) -> list[str]:
    """The ids of the articles at this link or, failing any, of the only one on its page.

    Feeds add fragments to track their readers, and so does a browser that has jumped to comments.
    """
    page, _, fragment = page_key(link).partition("#")
    keys = ((card.id, page_key(card.url).partition("#")) for card in articles if card.url)
    fragments = {id_: its_fragment for id_, (its_page, _, its_fragment) in keys if its_page == page}
    if exact := [id_ for id_ in fragments if fragments[id_] == fragment]:
        return exact
    # Two different fragments name two entries of a changelog, and "#/" or "#!" a page of an app.
    named = [name for name in (fragment, *fragments.values()) if name]
    is_same_page = len(fragments) == len(named) == 1 and not named[0].startswith(("/", "!"))
    return list(fragments) if is_same_page else []


def _ids(link: str) -> list[str]:
    """The id that a feed would give it, and one for after retention has deleted that article."""
    return [stable_id(page_key(link)), stable_id(page_key(link), "submitted")]


def _read(link: str, *, has_title: bool) -> LinkedPage:
    """With a title, a link is worth having even if its page is a PDF or behind a paywall."""
    if is_private_by_name(link):
        raise InvalidInputError(_ONLY_PUBLIC)
    try:
        return read_link(link)
    except PrivateAddressError:
        raise InvalidInputError(_ONLY_PUBLIC) from None
    except FeedError as error:
        if has_title:
            return LinkedPage(link)
        raise InvalidInputError(
            f"The page could not be read. {error} Check the link, or give it a title."
        ) from None
