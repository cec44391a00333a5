"""Recency and burst features: repeats, gaps between arrivals, and terms that are surging."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from shared.core.times import DAY, MINUTE
from shared.models.archive import Arrays

# Keys are hashed into slots. A collision evicts a key, on average after some 5,000 articles.
_SLOT_BITS = 16
_LONG_AGO = 90 * DAY
_LAST_SECOND = 2**32 - 1
# In articles a day: a term must pass its usual rate by about this much to count as bursting.
_QUIET_RATE = 0.3


class RecencyFeatures(NamedTuple):
    """The circumstances of an article's arrival, each scaled to vary by about 1 around 0."""

    title_repeated: float
    title_repeated_today: float
    link_repeated: float
    link_repeated_today: float
    source_gap: float
    gap: float
    staleness: float
    freshest: float
    strongest_burst: float
    burst: float
    coverage: float
    idf: float


class RecencyTracker:
    """When each term, title, link and source last occurred, and its rate over about a day."""

    def __init__(self) -> None:
        self._tags = np.zeros(2**_SLOT_BITS, np.uint16)
        self._times = np.zeros(2**_SLOT_BITS, np.uint32)
        self._rates = np.zeros(2**_SLOT_BITS, np.float32)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        tracker = cls()
        tracker._tags, tracker._times = arrays["tags"], arrays["times"]
        tracker._rates = arrays["rates"]
        return tracker

    def to_arrays(self) -> Arrays:
        return {"tags": self._tags, "times": self._times, "rates": self._rates}

    def measure(
        self,
        time: int,
        names: tuple[str, str, str],
        terms: Sequence[int],
        shares: Sequence[float],
        *,
        remember: bool,
    ) -> RecencyFeatures:
        """`names` is (title, link, source); `shares` is the fraction of articles with each term."""
        keys = [crc32(name.encode(errors="replace"), salt) for salt, name in enumerate(names, 1)]
        ages, rates = self._look_up([*keys, 0, *terms], time, remember)
        title, link, source, any_article, *term_ages = ages
        title, link = (title if names[0] else _LONG_AGO), (link if names[1] else _LONG_AGO)
        traffic, *term_rates = rates[len(names) :]
        bursts = [
            math.log((rate + _QUIET_RATE) / (share * traffic + _QUIET_RATE))
            for rate, share in zip(term_rates, shares, strict=True)
        ]
        staleness = [math.log((age + 10 * MINUTE) / DAY) / 2 for age in term_ages]
        count = max(len(terms), 1)
        return RecencyFeatures(
            title_repeated=title < _LONG_AGO,
            title_repeated_today=title < DAY,
            link_repeated=link < _LONG_AGO,
            link_repeated_today=link < DAY,
            source_gap=math.log(source / MINUTE + 1) / 4 - 1,
            gap=math.log(any_article / MINUTE + 1) / 2 - 1,
            staleness=sum(staleness) / count,
            freshest=min(staleness, default=0) / 2,
            strongest_burst=max(bursts, default=0),
            burst=2 * sum(bursts) / count,
            coverage=sum(map(math.log1p, term_rates)) / count,
            idf=-sum(map(math.log, shares)) / count / 2 - 3,
        )

    def _look_up(self, keys: list[int], time: int, remember: bool) -> tuple[list[int], list[float]]:
        """Each key's age in seconds, and its decayed count."""
        # For a dozen keys, plain Python on the arrays' memory is faster than numpy.
        tags, times, rates = self._tags.data, self._times.data, self._rates.data
        time = min(max(time, 0), _LAST_SECOND)
        found_ages, found_rates = [], []
        for key in keys:
            tag, slot = divmod(key, 2**_SLOT_BITS)
            known = tags[slot] == tag and rates[slot] > 0
            age = min(abs(time - times[slot]), _LONG_AGO) if known else _LONG_AGO
            rate = rates[slot] * math.exp(-age / DAY)
            found_ages.append(age)
            found_rates.append(rate)
            # A backdated article must not overwrite its key's entry if that is over a day newer.
            if remember and not (known and time < times[slot] - DAY):
                tags[slot], times[slot], rates[slot] = tag, time, rate + 1
        return found_ages, found_rates
