"""A file's rows as articles, in time order. Needs no store."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple

from msgspec.structs import replace

from newsvane.importing.cells import RowId, body_text, one_line, optional, read_link, row_id, words
from newsvane.importing.dates import read_date
from newsvane.importing.numbers import read_count
from newsvane.importing.rows import Fault, Row
from newsvane.importing.sheet import Sheet
from newsvane.importing.spelling import Spelling
from shared.core.errors import InvalidInputError
from shared.core.records import (
    DEFAULT_CATEGORY,
    MAX_SUMMARY_LENGTH,
    MAX_TITLE_LENGTH,
    MAX_URL_LENGTH,
    Article,
    Body,
    History,
    clean_name,
    is_stable_id,
    stable_id,
)
from shared.feeds.content import shortened
from shared.net.links import host_name

_COUNTS = ("votes", "initial_votes", "hour_votes")
_COLUMNS = ("title", "id", "published", "text", "summary", "url", "source", "category", *_COUNTS)
_EXPORT_COLUMNS = ("external_id", "first_seen", "judged")
# An export has these too. They are worked out anew, and are no cause for a warning.
_DERIVED_COLUMNS = ("story", "predicted", "also", "breaking", "exploring")

# As long as a host name can be.
_MAX_SOURCE_LENGTH = 253
_SUM_LABELS = frozenset({"total", "totals", "grand total", "subtotal", "sum"})


class _Shelved(NamedTuple):
    """Where a row's text waits, on disk, while the rows are sorted."""

    offset: int
    size: int
    fingerprint: str
    opening: str


class _Entry(NamedTuple):
    article: Article
    text: _Shelved
    row_id: RowId


class ArticleFile:
    """Iterating gives each good row: history first, as it arrived, then the rest in file order."""

    def __init__(self, sheet: Sheet, now: int, shelf: IO[bytes], *, needs_links: bool) -> None:
        self.sheet, self._now, self._shelf, self._needs_links = sheet, now, shelf, needs_links
        rows = list(sheet.interpret(sheet.rows(), self._shelve))
        sheet.settle(rows, "published", _COUNTS)
        self._date = partial(read_date, now=now, order=sheet.spelling.date_order)
        self._count = partial(read_count, mark=sheet.spelling.decimal_mark)

        entries = list(_told_apart(sheet.interpret(rows, self._entry)))
        history = [entry for entry in entries if entry.article.history]
        history.sort(key=attrgetter("article.arrived_at"))
        self.with_votes = len(history)
        self._entries = history + [entry for entry in entries if not entry.article.history]

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[Article, Body]]:
        for article, text, _ in self._entries:
            self._shelf.seek(text.offset)
            yield article, Body(self._shelf.read(text.size).decode())

    def row_ids(self) -> dict[str, RowId]:
        """From each article's id to the one that the file knows it by."""
        return {entry.article.id: entry.row_id for entry in self._entries}

    def _shelve(self, row: Row) -> Row:
        text = body_text(row)
        offset, size = self._shelf.tell(), self._shelf.write(text.encode())
        opening = one_line(shortened(text, MAX_SUMMARY_LENGTH), "text")
        row.cells["text"] = _Shelved(offset, size, stable_id(text), opening)
        return row

    def _entry(self, row: Row) -> _Entry:
        text = row.cells["text"]
        assert isinstance(text, _Shelved)
        entry = _Entry(self._article(row, text), text, row_id(row, f"line {row.line}"))
        row.cells.clear()  # so that a large file is not held twice
        return entry

    def _article(self, row: Row, text: _Shelved) -> Article:
        if not (title := words(row, "title")):
            raise ValueError("the title is missing.")
        own_id, url = words(row, "id"), self._link(row)
        source = (words(row, "source") or host_name(url or ""))[:_MAX_SOURCE_LENGTH]
        category = _category(words(row, "category"))
        published, history = optional(row, "published", self._date), self._history(row)
        is_sum = title.rstrip(":").lower() in _SUM_LABELS and not (own_id or url or published)
        if history and is_sum:
            raise ValueError(f"{title!r} is a spreadsheet's sum, not an article. Delete the row.")

        if row.cells.keys() >= {"first_seen", "external_id"} and is_stable_id(own_id):
            # Our own export: the article stays the one it was, so its feed will not bring it again.
            article_id, own_id = own_id, words(row, "external_id")
            first_seen = optional(row, "first_seen", self._date) or self._now
            if words(row, "judged").lower() == "false" and history == History(0):
                history = None
        else:
            # An id alone is not enough, as two files may both count from 1.
            identity = (own_id,) if own_id else (source, category, text.fingerprint)
            article_id = stable_id("row", title, url or "", str(published), *identity)
            first_seen = self._now
        if len(own_id) > MAX_URL_LENGTH:
            raise ValueError(f"the id has over {MAX_URL_LENGTH} characters.")

        return Article(
            article_id,
            title[:MAX_TITLE_LENGTH].rstrip(),
            category,
            first_seen,
            published,
            url,
            source or None,
            summary=words(row, "summary")[:MAX_SUMMARY_LENGTH] or text.opening,
            external_id=own_id or None,
            history=history,
        )

    def _link(self, row: Row) -> str | None:
        try:
            return optional(row, "url", read_link)
        except ValueError as error:
            if self._needs_links:
                raise
            self.sheet.notes.append(f"{Fault(row.line, str(error))} The row goes without it.")
            return None

    def _history(self, row: Row) -> History | None:
        """A row with only its early counts is one whose first day is not over."""
        votes, initial, hour = (optional(row, column, self._count) for column in _COUNTS)
        if (initial, hour) != (None, None) and not self.sheet.has("votes"):
            raise ValueError("initial_votes and hour_votes need a column of votes beside them.")
        return None if votes is None else History(votes, initial, hour)


@contextmanager
def read_articles(
    path: Path, now: int, spelling: Spelling | None = None, *, needs_links: bool = True
) -> Iterator[ArticleFile]:
    """Reads and checks the whole file first. Raises InvalidInputError if it is unusable.

    Where nobody will follow the links, one that cannot be used need not cost its row.
    """
    sheet = Sheet(path, (*_COLUMNS, *_EXPORT_COLUMNS, *_DERIVED_COLUMNS), spelling or Spelling())
    with tempfile.TemporaryFile() as shelf:
        yield ArticleFile(sheet, now, shelf, needs_links=needs_links)


def _category(name: str) -> str:
    try:
        return clean_name(name, "category") if name else DEFAULT_CATEGORY
    except InvalidInputError as error:
        raise ValueError(str(error)) from None


def _told_apart(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    """Numbers the rows that share an id yet differ, if only in votes. True copies keep one id."""
    kinds: Counter[str] = Counter()
    numbers: dict[tuple[Article, str], int] = {}
    for article, text, own_id in entries:
        number = numbers.setdefault((article, text.fingerprint), kinds[article.id])
        kinds[article.id] += number == kinds[article.id]
        if number:
            article = replace(article, id=stable_id(article.id, str(number)))
        yield _Entry(article, text, own_id)
