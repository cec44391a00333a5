"""WordNet 3.0's nouns, from the table that scripts/build_wordnet.py writes. See WORDNET-LICENSE."""

import lzma
from functools import cache
from importlib.resources import files
from itertools import zip_longest

from msgspec import Struct, msgpack

from shared.core.batches import grouped
from shared.text.words import words

TABLE_NAME = "wordnet-nouns.v1.msgpack.xz"

# A shallower or broader concept is too vague to be an interest: "message" is 3 links from the
# root and "music" 4; "worker" has 1,115 descendants, and "bird" under 900.
MIN_DEPTH = 4
MAX_DESCENDANTS = 1000
# The endings of regular plurals, and what replaces them.
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"))
# The endings of inflected verbs and adjectives, and what replaces them.
_OTHER_ENDINGS = (*_PLURALS, ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("est", ""))

# The numbers of lexicographer files, from lexnames(5WN).
LOCATION = 15
PERSON = 18
# Tops, attributes, feelings, motives, quantities, shapes and times.
ABSTRACT_KINDS = frozenset({3, 7, 12, 16, 23, 25, 28})


class Sense(Struct, frozen=True, array_like=True, gc=False):
    """A synset. Its number, which profiles store, is its place in WordNet's noun file."""

    words: tuple[str, ...]
    kind: int  # the number of its lexicographer file
    depth: int
    descendants: int
    broader: tuple[int, ...]
    subjects: tuple[int, ...]  # topic domains, such as "tennis" for "ace"
    wholes: tuple[int, ...]  # what it is a part or a member of
    is_instance: bool = False  # one person, place or thing

    @property
    def is_vague(self) -> bool:
        # A reader follows Liverpool or Ohio, not "port" or "American state".
        is_kind_of_place = self.kind == LOCATION and not self.is_instance
        return is_kind_of_place or self.depth < MIN_DEPTH or self.descendants > MAX_DESCENDANTS


class Table(Struct, frozen=True):
    """Keys are `folded` words or phrases."""

    senses: list[Sense]
    nouns: dict[str, tuple[int, ...]]  # most used sense first
    uses: dict[str, tuple[int, ...]]  # each noun's count per sense in WordNet's tagged corpus
    other_uses: dict[str, int]  # each verb's, adjective's and adverb's count in that corpus
    irregular: dict[str, str]  # from irregular form to base form: "mice" to "mouse"


@cache
def table() -> Table:
    packed = files(__package__).joinpath(TABLE_NAME).read_bytes()
    return msgpack.decode(lzma.decompress(packed), type=Table)


def sense(number: int) -> Sense:
    return table().senses[number]


def noun_of(phrase: str) -> str | None:
    """The base noun of a folded word or phrase. If several fit, the most used one."""
    known = table()
    nouns = [form for form in _base_forms(phrase, _PLURALS) if form in known.nouns]
    return max(nouns, key=uses_of, default=None)


def senses_of(noun: str, *, as_name: bool) -> list[tuple[int, int]]:
    """The noun's senses with their counts: the capitalised ones if `as_name`, else the others.

    A person's name has none: the Murray of today's news is not the one that WordNet knows.
    """
    counted = zip_longest(table().nouns[noun], table().uses.get(noun, ()), fillvalue=0)
    found = [(n, uses) for n, uses in counted if " " in noun or _is_name(n, noun) == as_name]
    things = [(n, uses) for n, uses in found if sense(n).kind != PERSON or not sense(n).is_instance]
    return things if things[:1] == found[:1] else []


def _is_name(number: int, noun: str) -> bool:
    return not spelling(number, noun).islower()


def is_often_noun(word: str, noun: str) -> bool:
    """Whether at least a third of uses are nouns. Adds 2, as "telescope" has only verb counts."""
    return 2 * (uses_of(noun) + 2) >= (other_uses_of(word) or 0)


def other_uses_of(word: str) -> int | None:
    """How often a word is a verb, an adjective or an adverb. None if it cannot be."""
    uses = table().other_uses
    return max(
        (uses[form] for form in _base_forms(word, _OTHER_ENDINGS) if form in uses), default=None
    )


def _base_forms(word: str, endings: tuple[tuple[str, str], ...]) -> list[str]:
    regular = [word.removesuffix(end) + base for end, base in endings if word.endswith(end)]
    return [word, *(form for form in [table().irregular.get(word, ""), *regular] if len(form) > 2)]


@cache
def compound_openers() -> frozenset[str]:
    return frozenset(noun.partition(" ")[0] for noun in table().nouns if " " in noun)


def uses_of(noun: str) -> int:
    return sum(table().uses.get(noun, ()))


def broader(number: int) -> list[int]:
    """The concepts directly above, except the vague ones."""
    return [above for above in sense(number).broader if not sense(above).is_vague]


def narrower(number: int) -> list[int]:
    return _narrower().get(number, [])


@cache
def ancestors(number: int) -> frozenset[int]:
    """All hypernyms of a sense, stopping below the first vague one on each path."""
    return frozenset(broader(number)).union(*map(ancestors, broader(number)))


@cache
def _narrower() -> dict[int, list[int]]:
    senses = enumerate(table().senses)
    return grouped((above, number) for number, synset in senses for above in synset.broader)


def spelling(number: int, noun: str) -> str:
    """How a sense writes one of its nouns: "NASA" for "nasa"."""
    return next(word for word in sense(number).words if folded(word) == noun)


def folded(phrase: str) -> str:
    return " ".join(words(phrase))
