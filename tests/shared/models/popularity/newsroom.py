"""Made-up articles on ten topics, in made-up words, of which half belong to no topic."""

import random
from itertools import accumulate

from shared.models.popularity.interface import Draft

TOPICS = range(10)

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


class Newsroom:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._vocabularies = {topic: self._vocabulary(60) for topic in TOPICS}
        self._vocabularies[None] = self._vocabulary(2000)

    def words(self, topic, count):
        chosen = self._pick(topic, count // 2) + self._pick(None, count - count // 2)
        self._random.shuffle(chosen)
        return " ".join(chosen)

    def draft(self, topic, time):
        source = f"source{self._random.randrange(12)}.example"
        url = f"https://{source}/{self._random.randrange(10**9)}"
        return Draft(self.words(topic, 8).capitalize(), "news", time, url=url, source=source)

    def _vocabulary(self, size):
        words = ["".join(self._random.choices(_SYLLABLES, k=3)) for _ in range(size)]
        return words, list(accumulate(1 / rank for rank in range(3, size + 3)))

    def _pick(self, topic, count):
        words, zipf = self._vocabularies[topic]
        return self._random.choices(words, cum_weights=zipf, k=count)
