"""The passage of a text that best shows why it was found, as HTML that holds only <mark>."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator
from functools import cached_property
from html import escape
from itertools import accumulate, pairwise
from string import ascii_lowercase

from functions.search.documents import readings
from shared.text.affixes import takes_particles
from shared.text.terms import is_stop_word, stem, terms_of_chunks
from shared.text.words import blanked, spans, unspaced_characters, words_of_chunk

SNIPPET_LENGTH = 220
# In bytes: the context before the first match, and the span in which further matches count.
_LEAD = 50
_REACH = 150
# Occurrences tried per word. Later ones seldom make a better passage.
_USES_TRIED = 5
# The non-ASCII punctuation that most often comes straight before a word.
_BEFORE_WORDS = re.compile("“|‘|—".encode())


class Highlighter:
    """Makes snippets that highlight one query's words and phrases, in texts of one language."""

    def __init__(self, sought: Collection[tuple[str, ...]], language: str) -> None:
        self._sought, self._language = sought, language
        self._unspaced: list[str] = []
        self._phrases: list[_PhraseFinder] = []
        stems: dict[str, str] = {}
        for words in sought:
            if any(map(unspaced_characters, words)):
                self._unspaced += _as_written(words)
            elif len(words) > 1:
                self._phrases.append(_PhraseFinder(words, language))
            else:
                stems[words[0]] = stem(words[0], language)
        self._terms = frozenset(stems.values())
        has_particles = any(map(takes_particles, stems))
        self._terms_of = self._readings_of if has_particles else terms_of_chunks(language)
        # Most forms of a word begin with the prefix it shares with its stem, and find() is quick.
        self._prefixes = {_shared_prefix(*pair) for pair in stems.items() if pair[0].isascii()}
        self._all_ascii = all(map(str.isascii, stems))
        # An English stem keeps its first letter, so most plain words need no stemming.
        initials = {word[0] for word in stems} if language == "english" else ascii_lowercase
        self._initials = "".join(initials).encode()
        self._marked: dict[bytes, str] = {}

    def snippet(self, text: str) -> str:
        encoded = b" " + text.encode(errors="replace") + b" "
        plain = _plain(encoded)
        phrases = (start for phrase in self._phrases for start, _ in phrase.find(plain))
        match = next(phrases, 0)
        if self._phrases and not match:  # they are in the title, perhaps
            return self._word_by_word.snippet(text)
        match = match or _best_start(sorted(self._uses(plain)))
        start = _passage_start(encoded, match)
        end = start + 4 * SNIPPET_LENGTH  # a character has four bytes at most
        passage = encoded[start:end].decode(errors="ignore").strip()
        is_cut = len(passage) > SNIPPET_LENGTH or end < len(encoded)
        if is_cut:
            cut = passage.rfind(" ", SNIPPET_LENGTH * 3 // 4, SNIPPET_LENGTH)
            passage = passage[: cut if cut > 0 else SNIPPET_LENGTH]
        return "…" * (start > 1) + self._highlighted(" ".join(passage.split())) + "…" * is_cut

    @cached_property
    def _word_by_word(self) -> "Highlighter":
        words = (word for sought in self._sought for word in sought)
        language = self._language
        return Highlighter(
            [(word,) for word in words if not is_stop_word(word, language)], language
        )

    def _readings_of(self, chunk: bytes) -> tuple[str, ...]:
        words = words_of_chunk(chunk)
        return tuple(term for word in words for term in readings(word, self._language))

    def _uses(self, plain: bytes) -> list[tuple[int, str]]:
        """The byte offset and term of the first few uses of each query word."""
        uses = [(at, word) for word in self._unspaced for at in _find(plain, word.encode())]
        for prefix in self._prefixes:
            for at in _find(plain, prefix):
                chunk = plain[at + 1 : plain.index(b" ", at + 1)]
                uses += [(at + 1, term) for term in self._terms_of(chunk) if term in self._terms]
        if self._terms and not (uses and self._all_ascii):
            # Stem every chunk: the prefix search misses accents, non-ASCII capitals, punctuation.
            for chunk in set(plain.split()):
                if not self._terms.isdisjoint(terms := self._terms_of(chunk)):
                    term = min(self._terms.intersection(terms))
                    uses += [(at + 1, term) for at in _find(plain, b" %b " % chunk)]
        return uses

    def _highlighted(self, passage: str) -> str:
        if not self._phrases:
            return self._with_words_marked(passage.encode())
        encoded = f" {passage} ".encode()
        plain, pieces, done = _plain(encoded), [], 0
        for start, end in sorted(span for phrase in self._phrases for span in phrase.find(plain)):
            if start >= done:
                written = encoded[start:end].decode()
                words = [*spans(written)]
                first, last = words[0].start, words[-1].end
                pieces += [
                    self._with_words_marked(encoded[done:start]) + escape(written[:first]),
                    f"<mark>{escape(written[first:last])}</mark>{escape(written[last:])}",
                ]
                done = end
        return "".join([*pieces, self._with_words_marked(encoded[done:])]).strip()

    def _with_words_marked(self, encoded: bytes) -> str:
        pieces, done, end = [], 0, -1
        for chunk in blanked(encoded).split(b" "):
            start = end + 1
            end = start + len(chunk)
            if not chunk or (chunk[0] not in self._initials and chunk.rstrip(b".,").isalpha()):
                continue
            if self._unspaced or not self._terms.isdisjoint(self._terms_of(chunk)):
                written = encoded[start:end]
                if written not in self._marked:
                    self._marked[written] = self._mark(written.decode())
                pieces += [escape(encoded[done:start].decode()), self._marked[written]]
                done = end
        return "".join([*pieces, escape(encoded[done:].decode())])

    def _mark(self, chunk: str) -> str:
        if not self._unspaced and (bare := chunk.rstrip(".,")).isascii() and bare.isalpha():
            return f"<mark>{bare}</mark>{chunk[len(bare) :]}"  # most are one plain word
        pieces, done = [], 0
        marks = [
            (start, end)
            for word, start, end in spans(chunk)
            if not self._terms.isdisjoint(readings(word, self._language))
        ]
        for text in self._unspaced:
            marks += [found.span() for found in re.finditer(re.escape(text), chunk, re.IGNORECASE)]
        for start, end in sorted(marks):
            if end > done:
                start = max(start, done)  # pairs of characters overlap
                pieces += [escape(chunk[done:start]), f"<mark>{escape(chunk[start:end])}</mark>"]
                done = end
        return "".join([*pieces, escape(chunk[done:])]).replace("</mark><mark>", "")


class _PhraseFinder:
    """Finds a phrase in a text that `_plain` has prepared."""

    def __init__(self, words: tuple[str, ...], language: str) -> None:
        self._terms = [stem(word, language) for word in words]
        self._terms_of = terms_of_chunks(language)
        prefixes = map(re.escape, map(_shared_prefix, words, self._terms))
        self._likely = re.compile(rb"[^ ]*[ .,']*".join(prefixes) + rb"[^ ]*")

    def find(self, plain: bytes) -> Iterator[tuple[int, int]]:
        """The byte offsets of the chunks that hold each occurrence."""
        found = False
        for likely in self._likely.finditer(plain):
            for span in self._within(likely[0], likely.start()):
                found = True
                yield span
        if not found:  # the pattern misses accents, non-ASCII capitals and some punctuation
            yield from self._within(plain, 0)

    def _within(self, plain: bytes, offset: int) -> Iterator[tuple[int, int]]:
        chunks = plain.split(b" ")
        starts = accumulate((len(chunk) + 1 for chunk in chunks), initial=offset)
        uses = [
            (term, start, start + len(chunk))
            for chunk, start in zip(chunks, starts, strict=False)
            for term in self._terms_of(chunk)
        ]
        terms, size = [use[0] for use in uses], len(self._terms)
        for at, term in enumerate(terms):
            if term == self._terms[0] and terms[at : at + size] == self._terms:
                yield uses[at][1], uses[at + size - 1][2]


def _plain(encoded: bytes) -> bytes:
    return _BEFORE_WORDS.sub(b"   ", blanked(encoded))  # each has three bytes


def _as_written(words: tuple[str, ...]) -> list[str]:
    """Joins overlapping pairs of characters back into the runs that they came from."""
    runs = [words[0]]
    for earlier, word in pairwise(words):
        if unspaced_characters(word) and earlier[1:] == word[0]:
            runs[-1] += word[1:]
        else:
            runs.append(word)
    return runs


def _shared_prefix(word: str, term: str) -> bytes:
    while not word.startswith(term):
        term = term[:-1]
    return f" {term}".encode()


def _find(text: bytes, needle: bytes) -> Iterator[int]:
    at = -1
    for _ in range(_USES_TRIED):
        if (at := text.find(needle, at + 1)) < 0:
            return
        yield at


def _best_start(uses: list[tuple[int, str]]) -> int:
    """The offset of the first use that has the most distinct terms within _REACH after it."""
    best, most, distinct = 0, 0, len({term for _, term in uses})
    for index, (start, _) in enumerate(uses):
        within = {term for _, term in uses[index : bisect(uses, (start + _REACH + 1,))]}
        if len(within) > most:
            best, most = start, len(within)
        if most == distinct:
            break
    return best


def _passage_start(encoded: bytes, match: int) -> int:
    """A little before the match: at a sentence's start if one is near, or else at a word's."""
    earliest = match - _LEAD
    if earliest <= 1 or len(encoded) <= SNIPPET_LENGTH:
        return 1
    for boundary in (b"\n", b". ", "。".encode()):
        if (at := encoded.rfind(boundary, earliest, match)) >= 0:
            return at + len(boundary)
    return encoded.find(b" ", earliest, match) + 1 or earliest
