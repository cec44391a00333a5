"""Story grouping's speed, and samples to label: `python -m benchmarks.stories FILE [--sample N]`.

The file is one that `newsvane articles import` takes, with dates and sources.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from msgspec.structs import replace

from benchmarks.feeds import ARTICLES_A_DAY
from newsvane.importing.articles import read_articles
from newsvane.terminal import inert
from shared.core.records import MAX_SUMMARY_LENGTH, MAX_TEXT_LENGTH, Article
from shared.core.times import DAY, system_clock
from shared.models.features.context import Context
from shared.models.features.features import Features, read_features
from shared.models.popularity.interface import Draft
from shared.models.stories.stories import Stories

TEXT_LENGTHS = {"full texts": MAX_TEXT_LENGTH, "teasers": MAX_SUMMARY_LENGTH, "titles": 0}
# Articles per tick: five minutes' worth at ARTICLES_A_DAY.
TICK = 17
TICKS = 100


def features_of(texts: Sequence[tuple[Article, str]], length: int) -> list[Features]:
    drafts = [Draft(row.title, row.category, row.listed_at, text[:length]) for row, text in texts]
    return [read_features(stored) for stored in Context().observe(drafts)]


def time_grouping(articles: Sequence[Article], features: Sequence[Features]) -> str:
    """Times the file as one backlog, then in ticks that each load and save, at ARTICLES_A_DAY."""
    busy = [
        replace(article, published=number * DAY // ARTICLES_A_DAY)
        for number, article in enumerate([*articles, *articles[: TICK * TICKS]])
    ]
    stories, started = Stories(), time.process_time()
    stories.group(busy[: len(articles)], features)
    saved, between = stories.to_bytes(), time.process_time()
    starts = range(0, len(busy) - len(articles), TICK)
    for start in starts:
        stories = Stories.from_bytes(saved)
        arrived = busy[len(articles) + start :][:TICK]
        stories.group(arrived, features[start : start + len(arrived)])
        saved = stories.to_bytes()
    return (
        f"{(between - started) / len(articles) * 1000:.3f} ms an article in a backlog, "
        f"{(time.process_time() - between) / len(starts) * 1000:.1f} ms a tick of {TICK}, "
        f"{len(saved) / 1e6:.1f} MB saved"
    )


def grouped_pairs(
    articles: Sequence[Article], features: Sequence[Features]
) -> list[tuple[Article, Article]]:
    members = defaultdict(list)
    for article, story in zip(articles, Stories().group(articles, features), strict=True):
        members[story].append(article)
    return [pair for story in members.values() for pair in combinations(story, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="grouped pairs to print")
    parser.add_argument("--since", type=int, default=0, help="sample from this article on")
    options = parser.parse_args()
    with read_articles(options.file, system_clock()) as rows:
        texts = sorted(((row, body.text) for row, body in rows), key=lambda pair: pair[0].listed_at)
    articles = [article for article, _ in texts]
    eligible = {article.id for article in articles[options.since :]}

    for kind, length in TEXT_LENGTHS.items():
        features = features_of(texts, length)
        pairs = [pair for pair in grouped_pairs(articles, features) if pair[0].id in eligible]
        print(f"{kind}: {len(pairs):,} pairs grouped; {time_grouping(articles, features)}")
        sample = random.Random(kind).sample(pairs, min(options.sample, len(pairs)))
        for number, (first, second) in enumerate(sample, start=1):
            print(inert(f"{number}. {first.title} | {second.title}"))


if __name__ == "__main__":
    main()
