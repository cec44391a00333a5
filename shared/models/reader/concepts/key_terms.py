"""The nouns, names and other terms that say what a page is about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.plain_words import is_plain
from shared.text.languages import DEFAULT_LANGUAGE, detect_language
from shared.text.terms import is_stop_word, stem
from shared.text.words import spans, words

# In characters: some 600 words, by which an article has named its subject.
OPENING_LENGTH = 4000
# A word in the title counts as this many occurrences in the text.
TITLE_WEIGHT = 2
# Minimum occurrences (after TITLE_WEIGHT) to keep a term that is not in WordNet.
MIN_UNKNOWN_COUNT = 3
# In texts of up to this many characters, a term that is not in WordNet needs only 2 occurrences.
SUMMARY_LENGTH = 600
# Upper bound on a noun's count in WordNet's tagged corpus: the numerator of the idf.
_MAX_USES = 2000
_LONGEST_PHRASE = 3
_CACHED_WORDS = 50_000

_SENTENCE_BREAK = re.compile(r"[.!?:;·]\W*\s|[\n“\"«(|–—]")
_HONORIFICS = frozenset(words("Mr Mrs Ms Dr Sir Lord Prof Sen Rep Gov"))
# Adjectives that English capitalises, and that are not names: "European", "British".
_ADJECTIVE_ENDINGS = ("an", "ish", "ese", "ic", "ch", "al")
_CLAUSE_BREAK = re.compile(r"[,)”»/]|\s-\s")


class Term(NamedTuple):
    text: str  # a WordNet noun, or else shared.text terms joined by spaces
    in_wordnet: bool
    is_name: bool = False


class KeyTerm(NamedTuple):
    term: Term
    label: str
    weight: float


class _Word(NamedTuple):
    folded: str
    written: str
    opens_sentence: bool

    @property
    def is_capitalised(self) -> bool:
        return self.written != self.written.lower()


def key_terms(title: str, text: str) -> list[KeyTerm]:
    """A page's key terms, highest tf-idf first. The idf comes from WordNet's usage counts."""
    language = detect_language(f"{title}\n{text[:OPENING_LENGTH]}")
    body = list(_clauses(text[:OPENING_LENGTH], has_case=True))
    is_sentence_case = any(len(word) > 4 and word.islower() for word in title.split())
    heading = list(_clauses(title, has_case=is_sentence_case))
    names = _names(body + heading)
    counts: Counter[Term] = Counter()
    spellings: defaultdict[Term, Counter[str]] = defaultdict(Counter)
    for clauses, weight in ((body, 1), (heading, TITLE_WEIGHT)):
        for clause in clauses:
            for term, written in _terms(clause, names, language):
                counts[term] += weight
                spellings[term][written] += 1
    _join_surnames(counts)
    min_count = MIN_UNKNOWN_COUNT if len(text) > SUMMARY_LENGTH else TITLE_WEIGHT
    found = [
        KeyTerm(term, spellings[term].most_common(1)[0][0], count * _idf(term))
        for term, count in counts.items()
        if term.in_wordnet or count >= min_count
    ]
    return sorted(found, key=lambda key_term: -key_term.weight)


def _clauses(text: str, *, has_case: bool) -> Iterator[list[_Word]]:
    for sentence in _SENTENCE_BREAK.split(text):
        opens = True
        for clause in _CLAUSE_BREAK.split(sentence):
            found = []
            for piece in clause.split():
                for folded, written in _words_of(piece):
                    found.append(_Word(folded, written, opens or not has_case))
                    opens = False
            yield found


@lru_cache(_CACHED_WORDS)
def _words_of(piece: str) -> list[tuple[str, str]]:
    return [(word, re.sub("['’]s$", "", piece[start:end])) for word, start, end in spans(piece)]


def _names(clauses: list[list[_Word]]) -> set[str]:
    """The words that the page capitalises more often than not, apart from sentence starts."""
    balance: Counter[str] = Counter()
    for clause in clauses:
        for word in clause:
            if not word.opens_sentence:
                balance[word.folded] += 1 if word.is_capitalised else -1
    return set(+balance)


def _terms(clause: list[_Word], names: set[str], language: str) -> Iterator[tuple[Term, str]]:
    folded = [word.folded for word in clause]
    start = 0
    while start < len(clause):
        term, length = _compound(folded, start) if language == DEFAULT_LANGUAGE else (None, 0)
        if folded[start] in names and clause[start].is_capitalised:
            end = start
            while end < len(clause) and folded[end] in names and clause[end].is_capitalised:
                end += 1
            if end - start > length and language == DEFAULT_LANGUAGE:
                # Keep the last two words of a name: what precedes them is usually a job title.
                start = max(start, end - 2)
                start += start < end - 1 and _is_title(folded[start])
                term, length = _name(" ".join(folded[start:end])), end - start
            elif term:
                term = term._replace(is_name=True)
        if not length:
            term, length = _common_word(folded[start], language), 1
        if term:
            yield term, " ".join([word.written for word in clause[start : start + length]])
        start += length


def _compound(folded: list[str], start: int) -> tuple[Term | None, int]:
    """The longest noun of several words that starts here: "interest rates"."""
    if folded[start] in wordnet.compound_openers():
        for length in range(min(_LONGEST_PHRASE, len(folded) - start), 1, -1):
            phrase = folded[start : start + length]
            if any(is_stop_word(word, DEFAULT_LANGUAGE) for word in (phrase[0], phrase[-1])):
                continue
            noun = wordnet.noun_of(" ".join(phrase))
            if noun and wordnet.senses_of(noun, as_name=False):
                return Term(noun, in_wordnet=True), length
    return None, 0


@lru_cache(_CACHED_WORDS)
def _is_title(word: str) -> bool:
    first = [wordnet.sense(number) for number in wordnet.table().nouns.get(word, ())[:1]]
    is_role = any(sense.kind == wordnet.PERSON and not sense.is_instance for sense in first)
    return is_role or word in _HONORIFICS or is_stop_word(word, DEFAULT_LANGUAGE)


@lru_cache(_CACHED_WORDS)
def _name(phrase: str) -> Term | None:
    if len(phrase) < 2 or phrase in _HONORIFICS or is_plain(phrase, DEFAULT_LANGUAGE):
        return None
    if any(is_stop_word(word, DEFAULT_LANGUAGE) for word in phrase.split()):
        return None
    if phrase.endswith(_ADJECTIVE_ENDINGS) and phrase in wordnet.table().other_uses:
        return None
    noun = phrase if phrase in wordnet.table().nouns else wordnet.noun_of(phrase)
    if noun and wordnet.senses_of(noun, as_name=True):
        return Term(noun, in_wordnet=True, is_name=True)
    stems = [stem(word, DEFAULT_LANGUAGE) for word in phrase.split()]
    return Term(" ".join(stems), in_wordnet=False, is_name=True)


@lru_cache(_CACHED_WORDS)
def _common_word(word: str, language: str) -> Term | None:
    if word[0].isdigit() or is_stop_word(word, language) or is_plain(word, language):
        return None
    if len(word) < 3 and word.isascii():
        return None
    if language == DEFAULT_LANGUAGE:
        noun = wordnet.noun_of(word)
        if noun and wordnet.is_often_noun(word, noun):
            return None if is_plain(noun, language) else Term(noun, in_wordnet=True)
        if wordnet.other_uses_of(word) is not None:
            return None
    return Term(stem(word, language), in_wordnet=False)


def _join_surnames(counts: Counter[Term]) -> None:
    """Counts "Federer" as "Roger Federer", where the page has both."""
    for full in [term for term, _ in counts.most_common() if term.is_name and " " in term.text]:
        surname = full.text.rpartition(" ")[2]
        short = Term(stem(surname, DEFAULT_LANGUAGE), in_wordnet=False, is_name=True)
        counts[full] += counts.pop(short, 0)


def _idf(term: Term) -> float:
    uses = wordnet.uses_of(term.text) if term.in_wordnet else 0
    return math.log(_MAX_USES / (uses + 20) + 1)
