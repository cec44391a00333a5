"""What six months of articles add to what was measured on a few days' worth."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from math import ceil, log
from statistics import median
from typing import NamedTuple

from benchmarks.cost.meter import Used
from functions.search import digests
from functions.search.documents import hashed
from functions.search.manifest import IndexStore, Segment
from functions.search.postings import block_of
from functions.search.ranking import MEANING_DEPTH
from functions.search.segments import catalogue_of, postings_of
from functions.search.tiers import DIGEST_FAN_IN, DIGEST_MERGES, is_full, next_merge
from shared.storage.backends.limits import item_size
from shared.storage.backends.usage import read_units
from shared.storage.content.packs import is_pack
from shared.storage.store import Store
from shared.text.terms import stem

DAYS = 183
# What DynamoDB adds to each item when it bills storage.
_ITEM_OVERHEAD = 100
_KEY_BYTES = 32  # of a block's item
# Assumed. With hourly polls and a new digest every two days, the workload has about one in 80.
_BACKDATED = 0.1
# Assumed seconds: for each article merged, each block that a query reads, and each article in the
# index when a query meets a new manifest.
_MERGE_CPU, _BLOCK_CPU, _VIEW_CPU = 2e-4, 2e-4, 6e-8


class Archive(NamedTuple):
    table_bytes: dict[str, float]
    pack_bytes: float
    segments: int
    daily: dict[str, Used]  # by function


def stored_bytes(store: Store) -> Counter[str]:
    sizes: Counter[str] = Counter()
    live = {segment.name for segment in IndexStore(store.table).manifest().segments}
    for key, item in store.table.scan():
        kind, _, rest = key.partition.partition("#")
        if kind == "article":
            kind = f"article {key.sort}"
            sizes["articles"] += key.sort == "card"
            sizes["articles learned"] += key.sort == "learned"
        elif kind == "reader" and key.sort.startswith(("log#", "vote#", "bookmark#")):
            kind = "readers' history"
        elif kind != "timeline" and not (kind == "segment" and rest.partition("#")[0] in live):
            kind = "the rest"
        sizes[kind] += item_size(key, item) + _ITEM_OVERHEAD
    sizes["packs"] = sum(
        len(store.blobs.get(name)) for name in filter(is_pack, store.blobs.names())
    )
    return sizes


def extrapolate(
    store: Store,
    articles_a_day: int,
    growth_a_day: Counter[str],
    batches: Sequence[int],
    sought: Mapping[str, float],
    views: float,
) -> Archive:
    sizes, archived = stored_bytes(store), articles_a_day * DAYS
    articles, learned = sizes.pop("articles"), sizes.pop("articles learned")
    table = {kind: size / articles * archived for kind, size in sizes.items()}
    table["article learned"] *= articles / learned
    table["readers' history"] = growth_a_day["readers' history"] * DAYS
    table["the rest"] = sizes["the rest"]
    # The first days' articles came in bulk, so only later polls show how many bodies get packed.
    for kind in ("article body", "packs"):
        table[kind] = growth_a_day[kind] / growth_a_day["articles"] * archived
    packs = table.pop("packs")

    index = IndexStore(store.table)
    blocks = {segment: _block_sizes(index, segment) for segment in index.manifest().segments}
    largest = max(blocks, key=lambda segment: segment.words)
    digest = _digest_sizes(index, largest)
    digested = sum(digest) / largest.articles * articles_a_day  # bytes a day
    table["search digests"] = digested * DAYS

    def units(articles: int) -> float:
        """To write or delete a segment, going by the stored one that is nearest in size."""
        like = min(blocks, key=lambda segment: abs(log(segment.articles / articles)))
        written = sum(ceil((size + _KEY_BYTES) / 1024) for size in blocks[like])
        return written * articles / like.articles

    whole = islice(cycle(batches), round(len(batches) * archived / sum(batches)))
    passing, full = _segments(whole, largest.words // largest.articles)
    # All but the full segments are read by a merge, and then deleted.
    once, twice = (
        sum(n * units(size) for size, n in kind.items()) / DAYS for kind in (full, passing)
    )
    merged = (sum((passing + full).elements()) / DAYS) - articles_a_day
    search = {"write units": once + 2 * twice, "read units": twice / 4, "cpu": merged * _MERGE_CPU}
    # A digest is written once, and at each merge read, deleted and written again.
    digest_units = sum(ceil((size + _KEY_BYTES) / 1024) for size in digest) * digested / sum(digest)
    search["write units"] += digest_units * (1 + 2 * DIGEST_MERGES)
    search["read units"] += (once + digest_units * DIGEST_MERGES) / 8
    segments, median_block = full.total(), ceil(median(digest))
    # The largest digests, and on average half of a merge's worth of each smaller size.
    in_largest = DIGEST_FAN_IN**DIGEST_MERGES
    parts = segments / in_largest + DIGEST_MERGES * (DIGEST_FAN_IN - 1) / 2
    # An article that is dated before the newest digested one is sought in every digest.
    backdated = articles_a_day * _BACKDATED
    search["read units"] += backdated * parts * read_units([median_block], consistent=False)
    growth = archived / largest.articles / parts  # of a word's postings in a mean digest
    # Each word that was sought takes its block from every digest. None counts as cached.
    a_digest = sum(
        times * read_units([ceil(_block_size(word, digest, growth))], consistent=False)
        for word, times in sought.items()
    )
    # At worst each word is a query of its own, whose best matches are all on different pages.
    pages = sum(sought.values()) * MEANING_DEPTH / 2
    api = {
        "read units": a_digest * parts + pages,
        "cpu": views * archived * _VIEW_CPU + sum(sought.values()) * parts * _BLOCK_CPU,
    }
    return Archive(table, packs, segments, {"search": Used(search), "api": Used(api)})


def _block_sizes(index: IndexStore, segment: Segment) -> list[int]:
    return [len(block) for block in index.read_blocks(segment, segment.block_numbers)]


def _digest_sizes(index: IndexStore, segment: Segment) -> list[int]:
    rows = catalogue_of(index, [segment])
    blocks = digests.digest(postings_of(index, segment), rows, rows.present, rows.words.mean())
    return [len(block) for block in blocks]


def _block_size(word: str, digest: Sequence[int], growth: float) -> float:
    """In a larger digest. What a block has beyond the usual size is taken to be the word's own."""
    term = int.from_bytes(hashed(stem(word, "english")), "little")
    usual = median(digest)
    return usual + max(digest[block_of(term, len(digest))] - usual, 0) * growth


def _segments(batches: Iterable[int], words: int) -> tuple[Counter[int], Counter[int]]:
    """By the real policy, how many passing and full segments are made, by their articles."""
    passing, full = Counter[int](), Counter[int]()
    segments: list[Segment] = []
    for size in batches:
        segments.append(Segment("", size, size * words, 0))
        passing[size] += 1
        while chosen := next_merge(segments, 0):
            size = sum(segment.articles for segment in segments[chosen])
            merged = Segment("", size, size * words, 0)
            segments[chosen] = [] if is_full(merged) else [merged]
            (full if is_full(merged) else passing)[size] += 1
    return passing, full
