"""What a cold three-word query reads: by the meter on a large index, and modelled at a million.

    python -m benchmarks.search_archive --keep FOLDER [--data FOLDER]

It indexes enough for a digest of the largest size, and leaves the recent segments half way to a
merge. A larger index differs only in having more such digests, and a longer manifest.
"""

import argparse
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from benchmarks.measuring import report
from benchmarks.search import START, publish, run_in
from benchmarks.texts import Text, grown, originals, queries
from functions.search.digests import term_in
from functions.search.documents import hashed
from functions.search.job import index
from functions.search.manifest import IndexStore, Segment
from functions.search.postings import block_of
from functions.search.query import search
from functions.search.ranking import MEANING_DEPTH
from functions.search.tiers import DIGEST_FAN_IN, DIGEST_MERGES, FAN_IN
from shared.core.times import MINUTE
from shared.services.lists import Lists
from shared.storage.store import open_embedded
from shared.text.terms import stems

MILLION = 1_000_000
# Articles in a poll, at 5,000 a day.
_POLL = 17
# Beyond the largest digest: one of each smaller size.
_FULL_SEGMENTS = sum(DIGEST_FAN_IN**level for level in range(DIGEST_MERGES + 1))
# For the longer manifest, and for best matches that no longer share pages: at most half of them.
_ALLOWANCE = 1 + MEANING_DEPTH / 4


def build(texts: list[Text], folder: Path) -> None:
    now = START
    run = run_in(folder, lambda: now)
    stored = IndexStore(run.store.table)
    indexed = sum(segment.articles for segment in stored.manifest().segments)
    numbered = islice(enumerate(grown(texts)), indexed, None)
    now += indexed * MINUTE  # later than any run that was interrupted

    def add(articles: int) -> None:
        nonlocal now
        now += MINUTE
        publish(run.store, [*islice(numbered, articles)], now)
        index(run)

    while stored.manifest().archive.segments < _FULL_SEGMENTS:
        add(_POLL * FAN_IN)  # the size that polls are first merged to
    merges = stored.manifest().segments[0].articles // (_POLL * FAN_IN)
    for articles in [_POLL * FAN_IN] * (merges // 2) + [_POLL] * (FAN_IN // 2):
        add(articles)


def metered(folder: Path, query: str) -> float:
    """All that a new process reads for the top 20, with their cards, votes and snippets."""
    store = open_embedded(folder)
    search(store, Lists(store), query)
    return store.table.usage.read_units


def in_digest(folder: Path, digest: Segment, query: str) -> float:
    table = open_embedded(folder).table
    stored = IndexStore(table)
    languages, before = stored.manifest().languages, table.usage.read_units
    terms = {
        term_in(int.from_bytes(hashed(term), "little"), language)
        for word in query.split()
        for language in languages
        for term in stems(word, [language])
    }
    stored.read_blocks(digest, {block_of(term, digest.blocks) for term in terms})
    return table.usage.read_units - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--keep", type=Path, required=True, help="the store, built if need be")
    given = parser.parse_args()
    texts, stored = originals(given.data), IndexStore(open_embedded(given.keep).table)
    if stored.manifest().archive.segments < _FULL_SEGMENTS:
        build(texts, given.keep)
    manifest = stored.manifest()
    articles, largest = sum(part.articles for part in manifest.segments), manifest.archive.parts[0]
    asked = [ours for ours, _ in queries(texts) if ours.count(" ") == 2 and '"' not in ours]
    now = [metered(given.keep, query) for query in asked]
    more = (MILLION - articles) / largest.articles
    later = [
        units + more * in_digest(given.keep, largest, query) + _ALLOWANCE
        for query, units in zip(asked, now, strict=True)
    ]
    rows = {f"{articles:,}, metered": now, f"{MILLION:,}, modelled": later}
    report(
        f"Read units of {len(asked)} cold three-word queries",
        ["Articles", "p50", "p90"],
        [(name, median(units), quantiles(units, n=10)[-1]) for name, units in rows.items()],
    )


if __name__ == "__main__":
    main()
