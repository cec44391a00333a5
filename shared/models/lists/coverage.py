"""Stories in lists: each is shown once, names its other sources, and may be marked breaking."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from shared.core.batches import grouped
from shared.core.records import Article, Coverage, Listing
from shared.core.times import DAY, HOUR

# A story is marked breaking for _BREAKING_FOR once enough sources carry it within _BREAKS_WITHIN.
_BREAKS_WITHIN = 3 * HOUR
_BREAKING_FOR = 12 * HOUR
_FEWEST_SOURCES = 3
_MOST_COVERAGE = 10


def folded(listings: Iterable[Listing]) -> list[Listing]:
    """Keeps only the first listing of each story."""
    firsts: dict[str, Listing] = {}
    for listing in listings:
        firsts.setdefault(listing.story, listing)
    return list(firsts.values())


def with_coverage(newest_first: Sequence[Listing]) -> list[Listing]:
    """Fills each listing's `also` with the earliest other articles of its story."""
    coverage = {
        story: [
            Coverage(
                article.id,
                article.title,
                article.source,
                article.url,
                article.summary,
                article.feeds,
            )
            for article in members[::-1][: _MOST_COVERAGE + 1]
        ]
        for story, members in grouped((item.story, item.article) for item in newest_first).items()
        if len(members) > 1
    }

    def covered(listing: Listing) -> Listing:
        others = [other for other in coverage[listing.story] if other.id != listing.article.id]
        return replace(listing, also=tuple(others[:_MOST_COVERAGE]))

    return [covered(listing) if listing.story in coverage else listing for listing in newest_first]


def with_breaking(newest_first: Sequence[Listing], now: int) -> tuple[list[Listing], int | None]:
    """Marks the stories that are breaking, and returns when the first such mark expires."""
    today = bisect(newest_first, False, key=lambda item: item.article.listed_at <= now - DAY)
    marked_earlier = [item for item in newest_first[today:] if item.article.marked_breaking]
    recent = [*newest_first[:today], *marked_earlier]
    # The threshold grows with the source count: among hundreds, even routine news reaches three.
    sources = {listing.article.source for listing in recent}
    needed = max(_FEWEST_SOURCES, round(math.sqrt(len(sources)) / 2))
    sizes = Counter([listing.story for listing in recent])
    may_break = {
        item.story for item in recent if sizes[item.story] >= needed or item.article.marked_breaking
    }
    stories = grouped((item.story, item.article) for item in recent if item.story in may_break)
    ends = {
        story: began + _BREAKING_FOR
        for story, members in stories.items()
        if (began := _broke_at(members, needed)) > now - _BREAKING_FOR
    }
    marked = [
        item if item.breaking == (item.story in ends) else replace(item, breaking=not item.breaking)
        for item in newest_first
    ]
    return marked, min(ends.values(), default=None)


def _broke_at(newest_first: Sequence[Article], needed: int) -> int:
    """When an administrator marked the story, or else when enough sources first had it; or 0."""
    if marked := max(article.marked_breaking or 0 for article in newest_first):
        return marked
    times = sorted({article.source: article.listed_at for article in newest_first}.values())
    spans = zip(times, times[needed - 1 :], strict=False)
    return next((last for first, last in spans if last - first <= _BREAKS_WITHIN), 0)
