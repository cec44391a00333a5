"""Finds the terms that say nothing of an article's event: dates, labels and a feed's stock text."""

import re
from itertools import filterfalse
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from shared.text.terms import terms
from shared.text.words import words

# Articles of one day share these, whatever their subject.
_DATES = " ".join(
    [
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "jan feb mar apr jun jul aug sep sept oct nov dec 1st 2nd 3rd 21st 22nd 23rd 31st",
        *(f"{day} {day:02} {day}th" for day in range(1, 32)),
        *map(str, range(2000, 2100)),
    ]
)
_DATE_WORDS = frozenset(words(_DATES))
# Labels and pieces of links that many feeds use, so that no one feed's habits would reveal them.
_LABELS = "breaking exclusive opinion watch video pdf comments http https www com"
IGNORED_TERMS = frozenset(terms(f"{_DATES} {_LABELS}", "english"))

# A few words that are set off at a title's start, as in "Show HN: " or "[Sponsored] ".
_PREFIX = re.compile(r"(.{1,30}?)(?:: | [|–—-] |[\]】\N{FULLWIDTH COLON}])")
_MAX_PREFIX_WORDS = 4
_SUFFIX = re.compile(r" [|–—-] ([^|–—]{1,40})$")
# A term is a feed's stock text if half of this many of its previous articles have it.
_LOOK_BACK = 8


def title_prefix(title: str) -> str:
    found = _PREFIX.match(title)
    return found[1] if found and len(found[1].split()) <= _MAX_PREFIX_WORDS else ""


def title_suffix(title: str) -> str:
    """What is set off at a title's end, which is often the site's name."""
    return found[1] if (found := _SUFFIX.search(title)) else ""


def phrase_hash(phrase: str, owner: str) -> int:
    """Hashes a phrase and who used it. Dates are left out, so a daily column hashes alike."""
    undated = filterfalse(_DATE_WORDS.__contains__, words(phrase) if phrase else ())
    return crc32(" ".join([owner, *undated]).encode(errors="replace"))


def stock_terms(
    hashes: NDArray[np.uint32], feeds: NDArray[np.uint32], first: int
) -> NDArray[np.bool_]:
    """For each term of the rows from `first` on: whether its feed keeps repeating it."""
    by_feed = np.argsort(feeds, kind="stable")
    places = np.argsort(by_feed)[first:, None] - np.arange(1, _LOOK_BACK + 1)
    previous = by_feed[np.maximum(places, 0)]
    same_feed = (places >= 0) & (feeds[previous] == feeds[first:, None])
    earlier = np.where(same_feed[:, :, None], hashes[previous], 0).reshape(len(previous), 1, -1)
    repeats = (hashes[first:, :, None] == earlier).sum(axis=2, dtype=np.uint16)
    stock: NDArray[np.bool_] = 2 * repeats >= np.maximum(same_feed.sum(axis=1, keepdims=True), 1)
    return stock
