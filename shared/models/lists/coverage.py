"""What lists make of stories: each is shown once, with its other sources, and may be breaking."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from shared.core.records import Coverage, Listing
from shared.core.times import DAY, HOUR

# A story breaks when enough sources carry it within the first span, and stays so for the second.
_BREAKS_WITHIN = 3 * HOUR
_BREAKING_FOR = 12 * HOUR
_FEWEST_SOURCES = 3
_MOST_COVERAGE = 10


def folded(listings: Iterable[Listing]) -> list[Listing]:
    """The first article of each story."""
    firsts: dict[str, Listing] = {}
    for listing in listings:
        firsts.setdefault(listing.story, listing)
    return list(firsts.values())


def with_coverage(newest_first: Sequence[Listing]) -> list[Listing]:
    """Gives each article the earliest others of its story."""
    coverage = {
        story: [
            Coverage(one.article.id, one.article.title, one.article.source, one.article.url)
            for one in members[::-1][: _MOST_COVERAGE + 1]
        ]
        for story, members in _by_story(newest_first).items()
        if len(members) > 1
    }

    def covered(listing: Listing) -> Listing:
        others = [one for one in coverage[listing.story] if one.id != listing.article.id]
        return replace(listing, also=tuple(others[:_MOST_COVERAGE]))

    return [covered(one) if one.story in coverage else one for one in newest_first]


def with_breaking(newest_first: Sequence[Listing], now: int) -> tuple[list[Listing], int | None]:
    """Marks the stories that are breaking. Also says when the first of them will cease to be."""
    recent = [
        one
        for one in newest_first
        if one.article.listed_at > now - DAY or one.article.marked_breaking
    ]
    # Among hundreds of sources, any wire story is carried by three.
    needed = max(_FEWEST_SOURCES, round(math.sqrt(len({one.article.source for one in recent})) / 2))
    ends = {
        story: began + _BREAKING_FOR
        for story, members in _by_story(recent).items()
        if (began := _broke_at(members, needed)) > now - _BREAKING_FOR
    }
    marked = [
        one if one.breaking == (one.story in ends) else replace(one, breaking=not one.breaking)
        for one in newest_first
    ]
    return marked, min(ends.values(), default=None)


def _broke_at(newest_first: Sequence[Listing], needed: int) -> int:
    """When an administrator marked it, or else when enough sources first had it; or 0."""
    if marked := max(one.article.marked_breaking or 0 for one in newest_first):
        return marked
    times = sorted({one.article.source: one.article.listed_at for one in newest_first}.values())
    spans = zip(times, times[needed - 1 :], strict=False)
    return next((last for first, last in spans if last - first <= _BREAKS_WITHIN), 0)


def _by_story(listings: Iterable[Listing]) -> dict[str, list[Listing]]:
    stories = defaultdict(list)
    for listing in listings:
        stories[listing.story].append(listing)
    return stories
