"""The passage of a text that best shows why it was found, as HTML that holds only <mark>."""

from bisect import bisect
from collections.abc import Collection, Iterator
from html import escape

from shared.text.terms import stem, terms_of_chunks
from shared.text.words import blanked, spans, unspaced_characters

SNIPPET_LENGTH = 220
# In bytes: the context before the first match, and the span in which further matches count.
_LEAD = 50
_REACH = 150
# Occurrences tried per word. Later ones seldom make a better passage.
_USES_TRIED = 5
# The non-ASCII punctuation that most often comes straight before a word.
_BEFORE_WORDS = [mark.encode() for mark in "“‘—"]


class Highlighter:
    """Makes snippets that highlight one query's words, in texts of one language."""

    def __init__(self, words: Collection[str], language: str) -> None:
        self._language = language
        self._terms_of = terms_of_chunks(language)
        stems = {word: stem(word, language) for word in words}
        self._terms = frozenset(stems.values())
        self._unspaced = [word for word in stems if unspaced_characters(word)]
        # Most forms of a word begin with the prefix it shares with its stem, and find() is quick.
        self._prefixes = {_shared_prefix(*pair) for pair in stems.items() if pair[0].isascii()}
        self._all_ascii = all(map(str.isascii, stems))
        self._marked: dict[bytes, str] = {}

    def snippet(self, text: str) -> str:
        encoded = b" " + text.encode(errors="replace") + b" "
        plain = blanked(encoded)
        for mark in _BEFORE_WORDS:
            plain = plain.replace(mark, b" " * len(mark))
        match = _best_start(sorted(self._uses(plain)))
        start = _passage_start(encoded, match)
        end = start + 4 * SNIPPET_LENGTH  # a character has four bytes at most
        passage = encoded[start:end].decode(errors="ignore").strip()
        is_cut = len(passage) > SNIPPET_LENGTH or end < len(encoded)
        if is_cut:
            cut = passage.rfind(" ", SNIPPET_LENGTH * 3 // 4, SNIPPET_LENGTH)
            passage = passage[: cut if cut > 0 else SNIPPET_LENGTH]
        return "…" * (start > 1) + self._highlighted(" ".join(passage.split())) + "…" * is_cut

    def _uses(self, plain: bytes) -> list[tuple[int, str]]:
        """The byte offset and term of the first few uses of each query word."""
        uses = [(at, word) for word in self._unspaced for at in _find(plain, word.encode())]
        for prefix in self._prefixes:
            for at in _find(plain, prefix):
                chunk = plain[at + 1 : plain.index(b" ", at + 1)]
                uses += [(at + 1, term) for term in self._terms_of(chunk) if term in self._terms]
        if not uses or not (self._all_ascii or self._unspaced):
            # Stem every chunk: the prefix search misses accents, non-ASCII capitals, punctuation.
            for chunk in set(plain.split()):
                if not self._terms.isdisjoint(terms := self._terms_of(chunk)):
                    term = min(self._terms.intersection(terms))
                    uses += [(at + 1, term) for at in _find(plain, b" %b " % chunk)]
        return uses

    def _highlighted(self, passage: str) -> str:
        encoded = passage.encode()
        pieces, done, at = [], 0, 0
        for chunk in blanked(encoded).split(b" "):
            if self._unspaced or not self._terms.isdisjoint(self._terms_of(chunk)):
                written = encoded[at : at + len(chunk)]
                if written not in self._marked:
                    self._marked[written] = self._mark(written.decode())
                pieces += [escape(encoded[done:at].decode()), self._marked[written]]
                done = at + len(chunk)
            at += len(chunk) + 1
        return "".join([*pieces, escape(encoded[done:].decode())])

    def _mark(self, chunk: str) -> str:
        pieces, done = [], 0
        matches = (span for span in spans(chunk) if stem(span.word, self._language) in self._terms)
        marks = [span[1:] for span in matches]
        marks += [(at, at + 1) for at, character in enumerate(chunk) if character in self._unspaced]
        for start, end in sorted(marks):
            if end > done:
                start = max(start, done)  # pairs of characters overlap
                pieces += [escape(chunk[done:start]), f"<mark>{escape(chunk[start:end])}</mark>"]
                done = end
        return "".join([*pieces, escape(chunk[done:])]).replace("</mark><mark>", "")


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
    best, most = 0, 0
    for index, (start, _) in enumerate(uses):
        within = {term for _, term in uses[index : bisect(uses, (start + _REACH + 1,))]}
        if len(within) > most:
            best, most = start, len(within)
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
