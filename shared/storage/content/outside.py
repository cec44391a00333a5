"""How popular articles were where they came from, as their feeds tell it."""

from collections.abc import Iterable, Mapping

from shared.core.batches import batched
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Put, Table
from shared.storage.content.articles import article_key
from shared.storage.jobs.pending import Entry, Work

_PERCENTILE = Codec(float, version=1)
# Keeps a pending entry to a few write units.
_IDS_PER_ENTRY = 200


class OutsidePopularity:
    def __init__(self, table: Table) -> None:
        self._table = table

    def of(self, ids: Iterable[str]) -> dict[str, float]:
        """Percentiles from 0 to 1 among the same feed's articles. Most articles have none."""
        keys = {one: article_key(one, "outside") for one in ids}
        items = self._table.get_many(keys.values())
        return {one: _PERCENTILE.from_item(items[key]) for one, key in keys.items() if key in items}

    def note(self, percentiles: Mapping[str, float], now: int) -> None:
        """Stores them, and then has adapt look at their articles. It can be repeated."""
        for ids in batched(percentiles, _IDS_PER_ENTRY):
            self._table.write_many(
                [
                    Put(article_key(one, "outside"), _PERCENTILE.to_item(percentiles[one]))
                    for one in ids
                ]
            )
            self._table.write(Entry.of(Work.LEARN, ids, now).added())
