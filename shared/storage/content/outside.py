"""How popular articles were on other sites, from the points or comments that feeds report."""

from collections.abc import Iterable, Mapping

from shared.core.batches import batched
from shared.storage.backends.codec import Codec
from shared.storage.backends.protocols import Put
from shared.storage.content.articles import article_key, article_parts
from shared.storage.holdings import Backup, Holding, Origin, Repository
from shared.storage.jobs.pending import Entry, Work

_PERCENTILE = Codec(float, version=1)
# Keeps a pending entry to a few write units.
_IDS_PER_ENTRY = 200


class OutsidePopularity(Repository):
    def holdings(self) -> list[Holding]:
        return [Holding("article/outside", Origin.PRECIOUS, Backup.WITH_ARTICLE)]

    def of(self, ids: Iterable[str]) -> dict[str, float]:
        """Percentiles from 0 to 1 among the same feed's articles. Most articles have none."""
        return article_parts(self._table, ids, "outside", _PERCENTILE)

    def save(self, percentiles: Mapping[str, float], now: int) -> None:
        """Stores the percentiles and queues their articles for adapt. Safe to repeat."""
        for ids in batched(percentiles, _IDS_PER_ENTRY):
            keys = {article_key(article, "outside"): percentiles[article] for article in ids}
            self._table.write_many([Put(key, _PERCENTILE.to_item(keys[key])) for key in keys])
            self._table.write(Entry.of(Work.LEARN, ids, now).put())
