"""The articles and queries that benchmarks use: real ones from a folder, or generated."""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice
from pathlib import Path

from shared.core.batches import batched
from shared.text.stop_words import STOP_WORDS

Text = tuple[str, str]  # a title and its text

QUERIES = 600
# Heaps' law: English vocabularies grow about as the square root of the text.
_HEAPS_EXPONENT = 0.5
_PARAGRAPH_WORDS = 40

_WORD = re.compile(r"[A-Za-z]{2,}")


def originals(data: Path | None) -> list[Text]:
    """The folder holds articles/english.jsonl.gz, in the import format."""
    if data is None:
        return list(islice(generated(), 10_000))
    with gzip.open(data / "articles/english.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [(row["title"], row.get("text", "")) for row in map(json.loads, lines)]


def generated() -> Iterator[Text]:
    """Made-up words at Zipf's frequencies, a few of which recur in each article."""
    rng = random.Random(0)
    made_up = ("".join(rng.choices("bdgklmnprtaeiou", k=7)) for _ in range(100_000))
    vocabulary = [*sorted(STOP_WORDS["english"]), *made_up]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    while True:
        words = rng.choices(vocabulary, cum_weights=weights, k=rng.randint(300, 1200))
        words += rng.choices(words[:40], k=len(words) // 4)
        paragraphs = batched(rng.sample(words, len(words)), _PARAGRAPH_WORDS)
        yield " ".join(words[:9]), "\n\n".join(map(" ".join, paragraphs))


def grown(texts: Sequence[Text]) -> Iterator[Text]:
    """The texts, then copies of them that keep the statistics of a larger collection.

    A copy lacks a random tenth of its paragraphs, so it seldom ties with another. Common words
    keep their share of the articles. Each round respells enough of the words that one article
    alone has for the vocabulary to grow by Heaps' law.
    """
    yield from texts
    rng = random.Random(1)
    having = Counter(word for _, text in texts for word in _vocabulary(text))
    lone = [sorted(word for word in _vocabulary(text) if having[word] == 1) for _, text in texts]
    for copy in count(1):
        new_words = len(having) * ((copy + 1) ** _HEAPS_EXPONENT - copy**_HEAPS_EXPONENT)
        share, ending = new_words / sum(map(len, lone)), "".join(rng.choices("kqxz", k=4))
        for (title, text), own in zip(texts, lone, strict=True):
            text = "\n\n".join(part for part in text.split("\n\n") if rng.random() > 0.1)
            for word in own:
                if rng.random() < share:
                    for written in (word, word.capitalize()):
                        text = text.replace(f" {written}", f" {written}{ending}")
            yield title, text


def _vocabulary(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def queries(texts: Sequence[Text]) -> list[tuple[str, str]]:
    """All different, each in our language and in FTS5's.

    One to five words of a title or a text, less the stop words. Some are phrases.
    """
    rng = random.Random(2)
    made: dict[str, str] = {}
    while len(made) < QUERIES:
        words = rng.choice(rng.choice(texts)).lower().split()
        content = [
            word for word in words if _WORD.fullmatch(word) and word not in STOP_WORDS["english"]
        ]
        if len(content) < 5:
            continue
        if rng.random() < 0.15:
            first = rng.randrange(len(words) - 2)
            chosen = words[first : first + rng.randint(2, 3)]
            if all(map(_WORD.fullmatch, chosen)):
                phrase = f'"{" ".join(chosen)}"'
                made[phrase] = phrase
        else:
            chosen = rng.sample(content, rng.choice([1, 2, 2, 3, 3, 4, 5]))
            made[" ".join(chosen)] = " OR ".join(f'"{word}"' for word in chosen)
    return list(made.items())
