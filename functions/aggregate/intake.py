"""Turns a feed's entries into stored articles."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.batches import batched
from shared.core.records import MAX_NAME_LENGTH, MAX_SUMMARY_LENGTH, Article, Body
from shared.feeds.content import read_body, shortened
from shared.feeds.entries import Document
from shared.feeds.full_text import is_teaser
from shared.feeds.identity import MAX_FINGERPRINTS, Identified, identify
from shared.feeds.popularity import Counted, Rating, rate
from shared.net.links import host_name, page_key
from shared.runtime.jobs import Counts, Run
from shared.storage.content.feeds import Feed
from shared.text.dates import FeedDates

# A poll fetches the pages of so many entries at most, the newest. The rest keep their teasers.
MAX_PAGES = 100
# For an entry that has no title: about as long as a headline.
_MADE_TITLE_LENGTH = 100
# One transaction's worth. It bounds the bodies that are held at once.
_BATCH = 99


class Intake(NamedTuple):
    counts: Counts
    revision: int  # the memory's, for the feed's state to confirm
    had_news: bool
    is_whole: bool  # False if time ran out
    teasers: list[tuple[Article, Body]]  # not stored yet, as their pages come first
    popularity: dict[str, float]  # to be stored after the articles


def take_in(run: Run, feed: Feed, document: Document, claim: Callable[[Feed], Feed]) -> Intake:
    """Ids are remembered before their articles are stored, so that no crash can lead to other ids.

    A revision that was never confirmed tells the next poll to check every entry.
    """
    memories, reader = run.store.feeds.memories, _Reader(feed, document, run.clock())
    memory = memories.recall(feed.id)
    identified, sightings = identify(feed.id, document, memory.sightings)
    was_interrupted = memory.revision != feed.state.revision
    if was_interrupted or any(one.is_new or one.is_edited for one in identified):
        feed = claim(feed)  # so that an earlier poll, still under way, cannot put old words back

    ratings = reader.ratings(identified[:MAX_FINGERPRINTS])
    if memory.sightings and not was_interrupted:  # only a backlog is rated before it is ripe
        rated = {one.id for one in sightings if one.is_rated}
        ratings = {k: one for k, one in ratings.items() if one.is_final and k not in rated}
    final = {article_id for article_id, rating in ratings.items() if rating.is_final}
    sightings = [replace(one, is_rated=True) if one.id in final else one for one in sightings]
    revision = memories.remember(feed.id, memory, sightings)

    new = [one for one in identified if one.is_new or was_interrupted]
    with_page: set[str] = set()
    if run.settings.full_text and new:
        with_page = _with_own_page(identified, document.home) & {one.id for one in new[:MAX_PAGES]}
    counts, is_whole = Counts(), True
    teasers: list[tuple[Article, Body]] = []
    # Feeds put the newest first, and score takes articles in the order given.
    for batch in batched(reversed(new), _BATCH):
        if counts["articles added"] and run.out_of_time:
            is_whole = False
            break
        if was_interrupted or with_page or len(identified) > MAX_FINGERPRINTS:
            stored = run.store.articles.get_many(one.id for one in batch)
            batch = [one for one in batch if one.id not in stored]
        whole: list[tuple[Article, Body]] = []
        for article, body in map(reader.article, batch):
            needs_page = article.id in with_page and is_teaser(body.text)
            (teasers if needs_page else whole).append((article, body))
        counts["articles added"] += run.store.articles.add(whole)

    edited = (one for one in identified if one.is_edited or (was_interrupted and not one.is_new))
    counts["articles edited"] = _revise(run, feed, map(reader.article, edited)) if is_whole else 0
    # Entries past the memory's length always look new.
    had_news = counts["articles added"] > 0 or any(
        one.is_new for one in identified[:MAX_FINGERPRINTS]
    )
    popularity = {article_id: rating.percentile for article_id, rating in ratings.items()}
    return Intake(counts, revision, had_news, is_whole, teasers, popularity)


class _Reader:
    """Reads the entries of one document."""

    def __init__(self, feed: Feed, document: Document, now: int) -> None:
        publisher = host_name(document.home) if document.home else document.title
        self._publisher = shortened(publisher, MAX_NAME_LENGTH)
        self._dates = FeedDates(now, document.country)
        self._feed = feed
        self._now = now

    def article(self, identified: Identified) -> tuple[Article, Body]:
        entry = identified.entry
        body = read_body(entry.content, entry.base)
        teaser = read_body(entry.teaser, entry.base).text if entry.teaser else ""
        body = body if body.text else replace(body, text=teaser)
        title = entry.title or shortened(
            body.text.partition("\n")[0] or entry.link or "Untitled", _MADE_TITLE_LENGTH
        )
        article = Article(
            id=identified.id,
            title=title,
            category=self._feed.subscription.category,
            first_seen=self._now,
            published=self._dates.parse(entry.date),
            url=entry.link,
            source=(host_name(entry.link) if entry.link else self._publisher) or None,
            summary=shortened(teaser or body.text, MAX_SUMMARY_LENGTH),
            feed=self._feed.id,
        )
        return article, body

    def ratings(self, identified: Sequence[Identified]) -> dict[str, Rating]:
        ids, counted = [], []
        for one in identified:
            if one.entry.popularity is not None:
                published = self._dates.parse(one.entry.date)
                age = None if published is None else self._now - published
                ids.append(one.id)
                counted.append(Counted(one.entry.popularity, age))
        return {ids[index]: rating for index, rating in rate(counted).items()}


def _with_own_page(identified: Sequence[Identified], home: str | None) -> set[str]:
    """A page that several entries link to, such as a changelog, is the text of none of them."""
    links = [home, *(one.entry.link for one in identified)]
    pages = Counter(_page(link) for link in links if link)
    return {one.id for one in identified if one.entry.link and pages[_page(one.entry.link)] == 1}


def _page(link: str) -> str:
    return page_key(link).partition("#")[0]


def _revise(run: Run, feed: Feed, revisions: Iterable[tuple[Article, Body]]) -> int:
    """Only the feed that brought an article may change its words, and only its latest poll."""
    articles, edits = run.store.articles, 0
    for batch in batched(revisions, _BATCH):
        ids = [article.id for article, _ in batch]
        cards, bodies = articles.get_many(ids), articles.bodies(ids)
        for article, body in batch:
            stored, stored_body = cards.get(article.id), bodies.get(article.id, Body())
            if stored is None or stored.feed != article.feed:
                continue
            may_be_page = run.settings.full_text or not is_teaser(stored_body.text)
            if may_be_page and is_teaser(body.text) and len(stored_body.text) > len(body.text):
                body = stored_body
            summary = article.summary or stored.summary
            revised = replace(stored, title=article.title, url=article.url, summary=summary)
            if revised != stored or body.text != stored_body.text:
                articles.edit(revised, body, run.clock(), run.store.feeds.still_claimed(feed))
                edits += 1
    return edits
