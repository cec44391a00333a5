"""A reader's saved queries, and the results that an outside search engine finds for them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from urllib.parse import quote

from msgspec.structs import replace

from shared.core.errors import FeedError, InvalidInputError, NotFoundError
from shared.core.records import MAX_SUMMARY_LENGTH, Article, stable_id
from shared.core.settings import Settings
from shared.core.times import HOUR
from shared.models.reader.choices import Choices, SavedQuery
from shared.models.recommend.reordering import by_interest
from shared.net.links import host_name
from shared.services.personal.preferences import reader_profile_of
from shared.storage.readers.findings import Collected, Finding
from shared.storage.store import Store
from shared.text.dates import parse_date
from shared.text.words import words

MAX_QUERIES = 20
MAX_QUERY_LENGTH = 200

# Results kept per query: they fit in one table item, even with the longest URLs and titles.
_MAX_FINDINGS = 80
# Minimum time between runs of one query, so that no reader can make us flood the search engine.
_MIN_INTERVAL = HOUR
# Seconds allowed for the search engine's answer. Short, because a reader may be waiting.
_TIMEOUT = 8


def save_query(store: Store, reader: str, text: str, now: int) -> SavedQuery:
    """Saves a query. Idempotent: its id comes from its text, ignoring case and extra spaces."""
    text = " ".join(text.split())
    if not words(text):
        raise InvalidInputError("A query needs a word.")
    query = SavedQuery(stable_id(reader, text.casefold()), text, now)

    def added(queries: Sequence[SavedQuery]) -> Sequence[SavedQuery]:
        if any(saved.id == query.id for saved in queries):
            return queries
        if len(queries) >= MAX_QUERIES:
            raise InvalidInputError(f"A reader can save {MAX_QUERIES} queries. Delete one first.")
        return [*queries, query]

    choices = _change(store, reader, added)
    store.findings.start(reader, query.id)
    return find_query(choices, query.id)


def delete_query(store: Store, reader: str, query_id: str) -> None:
    """Deletes a saved query and its results. Safe to retry."""
    if any(saved.id == query_id for saved in store.choices.get(reader).queries):
        store.findings.delete(reader, query_id)
        _change(store, reader, lambda queries: [kept for kept in queries if kept.id != query_id])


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
    if search_url is None or now < before.asked_at + _MIN_INTERVAL:
        return before
    try:
        answer = {
            hit.url: hit for hit in islice(_search(search_url, query.text, now), _MAX_FINDINGS)
        }
    except FeedError as error:
        after = replace(before, asked_at=now, failure=str(error))
    else:
        known = {finding.url for finding in before.findings}
        new = [finding for url, finding in answer.items() if url not in known]
        after = Collected([*new, *before.findings][:_MAX_FINDINGS], now)
    store.findings.replace(reader, query.id, before, after)
    return after


def found_elsewhere(
    store: Store, settings: Settings, reader: str, query: SavedQuery, now: int
) -> Collected:
    """The search engine's results without the muted ones, ordered by the reader's interests."""
    collected = collect(store, settings.search_url, reader, query, now)
    mutes = store.mutes.get(reader)
    kept = [finding for finding in collected.findings if not mutes.matches(_as_article(finding))]
    texts = [(finding.title, finding.summary) for finding in kept]
    order = by_interest(reader_profile_of(store, reader), texts)
    return replace(collected, findings=[kept[at] for at in order])


def _as_article(finding: Finding) -> Article:
    source = host_name(finding.url)
    return Article("", finding.title, "", finding.found_at, source=source, summary=finding.summary)


def _search(search_url: str, text: str, now: int) -> Iterator[Finding]:
    # Imported late, to keep the parsers out of the API's start: most sites have no search engine.
    from shared.feeds.content import read_body, shortened
    from shared.feeds.parsing import parse_feed
    from shared.net.fetching import fetch

    address = search_url.replace("{query}", quote(text, safe=""))
    # Trust only the configured host, even if the template lets the query change the host.
    download = fetch(address, given=search_url.replace("{query}", ""), seconds=_TIMEOUT).download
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
    return store.choices.change(
        reader, lambda choices: replace(choices, queries=changed(choices.queries))
    )
