"""Saved queries: the two-stage filter's retrieval agent."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from urllib.parse import quote

from msgspec.structs import replace

from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.records import MAX_SUMMARY_LENGTH, Article, stable_id
from shared.core.settings import Settings
from shared.core.times import HOUR
from shared.models.reader.choices import Choices, SavedQuery, chosen_terms
from shared.models.recommend.reordering import by_interest
from shared.services.personal.preferences import reader_profile_of
from shared.storage.readers.findings import Collected, Finding
from shared.storage.store import Store
from shared.text.words import words

MAX_QUERIES = 20
MAX_QUERY_LENGTH = 200

# With the longest addresses and titles, so many still fit in one item.
_KEPT_FINDINGS = 80
# So that no reader can make us ask the search engine often.
_ASKED_EVERY = HOUR
# A reader may be waiting.
_SECONDS = 8


def save_query(store: Store, reader: str, text: str, now: int) -> SavedQuery:
    """Safe to retry: the same words are the same query."""
    text = " ".join(text.split())
    if not words(text):
        raise InvalidInputError("A query needs a word.")
    query = SavedQuery(stable_id(reader, text.casefold()), text, now)

    def added(queries: Sequence[SavedQuery]) -> Sequence[SavedQuery]:
        if any(one.id == query.id for one in queries):
            return queries
        if len(queries) >= MAX_QUERIES:
            raise InvalidInputError(f"A reader can save {MAX_QUERIES} queries. Delete one first.")
        return [*queries, query]

    choices = _change(store, reader, added)
    store.findings.start(reader, query.id)
    return find_query(choices, query.id)


def delete_query(store: Store, reader: str, query_id: str) -> None:
    """Safe to retry."""
    if any(one.id == query_id for one in store.choices.get(reader).queries):
        store.findings.delete(reader, query_id)
        _change(store, reader, lambda queries: [one for one in queries if one.id != query_id])


def find_query(choices: Choices, query_id: str) -> SavedQuery:
    for query in choices.queries:
        if query.id == query_id:
            return query
    raise NotFoundError("You have no saved query with this id.")


def collect(
    store: Store, search_url: str | None, reader: str, query: SavedQuery, now: int
) -> Collected:
    """What the search engine has found so far, asking it again if that is due."""
    before = store.findings.get(reader, query.id)
    if search_url is None or now < before.asked_at + _ASKED_EVERY:
        return before
    # Imported here, as are the parsers: most sites have no search engine.
    from shared.net.errors import FeedError

    try:
        answer = {one.url: one for one in islice(_ask(search_url, query.text, now), _KEPT_FINDINGS)}
    except FeedError as error:
        after = replace(before, asked_at=now, failure=str(error))
    else:
        known = {finding.url for finding in before.findings}
        new = [finding for url, finding in answer.items() if url not in known]
        after = Collected([*new, *before.findings][:_KEPT_FINDINGS], now)
    store.findings.replace(reader, query.id, before, after)
    return after


def found_elsewhere(
    store: Store, settings: Settings, reader: str, query: SavedQuery, now: int
) -> Collected:
    """As the reader is shown it: without what they have muted, and by their interests."""
    collected = collect(store, settings.search_url, reader, query, now)
    mutes = store.mutes.get(reader)
    kept = [one for one in collected.findings if not mutes.cover(_as_article(one))]
    order = by_interest(
        reader_profile_of(store, reader), [(one.title, one.summary) for one in kept]
    )
    return replace(collected, findings=[kept[at] for at in order])


def _as_article(finding: Finding) -> Article:
    from shared.net.links import host_name

    source = host_name(finding.url)
    return Article("", finding.title, "", finding.found_at, source=source, summary=finding.summary)


def _ask(search_url: str, text: str, now: int) -> Iterator[Finding]:
    from shared.feeds.content import read_body, shortened
    from shared.feeds.parsing import parse_feed
    from shared.net.fetching import fetch
    from shared.text.dates import parse_date

    address = search_url.replace("{query}", quote(text, safe=""))
    # Only the host that the administrator wrote is trusted, wherever the words stand.
    download = fetch(address, given=search_url.replace("{query}", ""), seconds=_SECONDS).download
    assert download is not None
    with download.file as file:
        document = parse_feed(file.read(), download.url, download.content_type)
    for entry in document.entries:
        if entry.link and entry.title:
            text = read_body(entry.teaser or entry.content, entry.base).text
            summary = shortened(text, MAX_SUMMARY_LENGTH)
            yield Finding(entry.link, entry.title, summary, now, parse_date(entry.date, now))


def _change(
    store: Store, reader: str, changed: Callable[[Sequence[SavedQuery]], Sequence[SavedQuery]]
) -> Choices:
    def with_queries(choices: Choices) -> Choices:
        queries = changed(choices.queries)
        terms = chosen_terms([query.text for query in queries])
        return replace(choices, queries=queries, query_terms=terms)

    return store.choices.change(reader, with_queries)
