"""Turns a feed's entries into stored articles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from functions.aggregate.conversion import EntryConverter
from functions.aggregate.new_articles import BATCH
from shared.core.batches import batched
from shared.core.records import Article, Body
from shared.feeds.entries import Document
from shared.feeds.full_text import is_teaser, with_page
from shared.feeds.identity import MAX_FINGERPRINTS, Identified, identify
from shared.feeds.parsing import PARSER_VERSION
from shared.net.links import page_key
from shared.runtime.jobs import ARTICLES_ADDED, Counts, Run
from shared.storage.content.feeds import Feed

# A poll fetches pages for at most this many entries, the newest. The rest keep their teasers.
MAX_PAGES = 100


class Intake(NamedTuple):
    counts: Counts
    revision: int  # of the feed's seen entries; saving it in the poll state confirms the poll
    had_news: bool
    is_whole: bool  # False if time ran out
    complete: list[tuple[Article, Body]]  # to be stored together with other feeds' articles
    teasers: list[tuple[Article, Body]]  # to be stored once their pages have been fetched
    popularity: dict[str, float]  # to be stored after the articles


def take_in(run: Run, feed: Feed, document: Document) -> Intake:
    """Saves the entries' ids before their articles, so a retry after a crash uses the same ids.

    If the last poll never confirmed its revision, every entry is checked against the store.
    """
    memories, converter = run.store.seen_entries, EntryConverter(feed, document, run.clock())
    memory = memories.recall(feed.id)
    identified, fingerprints = identify(
        feed.id, document, memory.fingerprints, run.store.articles.get_many
    )
    was_interrupted = memory.revision != feed.state.revision
    is_reread = was_interrupted or feed.state.parser_version < PARSER_VERSION

    remembered = identified[:MAX_FINGERPRINTS]
    ratings = converter.ratings(remembered)
    if memory.fingerprints and not was_interrupted:  # a routine poll saves only final ratings
        rated = {fp.id for fp in fingerprints if fp.is_rated}
        ratings = {id_: new for id_, new in ratings.items() if new.is_final and id_ not in rated}
    final = {article_id for article_id, rating in ratings.items() if rating.is_final}
    fingerprints = [replace(fp, is_rated=True) if fp.id in final else fp for fp in fingerprints]
    revision = memories.remember(feed.id, memory, fingerprints)

    new = [item for item in identified if item.is_new or was_interrupted]
    has_page: set[str] = set()
    if _takes_pages(run, feed) and new:
        newest = {item.id for item in new[:MAX_PAGES]}
        has_page = _with_own_page(identified, document.home) & newest
    counts, is_whole = Counts(), True
    complete: list[tuple[Article, Body]] = []
    teasers: list[tuple[Article, Body]] = []
    # Feeds put the newest first, and score takes articles in the order given.
    for batch in batched(reversed(new), BATCH):
        # A long feed's batches are stored as they are made. Only its last one waits.
        counts[ARTICLES_ADDED] += run.store.articles.add(complete)
        complete = []
        if counts[ARTICLES_ADDED] and run.out_of_time:
            is_whole = False
            break
        if was_interrupted or has_page or len(identified) > MAX_FINGERPRINTS:
            stored = run.store.articles.get_many(item.id for item in batch)
            for known in stored.values():
                run.store.articles.add_feed(known, feed.id, run.clock())
            batch = [item for item in batch if item.id not in stored]
        for article, body in map(converter.article, batch):
            needs_page = article.id in has_page and is_teaser(body.text)
            (teasers if needs_page else complete).append((article, body))
    if was_interrupted:
        # That poll may have left a body with older words, which only an edit replaces.
        counts[ARTICLES_ADDED] += run.store.articles.add(complete)
        complete = []

    edited = (e for e in identified if e.is_edited or (is_reread and not e.is_new))
    revisions = map(converter.article, edited)
    counts["articles edited"] = _revise(run, feed, revisions) if is_whole else 0
    # Entries past MAX_FINGERPRINTS are not remembered, so they always look new.
    had_news = bool(counts[ARTICLES_ADDED] or complete) or any(e.is_new for e in remembered)
    popularity = {article_id: rating.percentile for article_id, rating in ratings.items()}
    return Intake(counts, revision, had_news, is_whole, complete, teasers, popularity)


def _takes_pages(run: Run, feed: Feed) -> bool:
    return run.settings.full_text and feed.subscription.full_text


def _with_own_page(identified: Sequence[Identified], home: str | None) -> set[str]:
    """Ids of the entries whose page is theirs alone, unlike a changelog that many link to."""
    pages = [(item.id, _page(item.entry.target or item.entry.link)) for item in identified]
    uses = Counter([_page(home), *(page for _, page in pages)])
    return {id_ for id_, page in pages if page and uses[page] == 1}


def _page(link: str | None) -> str:
    return page_key(link).partition("#")[0] if link else ""


def _revise(run: Run, feed: Feed, revisions: Iterable[tuple[Article, Body]]) -> int:
    """Saves edits. Only the latest poll of the feed that added an article may edit it."""
    articles, edits = run.store.articles, 0
    for batch in batched(revisions, BATCH):
        ids = [article.id for article, _ in batch]
        stored_articles, bodies = articles.get_many(ids), articles.bodies(ids)
        for article, body in batch:
            stored, stored_body = stored_articles.get(article.id), bodies.get(article.id, Body())
            if stored is None:
                continue
            if stored.feed != article.feed:
                articles.add_feed(stored, feed.id, run.clock())  # 0.1.0 did not record it
                continue
            may_be_page = _takes_pages(run, feed) or not is_teaser(stored_body.text)
            if may_be_page and is_teaser(body.text) and len(stored_body.text) > len(body.text):
                was_teaser = body.text and stored_body.text.split() == stored.summary.split()
                body = body if was_teaser else with_page(body, stored_body)
            summary = article.summary or stored.summary
            revised = replace(
                stored,
                title=article.title,
                url=article.url,
                source=article.source if article.url != stored.url else stored.source,
                summary=summary,
                author=article.author or stored.author,
                image=article.image or stored.image,
                enclosures=article.enclosures or stored.enclosures,
                comments_url=article.comments_url or stored.comments_url,
            )
            if revised != stored or body != stored_body:
                articles.edit(revised, body, run.clock(), run.store.feeds.claim_check_write(feed))
                edits += 1
    return edits
