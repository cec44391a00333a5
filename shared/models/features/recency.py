"""Recency and burst features: repeats, gaps between arrivals, and terms that are surging."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.core.ragged import Integers, Ragged
from shared.core.times import DAY, MINUTE
from shared.models.archive import Arrays
from shared.models.sparse import Floats, group_sums

# Keys are hashed into slots. A collision evicts a key, on average after some 5,000 articles.
_SLOT_BITS = 16
_LONG_AGO = 90 * DAY
_LAST_SECOND = 2**32 - 1
# In articles a day: a term must pass its usual rate by about this much to count as bursting.
_QUIET_RATE = 0.3
_NAMED_KEYS = 4


class RecencyFeatures(NamedTuple):
    """The circumstances of articles' arrivals, each scaled to vary by about 1 around 0."""

    title_repeated: NDArray[Any]
    title_repeated_today: NDArray[Any]
    link_repeated: NDArray[Any]
    link_repeated_today: NDArray[Any]
    source_gap: NDArray[Any]
    gap: NDArray[Any]
    staleness: NDArray[Any]
    freshest: NDArray[Any]
    strongest_burst: NDArray[Any]
    burst: NDArray[Any]
    coverage: NDArray[Any]
    idf: NDArray[Any]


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
        times: Sequence[int],
        names: Sequence[tuple[str, str, str]],
        terms: Ragged,
        shares: Floats,
        *,
        remember: bool,
    ) -> NDArray[np.float16]:
        """A row of RecencyFeatures for each article, which sees those before it.

        `names` are (title, link, source), `terms` are hashes, and `shares` is the fraction of
        articles with each term.
        """
        named = [
            [crc32(name.encode(errors="replace"), salt) for salt, name in enumerate(own, 1)]
            for own in names
        ]
        # An article's keys are its names, 0 for any article, and then its terms.
        starts = terms.bounds[:-1].repeat(_NAMED_KEYS)
        keys = np.insert(terms.values, starts, np.pad(named, [(0, 0), (0, 1)]).ravel())
        is_term = np.insert(np.ones(len(terms.values), np.bool_), starts, False)
        seconds = np.array([min(max(time, 0), _LAST_SECOND) for time in times])
        ages, rates = self._look_up(keys, seconds.repeat(_NAMED_KEYS + terms.sizes()), remember)

        title, link, source, any_article = ages[~is_term].reshape(-1, _NAMED_KEYS).T
        title[[not own[0] for own in names]] = link[[not own[1] for own in names]] = _LONG_AGO
        rows, counts = terms.row_numbers(), terms.sizes()
        traffic = rates[~is_term].reshape(-1, _NAMED_KEYS)[rows, -1]
        bursts = np.log((rates[is_term] + _QUIET_RATE) / (shares * traffic + _QUIET_RATE))
        staleness = np.log((ages[is_term] + 10 * MINUTE) / DAY) / 2

        def mean(values: Floats) -> Floats:
            return group_sums(rows, values, len(counts)) / np.maximum(counts, 1)

        def highest(values: Floats) -> Floats:
            found = np.where(counts > 0, -np.inf, 0)
            np.maximum.at(found, rows, values)
            return found

        features = RecencyFeatures(
            title_repeated=title < _LONG_AGO,
            title_repeated_today=title < DAY,
            link_repeated=link < _LONG_AGO,
            link_repeated_today=link < DAY,
            source_gap=np.log(source / MINUTE + 1) / 4 - 1,
            gap=np.log(any_article / MINUTE + 1) / 2 - 1,
            staleness=mean(staleness),
            freshest=0 - highest(-staleness) / 2,
            strongest_burst=highest(bursts),
            burst=2 * mean(bursts),
            coverage=mean(np.log1p(rates[is_term])),
            idf=-mean(np.log(shares)) / 2 - 3,
        )
        return np.column_stack(features).astype("<f2")

    def _look_up(self, keys: Integers, seconds: Integers, remember: bool) -> tuple[Floats, Floats]:
        """Each key's age in seconds, and its decayed count."""
        # Each step sees the ones before it, so this is plain Python on the arrays' memory.
        tags, times, rates = self._tags.data, self._times.data, self._rates.data
        found_ages, found_rates = [], []
        steps = np.array([*np.divmod(keys, 2**_SLOT_BITS), seconds]).tolist()
        for tag, slot, time in zip(*steps, strict=True):
            rate = rates[slot]
            since = time - times[slot] if rate > 0 and tags[slot] == tag else _LONG_AGO
            age = abs(since) if -_LONG_AGO < since < _LONG_AGO else _LONG_AGO
            rate *= math.exp(-age / DAY)
            found_ages.append(age)
            found_rates.append(rate)
            # A backdated article must not overwrite its key's entry if that is over a day newer.
            if remember and since >= -DAY:
                tags[slot], times[slot], rates[slot] = tag, time, rate + 1
        return np.array(found_ages, np.float64), np.array(found_rates)
