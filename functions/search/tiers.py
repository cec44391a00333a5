"""The tiered merge policy, which trades DynamoDB write cost against segments read per query."""

from collections.abc import Sequence
from itertools import accumulate, count, groupby

from functions.search.manifest import Digest, Manifest, Segment

# Segments per merge. At 5,000 articles a day, each is written three times: in segments of about 17
# and 544 articles, and in a full one.
FAN_IN = 32
# A merge takes no more segments once it reaches either limit. This bounds its memory and time, and
# keeps row numbers within 16 bits.
FULL_WORDS = 8_000_000
FULL_ARTICLES = 16_384
# A segment with this share of a limit is full, and never merged again: topping it up would write
# it all once more.
_NEARLY = 3 / 4
# With more full segments than this, all get digests. With fewer, reading the segments is cheap.
FULL_WITHOUT_DIGESTS = 5
# Digests per merge, and how often each is merged. The largest has 16 segments, in about 60 MB.
DIGEST_FAN_IN = 4
DIGEST_MERGES = 2


def next_merge(segments: Sequence[Segment], first: int) -> slice | None:
    """The next segments to merge, from `first` on. They are adjacent, as later rows must win."""
    start = first
    # A small segment takes the tier of a larger one after it, or it would never be merged.
    tiers = list(accumulate(map(_tier, reversed(segments[first:])), _inherited))[::-1]
    for tier, group in groupby(tiers):
        end = start + len(list(group))
        if tier is not None:
            for stop in range(start + 2, end + 1):
                if stop - start == FAN_IN or _fullness(segments[start:stop]) >= 1:
                    return slice(start, stop)
        start = end
    return None


def is_full(segment: Segment) -> bool:
    return _fullness([segment]) >= _NEARLY


def needs_digest(manifest: Manifest) -> bool:
    """Whether the next segment is due one: it is full, or comes before one that is."""
    if manifest.rebuild_from:
        return False
    full = [at for at, segment in enumerate(manifest.segments) if is_full(segment)]
    return len(full) > FULL_WITHOUT_DIGESTS and full[-1] >= manifest.archive.segments


def digests_to_merge(digests: Sequence[Digest]) -> int:
    """How many of the last digests to merge, if any."""
    levels = [digest.level for digest in digests[-DIGEST_FAN_IN:]]
    is_due = len(levels) == DIGEST_FAN_IN and levels[0] == levels[-1] < DIGEST_MERGES
    return DIGEST_FAN_IN if is_due else 0


def _tier(segment: Segment) -> int | None:
    if is_full(segment):
        return None
    return next(tier for tier in count() if segment.articles < FAN_IN ** (tier + 1))


def _inherited(later: int | None, own: int | None) -> int | None:
    return own if own is None or later is None else max(own, later)


def _fullness(segments: Sequence[Segment]) -> float:
    return max(
        sum(segment.words for segment in segments) / FULL_WORDS,
        sum(segment.articles for segment in segments) / FULL_ARTICLES,
    )
