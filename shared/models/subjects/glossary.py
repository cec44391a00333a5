"""The subjects that a site's articles have named. Adapt finds them; reasons only look them up."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from shared.core.records import Record
from shared.text.terms import stem
from shared.text.words import Span, spans, words

# Some months of a small site's subjects, in about 100 KB.
MAX_SUBJECTS = 10_000
_CACHED_TEASERS = 2000
_LONGEST_SUBJECT = 3
# The last letter of "U.N", whose full stop is not part of the word.
_INITIALS = re.compile(r"(?<=[A-Z]\.)[A-Z]$")
# As in "OPINION: …", which says what kind of article it is and not what it is about.
_RUBRIC = re.compile(r"^[A-Z]{5,}: ")


class Subject(NamedTuple):
    label: str
    terms: tuple[str, ...]

    @property
    def is_common_noun(self) -> bool:
        return len(self.terms) == 1 and self.label.islower()


class Glossary(Record, frozen=True, dict=True, gc=True):
    labels: Mapping[str, str] = {}  # by `subject_key`, the most recently seen last

    def extended(self, labels: Iterable[str]) -> "Glossary":
        seen = {subject_key(words(label)): _INITIALS.sub(r"\g<0>.", label) for label in labels}
        earlier = [entry for entry in self.labels.items() if entry[0] not in seen]
        return Glossary(dict([*earlier, *seen.items()][-MAX_SUBJECTS:]))

    def label(self, written: str) -> str | None:
        """The usual spelling of a word or phrase, or None if it is no subject."""
        return self.labels.get(subject_key(words(written)))

    @cached_property
    def subjects_in_teaser(self) -> Callable[[str, str], Sequence[Subject]]:
        """subjects_in() with a cache, for the short texts that lists explain again and again."""
        return lru_cache(_CACHED_TEASERS)(self.subjects_in)

    def subjects_in(self, text: str, language: str) -> list[Subject]:
        """Each mention in order. The longest wins: "climate change", and not "climate"."""
        found = []
        for run in unbroken_runs(_RUBRIC.sub("", text)):
            start, singulars = 0, [_singular(span.word) for span in run]
            while start < len(run):
                for end in range(min(start + _LONGEST_SUBJECT, len(run)), start, -1):
                    if label := self.labels.get(" ".join(singulars[start:end])):
                        terms = tuple(stem(span.word, language) for span in run[start:end])
                        found.append(Subject(label, terms))
                        break
                start = end
        return found


def subject_key(folded_words: Iterable[str]) -> str:
    """Ignores plurals, but does not stem: a stemmer takes "university" for "universe"."""
    return " ".join(map(_singular, folded_words))


def _singular(word: str) -> str:
    """Not always a word, but the same for both numbers: "movie" and "movies" give "movy"."""
    bare = word.removesuffix("s") if len(word) > 3 else word
    return f"{bare[:-2]}y" if bare.endswith("ie") else bare


def unbroken_runs(text: str) -> list[list[Span]]:
    """The text's words, split wherever punctuation or a new line comes between two."""
    runs: list[list[Span]] = []
    for span in spans(text):
        if runs and text[runs[-1][-1].end : span.start] in ("", " ", "-"):
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs


def without_overlaps(subjects: Iterable[Subject]) -> list[Subject]:
    """Drops each subject that shares a term with an earlier one."""
    kept, seen = [], set[str]()
    for subject in subjects:
        if seen.isdisjoint(subject.terms):
            kept.append(subject)
            seen.update(subject.terms)
    return kept
