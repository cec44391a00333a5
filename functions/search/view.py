"""The whole index as one table of numbered rows, and where a term occurs in it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from functions.search.catalogue import Catalogue
from functions.search.formulas import Scores
from functions.search.manifest import Archive, Manifest
from shared.core.ragged import Integers, Mask, bounds_of, ranges

# Bits for the position in a location: twice the 16 needed, so no match spans two articles.
POSITION_BITS = 32

EMPTY: Integers = np.zeros(0, np.uint16)


class Occurrences(NamedTuple):
    """The current articles that have a word, a phrase or a tag, in order of row."""

    rows: Integers
    counts: Integers
    in_title: Integers
    starts: Integers = EMPTY  # each article's offset into `gaps`
    gaps: Integers = EMPTY  # word positions, delta-encoded within each article

    def only(self, chosen: Mask | Integers) -> "Occurrences":
        return Occurrences._make([*(column[chosen] for column in self[:-1]), self.gaps])

    def locations(self, rows: Integers) -> Integers:
        """Each occurrence in the sorted `rows`, as row << POSITION_BITS | position, ascending."""
        if not len(self.rows):
            return self.rows
        at = self.rows.searchsorted(rows)
        at = at[self.rows.take(at, mode="clip") == rows]
        counts = self.counts[at]
        sums = bounds_of(self.gaps.take(ranges(self.starts[at], counts)))
        origins = (self.rows[at] << POSITION_BITS) - sums[bounds_of(counts)[:-1]]
        locations: Integers = sums[1:] + origins.repeat(counts)
        return locations


class Digested(NamedTuple):
    """A term's current rows in the digests, in no order."""

    rows: Integers
    impacts: Integers


class View:
    """The articles of one manifest, as they were at its own generation or an earlier one.

    The archive's rows come first. The catalogue has only those of the segments that follow.
    """

    def __init__(
        self,
        manifest: Manifest,
        archive: Archive,
        generation: int,
        catalogue: Catalogue,
        retired: Integers,
    ) -> None:
        self.manifest, self.archive, self.generation = manifest, archive, generation
        self.catalogue, self.retired = catalogue, retired
        self.segments = manifest.segments[archive.segments :]
        self.first_rows = archive.rows + bounds_of([part.articles for part in self.segments])[:-1]
        recent = catalogue.latest(generation) & catalogue.present
        self.current = np.concatenate([np.ones(archive.rows, bool), recent])
        self.current[retired] = False
        self.size = int(np.count_nonzero(self.current))
        mean = (archive.words + catalogue.words[recent].sum()) / max(self.size, 1)
        self._relative_lengths: Scores = np.maximum(catalogue.words, 1) / max(mean, 1)

    def at(self, generation: int) -> "View":
        if generation == self.generation:
            return self
        return View(self.manifest, self.archive, generation, self.catalogue, self.retired)

    def relative_lengths(self, rows: Integers) -> Scores:
        """The lengths of these rows, which follow the archive's, as multiples of the mean."""
        return self._relative_lengths.take(rows - self.archive.rows)

    @cached_property
    def recency(self) -> Integers:
        """For breaking ties: each row's time, or 0 in the archive, whose times are seldom read."""
        return np.concatenate([np.zeros(self.archive.rows, np.int64), self.catalogue.listed_at])

    @cached_property
    def languages(self) -> tuple[list[str], Integers]:
        """The sorted language names, and each catalogue row's as an index into that list."""
        names = sorted(self.manifest.languages)
        return names, np.array(names, "S").searchsorted(self.catalogue.languages).astype(np.uint8)


class Found(NamedTuple):
    """What the index knows of one query's words and tags."""

    view: View
    recent: dict[str, Occurrences]
    digested: dict[str, Digested]  # empty unless the view has an archive
    times: Integers  # of each row
