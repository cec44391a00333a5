"""The query language. Whatever is not an operator is taken as words, so no text is an error."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import accumulate, compress, groupby
from typing import NamedTuple

from functions.search import documents
from shared.core.errors import InvalidInputError
from shared.core.times import DAY
from shared.models.reader.mutes import Mutes
from shared.text.affixes import likely_bare_forms
from shared.text.dates import parse_date
from shared.text.languages import detect_language
from shared.text.queries import URL, query_tokens
from shared.text.stop_words import FILLER_WORDS
from shared.text.terms import is_stop_word
from shared.text.words import is_pair_of_letters, unspaced_characters, words

MAX_QUERY_LENGTH = 4096
# Each word costs a read in every segment. The limit holds a long paragraph's distinct words.
MAX_PLAIN_WORDS = 128
MAX_PHRASE_WORDS = 32
MAX_QUOTED_WORDS = 64
MAX_OPERATOR_WORDS = 128
# For one name, so that a few `site:` operators stay within the limit above.
_MOST_FEEDS = 30
# From this many plain words, stop words included, a query is a sentence. Its filler is dropped,
# and an article that happens to have all its words gets no precedence.
_SENTENCE_WORDS = 6
# From this many it is pasted prose, whose quotation marks are its author's and not operators.
_PROSE_WORDS = 16
# Thai and the like are sought in overlapping phrases of this many pairs: a short word's length.
_PAIRS_IN_A_PIECE = 3

_DOMAIN = re.compile(r"[\w-]{2,}(\.[\w-]+)*\.[a-z]{2,}", re.IGNORECASE)
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_AGE = re.compile(r"([0-9]{1,4})([dw])")
_END_OF_SPEECH = re.compile(r"[,.?!…]")
_CAPITALISED = re.compile(r"\b(?:[A-Z]{2,}|May)\b")


class Role(Enum):
    PLAIN = auto()  # optional, but articles that match every plain clause rank first
    HINT = auto()  # optional and scored, but not needed to rank first
    MUST = auto()
    FILTER = auto()  # must match, and does not score
    NOT = auto()


class Phrase(NamedTuple):
    """One word, or several in a row."""

    words: tuple[str, ...]
    in_title: bool = False


# One alternative in a clause: a phrase, or a tag such as "site:example.org".
Option = Phrase | str
# Gives the ids of the feeds that go by a name.
FeedsNamed = Callable[[str], Sequence[str]]


class Clause(NamedTuple):
    role: Role
    options: tuple[Option, ...]  # any of them will do

    @property
    def words(self) -> list[str]:
        phrases = (option for option in self.options if isinstance(option, Phrase))
        return [word for phrase in phrases for word in phrase.words]

    @property
    def scores(self) -> bool:
        return self.role not in (Role.FILTER, Role.NOT)

    @property
    def is_free_word(self) -> bool:
        return self.role in (Role.PLAIN, Role.HINT) and len(self.options) == 1

    @property
    def is_quotation(self) -> bool:
        return self.role is Role.MUST and len(self.options) == 1 and len(self.words) > 1


@dataclass
class Query:
    clauses: list[Clause] = field(default_factory=list)
    after: int | None = None
    before: int | None = None
    # The words that were asked for, in order, without the stop words.
    words: list[str] = field(default_factory=list)
    # How often each option that scores was asked for.
    weights: Counter[Option] = field(default_factory=Counter)
    # What was not understood, in words for the reader.
    notes: list[str] = field(default_factory=list)

    @property
    def options(self) -> list[Option]:
        return [option for clause in self.clauses for option in clause.options]

    @property
    def has_dates(self) -> bool:
        return self.after is not None or self.before is not None

    @property
    def sought(self) -> list[tuple[str, ...]]:
        """The words, phrases and single characters to show in a snippet."""
        return [
            option.words if isinstance(option, Phrase) else (option[-1],)
            for option in self.weights
            if isinstance(option, Phrase) or option == documents.character_tag(option[-1])
        ]

    def start_at(self, time: int) -> None:
        self.after = time if self.after is None else max(time, self.after)

    def end_before(self, time: int) -> None:
        self.before = time if self.before is None else min(time, self.before)


def parse(text: str, now: int = 0, feeds_named: FeedsNamed = lambda name: ()) -> Query:
    if len(text) > MAX_QUERY_LENGTH:
        raise InvalidInputError(
            f"A query may have {MAX_QUERY_LENGTH:,} characters, and this one has {len(text):,}."
        )
    query = Query()
    groups: list[list[Clause]] = []
    either = False
    text = unicodedata.normalize("NFC", text)
    tokens = query_tokens(text)
    # A quotation that stands alone is meant as a phrase, however it ends.
    plain_words = sum(map(_plain_words, tokens)) if len(tokens) > 1 else 0
    is_prose = plain_words >= _PROSE_WORDS
    for token in tokens:
        if token[0] == "OR" and groups:
            either = True
        elif _limit_dates(query, token, now, alone=len(tokens) == 1):
            continue
        elif clauses := list(_clauses(token, feeds_named, is_prose=is_prose)):
            if either and Role.NOT not in (groups[-1][0].role, clauses[0].role):
                groups[-1] = [_either(_as_phrase(groups[-1]), _as_phrase(clauses))]
            else:
                groups.append(clauses)
            either = False
    clauses = _with_filters_joined([clause for group in groups for clause in group])
    language = detect_language(text)
    # In capitals, IT and WHO are names.
    names = words(" ".join(_CAPITALISED.findall(text)))
    is_sentence = plain_words >= _SENTENCE_WORDS
    filler = FILLER_WORDS.difference(names) if is_sentence else frozenset()
    clauses = _within_limits(_without_stop_words(clauses, language, filler))
    if is_sentence:
        clauses = [_as_hint(clause) for clause in clauses]
    asked = [word for clause in clauses if clause.scores for word in clause.words]
    query.clauses = list(dict.fromkeys(clauses))
    query.words = [word for word in asked if not is_stop_word(word, language)] or asked
    query.weights.update(option for clause in clauses if clause.scores for option in clause.options)
    return query


def muted_options(mutes: Mutes) -> list[Option]:
    """What the index can see of a reader's mutes: all but the words in summaries."""
    phrases = filter(None, map(words, mutes.words))
    return [
        *map(documents.category_tag, mutes.topics),
        *map(documents.site_tag, mutes.sources),
        *map(documents.feed_tag, mutes.feeds),
        *(_option(phrase, in_title=True) for phrase in phrases),
    ]


def _plain_words(token: re.Match[str]) -> int:
    """The words of running text in a token. Speech is told from a phrase by its punctuation."""
    if token["sign"] or token["field"] or token[0] == "OR":
        return 0
    if not token["quoted"]:
        return 1
    is_speech = _END_OF_SPEECH.search(token.string, token.end() - 2, token.end() + 1)
    return len(token["quoted"].split()) if is_speech else 0


def _clauses(token: re.Match[str], feeds_named: FeedsNamed, *, is_prose: bool) -> Iterator[Clause]:
    name, value = (token["field"] or "").lower(), token["quoted"] or token["bare"] or ""
    role = Role.NOT if token["sign"] == "-" else None
    if name == "site":
        yield Clause(role or Role.FILTER, _site_tags(value, feeds_named))
    elif name == "category":
        yield Clause(role or Role.FILTER, (documents.category_tag(" ".join(value.split())),))
    elif not name and URL.match(value):
        yield from _url_clauses(value, role or (Role.MUST if token["sign"] else Role.PLAIN))
    elif name == "title" or token["sign"] or (token["quoted"] and not is_prose):
        if found := words(value)[:MAX_PHRASE_WORDS]:
            yield Clause(role or Role.MUST, (_option(found, in_title=name == "title"),))
    else:
        yield from _plain_clauses(words(token[0]))
        if _DOMAIN.fullmatch(value):
            yield Clause(Role.HINT, (documents.site_tag(value),))


def _site_tags(name: str, feeds_named: FeedsNamed) -> tuple[str, ...]:
    """The tags that `site:` may mean by a name: a source, a host, or a feed."""
    sites = {name, documents.host_and_address(name.lstrip("*."))[0]}
    # A host means the articles on that site, and not every link that its feed has carried.
    feeds = () if _DOMAIN.fullmatch(name) else feeds_named(name)[:_MOST_FEEDS]
    return (*map(documents.site_tag, sorted(sites)), *map(documents.feed_tag, feeds))


def _plain_clauses(found: list[str]) -> Iterator[Clause]:
    for are_pairs, group in groupby(found, is_pair_of_letters):
        run = list(group)
        if are_pairs:
            for first in range(max(len(run) - _PAIRS_IN_A_PIECE, 0) + 1):
                yield Clause(Role.PLAIN, (_option(run[first : first + _PAIRS_IN_A_PIECE]),))
        else:
            for word in run:
                yield Clause(Role.PLAIN, (_option([word]),))
                for bare in likely_bare_forms(word):
                    yield Clause(Role.HINT, (_option([bare]),))


def _url_clauses(url: str, role: Role) -> Iterator[Clause]:
    """Clauses that match the article at a URL, and rank those with its path's words next."""
    host, address = documents.host_and_address(url)
    # Tracking parameters come last, so the address is also tried with fewer parameters.
    cuts = [found.start() for found in re.finditer("[?&]", address)][:8]
    yield Clause(role, tuple(documents.url_tag(address[:cut]) for cut in (len(address), *cuts)))
    if role is Role.PLAIN:
        path = address.removeprefix(host).partition("?")[0]
        if not path:
            yield Clause(Role.HINT, (documents.site_tag(host),))
        for word in words(path):
            yield Clause(Role.HINT, (_option([word]),))


def _option(found: list[str], *, in_title: bool = False) -> Option:
    if len(found) == len(found[0]) == 1 and unspaced_characters(found[0]):
        return documents.character_tag(found[0], in_title=in_title)
    return Phrase(tuple(found), in_title)


def _as_phrase(clauses: list[Clause]) -> Clause:
    """Joins a token's words into one phrase, so that covid-19 is a single operand of OR."""
    pieces = [clause.words for clause in clauses if clause.role is Role.PLAIN and clause.words]
    # Pieces of several words overlap in all but their last.
    found = [*pieces[0], *(piece[-1] for piece in pieces[1:])] if pieces else []
    if len(found) < 2:
        return clauses[0]
    return Clause(Role.PLAIN, (Phrase(tuple(found[:MAX_PHRASE_WORDS])),))


def _as_hint(clause: Clause) -> Clause:
    return clause._replace(role=Role.HINT) if clause.is_free_word and clause.words else clause


def _either(left: Clause, right: Clause) -> Clause:
    role = left.role if left.role is right.role else Role.MUST
    return Clause(role, left.options + right.options)


def _with_filters_joined(clauses: list[Clause]) -> list[Clause]:
    """Joins filters of the same kind with OR, since an article has one site and one category."""
    filters: dict[str, tuple[Option, ...]] = {}
    for role, options in clauses:
        if role is Role.FILTER:
            kind = str(options[0]).partition(":")[0]
            filters[kind] = filters.get(kind, ()) + options
    others = [clause for clause in clauses if clause.role is not Role.FILTER]
    return others + [Clause(Role.FILTER, options) for options in filters.values()]


def _without_stop_words(
    clauses: list[Clause], language: str, filler: frozenset[str]
) -> list[Clause]:
    """Drops stop words, unless the query has nothing else that scores."""
    kept = [
        clause
        for clause in clauses
        if not (
            clause.is_free_word
            and any(word in filler or is_stop_word(word, language) for word in clause.words)
        )
    ]
    return kept if any(clause.scores for clause in kept) else clauses


def _within_limits(clauses: list[Clause]) -> list[Clause]:
    """Truncates long prose, whose opening is enough to find it. Refuses too many operators."""
    distinct = list(dict.fromkeys(clauses))
    free = [clause for clause in distinct if clause.is_free_word][:MAX_PLAIN_WORDS]
    quotations = [clause for clause in distinct if clause.is_quotation]
    sizes = accumulate(len(clause.words) for clause in quotations)
    operators = [clause for clause in distinct if not (clause.is_free_word or clause.is_quotation)]
    operator_words = sum(max(len(clause.words), len(clause.options)) for clause in operators)
    if operator_words > MAX_OPERATOR_WORDS:
        raise InvalidInputError(f"A query's operators may have {MAX_OPERATOR_WORDS} words in all.")
    kept = {*free, *compress(quotations, (size <= MAX_QUOTED_WORDS for size in sizes)), *operators}
    return [clause for clause in clauses if clause in kept]


def _limit_dates(query: Query, token: re.Match[str], now: int, *, alone: bool) -> bool:
    """Applies an after: or before: token to the query, and returns whether that uses it up."""
    name, value = (token["field"] or "").lower(), token["quoted"] or token["bare"] or ""
    if name not in ("after", "before"):
        return False
    if (time := _timestamp(value.lower(), now)) is None:
        query.notes.append(
            f"“{value}” is not a date, so it does not limit the results. "
            f"Try {name}:2025-06-30, {name}:yesterday or {name}:7d."
        )
        return not alone
    if (name == "after") != (token["sign"] == "-"):
        query.start_at(time)
    else:
        query.end_before(time)
    return True


def _timestamp(text: str, now: int) -> int | None:
    if text in _DAYS_AGO:
        return (now // DAY - _DAYS_AGO[text]) * DAY
    if age := _AGE.fullmatch(text):
        return (now // DAY - int(age[1]) * (7 if age[2] == "w" else 1)) * DAY
    if found := _DATE.fullmatch(text):
        year, month, day = (int(part or 1) for part in found.groups())
        with suppress(ValueError):
            return int(datetime(year, month, day, tzinfo=UTC).timestamp())
        return None
    return parse_date(text, now=sys.maxsize) if any(map(str.isdigit, text)) else None
