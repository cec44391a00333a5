"""The weeks to play: their articles, and the tastes of the readers who vote on them."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from newsvane.importing.cells import body_text, needed_words, optional, read_link, words
from newsvane.importing.dialect import Dialect
from newsvane.importing.rows import Row
from newsvane.importing.sheet import Sheet
from shared.core.errors import InvalidInputError
from shared.core.records import category_key
from shared.net.links import host_name

DAYS = 8
TEASER_LENGTH = 300
_COLUMNS = ("title", "category", "text", "url", "source", "id", "published")


class Week(Struct, frozen=True, forbid_unknown_fields=True):
    """One line of the weeks file."""

    first: Annotated[int, Meta(ge=0)]  # the row of its first article, counted from 0
    liked: Annotated[list[str], Meta(min_length=1)]
    disliked: list[str] = []
    teasers: bool = False  # whether the feeds carry only the start of each text
    per_day: Annotated[int, Meta(ge=1, le=10_000)] = 200

    @property
    def end(self) -> int:
        return self.first + DAYS * self.per_day


class Labelled(NamedTuple):
    """An article with its true category, which the simulated readers know and the site does not."""

    title: str
    text: str
    url: str
    source: str
    category: str


class Taste(NamedTuple):
    liked: frozenset[str]
    disliked: frozenset[str]


def read_weeks(path: Path, only: Collection[int]) -> dict[int, Week]:
    """The file's weeks by their number, counted from 1: all of them, or those in `only`."""
    try:
        lines = list(filter(str.strip, path.read_text("utf-8-sig").splitlines()))
        weeks = dict(enumerate((msgspec.json.decode(line, type=Week) for line in lines), start=1))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InvalidInputError(f"{path} needs a week on each line, in JSON: {error}.") from error
    if missing := {*only, 1} - weeks.keys():
        raise InvalidInputError(f"{path} has no week {min(missing)}.")
    return {number: week for number, week in weeks.items() if not only or number in only}


def read_labelled(path: Path, dialect: Dialect, count: int) -> list[Labelled]:
    """The file's first `count` articles. A bad row is fatal, as weeks name rows by position."""
    sheet = Sheet(path, _COLUMNS, dialect)
    articles = list(sheet.interpret(islice(sheet.rows(), count), _labelled))
    if sheet.faults:
        raise InvalidInputError(f"{path.name}: {min(sheet.faults)}")
    if len(articles) < count:
        raise InvalidInputError(f"The weeks need {count:,} rows, and {path} has {len(articles):,}.")
    return articles


def tastes(week: Week, articles: Sequence[Labelled], readers: int) -> list[Taste]:
    """A lone reader has the week's taste. Each of several has half of it, and as much of their own.

    Their own categories are drawn from those no larger than the largest that the week likes.
    """
    sizes = Counter(article.category for article in articles)
    liked, disliked = (frozenset(map(category_key, names)) for names in (week.liked, week.disliked))
    if liked.isdisjoint(sizes):
        raise InvalidInputError(
            f"No article of the week from row {week.first} is in a liked category."
        )
    if readers == 1:
        return [Taste(liked, disliked)]
    largest, random = max(sizes[name] for name in liked), Random(week.first)
    others = sorted(name for name in sizes.keys() - liked - disliked if sizes[name] <= largest)
    half = (len(liked) + 1) // 2

    def drawn() -> frozenset[str]:
        shared = random.sample(sorted(liked), half)
        # Weighted by size, or most draws would be categories with an article or two.
        own = sorted(others, key=lambda name: random.expovariate(sizes[name]))[: len(liked) - half]
        return frozenset(shared + own)

    return [Taste(drawn(), disliked) for _ in range(readers)]


def _labelled(row: Row) -> Labelled:
    url = optional(row, "url", read_link) or f"https://news.example/{row.line}"
    source = words(row, "source") or host_name(url)
    category = category_key(needed_words(row, "category"))
    return Labelled(needed_words(row, "title"), body_text(row), url, source, category)
