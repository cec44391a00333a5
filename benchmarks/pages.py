"""Text F1 through the real job, and pages rejected: `python -m benchmarks.pages FOLDER`.

The folder holds NAME.html.gz files and ground-truth.json, {NAME: {"articleBody": TEXT}}, as in
scrapinghub/article-extraction-benchmark. Precision and recall are of four-word shingles.
"""

import gzip
import json
import re
import sys
import time
from collections import Counter
from io import BytesIO
from itertools import permutations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from functions.aggregate.intake import MAX_PAGES
from functions.aggregate.job import aggregate
from shared.core.batches import batched
from shared.core.settings import Settings
from shared.feeds.content import shortened
from shared.feeds.extraction import read_page
from shared.feeds.page_proof import agrees
from shared.net.fetching import Download
from shared.runtime.jobs import Run
from shared.storage.content.feeds import Subscription
from shared.storage.jobs.pending import Work, distinct_ids
from shared.storage.store import open_embedded
from tests.support.feed_server import FeedServer, rss


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(len(words) - 3, 1)))


def texts_of(pages: dict[str, bytes]) -> dict[str, str]:
    """What is stored when a feed on loopback carries only each page's name and link."""
    with FeedServer() as server, TemporaryDirectory() as scratch:
        store = open_embedded(Path(scratch))
        for number, names in enumerate(batched(pages, MAX_PAGES)):
            items = [{"title": key, "link": server.serve(f"/{key}", pages[key])} for key in names]
            store.feeds.add([Subscription(server.serve(f"/feed/{number}", rss(*items)))])
        aggregate(Run(store, Settings(data_dir=Path(scratch), full_text=True)))
        articles = store.articles.get_many(distinct_ids(list(store.pending.entries(Work.SCORE))))
        bodies = store.articles.bodies(articles)
        return {articles[article_id].title: body.text for article_id, body in bodies.items()}


def rejections(pages: dict[str, bytes], truths: dict[str, dict[str, str]]) -> dict[str, str]:
    """How often the proof refuses a page: for its own entry, and for each other page's."""
    read = {
        name: read_page(Download("https://example.org/", "", b"", BytesIO(content)))
        for name, content in pages.items()
    }
    titles = {name: next(filter(None, page.headings), "") for name, page in read.items()}
    openings = {name: shortened(truth["articleBody"], 300) for name, truth in truths.items()}
    others = list(permutations(read, 2))
    trials = {
        "its own title and opening": [agrees(read[n], titles[n], openings[n]) for n in read],
        "its own title alone": [agrees(read[n], titles[n], "") for n in read],
        "its own title and description": [
            agrees(read[n], titles[n], read[n].description) for n in read
        ],
        "another's title and opening": [agrees(read[n], titles[o], openings[o]) for n, o in others],
        "its title, another's opening": [
            agrees(read[n], titles[n], openings[o]) for n, o in others
        ],
        "another's title alone": [agrees(read[n], titles[o], "") for n, o in others],
    }
    return {
        entry: f"{passed.count(False):,} of {len(passed):,} ({1 - fmean(passed):.1%})"
        for entry, passed in trials.items()
    }


def main(folder: Path) -> None:
    truths = json.loads((folder / "ground-truth.json").read_text(encoding="utf-8"))
    pages = {name: gzip.decompress((folder / f"{name}.html.gz").read_bytes()) for name in truths}
    started = time.process_time()
    texts = texts_of(pages)
    milliseconds = 1000 * (time.process_time() - started) / len(pages)
    precisions, recalls = [], []
    for name, truth in truths.items():
        found, wanted = shingles(texts.get(name, "")), shingles(truth["articleBody"])
        precisions.append((found & wanted).total() / found.total())
        recalls.append((found & wanted).total() / wanted.total())
    precision, recall = fmean(precisions), fmean(recalls)
    print(
        f"{len(pages)} pages: F1 {2 * precision * recall / (precision + recall):.3f}, "
        f"precision {precision:.3f}, recall {recall:.3f}; {milliseconds:.0f} ms of CPU a page"
    )
    for entry, rejected in rejections(pages, truths).items():
        print(f"Rejected, given {entry}: {rejected}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
