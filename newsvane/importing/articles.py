"""A file's rows as articles, in time order. Needs no store."""

import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from msgspec.structs import replace

from newsvane.importing import cells
from newsvane.importing.cells import RowId, needed_words, optional, words
from newsvane.importing.dates import read_date
from newsvane.importing.dialect import Dialect
from newsvane.importing.numbers import read_count
from newsvane.importing.rows import Fault, Row
from newsvane.importing.sheet import Sheet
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
from shared.feeds.conversion import author_name, with_main_file
from shared.net.links import host_name

T = TypeVar("T")

_COUNTS = ("votes", "initial_votes", "hour_votes")
_COLUMNS = ("title", "id", "published", "text", "summary", "url", "source", "category", *_COUNTS)
_MEDIA_COLUMNS = ("author", "image", "enclosures", "comments_url")
_EXPORT_COLUMNS = ("external_id", "first_seen", "judged")
# Columns of an export that Newsvane recomputes, so import skips them without a warning.
_DERIVED_COLUMNS = ("story", "predicted", "also", "breaking", "exploring", "feeds")

# The maximum length of a DNS host name.
_MAX_SOURCE_LENGTH = 253
_SUM_LABELS = frozenset({"total", "totals", "grand total", "subtotal", "sum"})


class _SpilledText(NamedTuple):
    """Where a row's text is in the spill file, which holds it while the rows are sorted."""

    offset: int
    size: int
    fingerprint: str
    summary: str


class _Entry(NamedTuple):
    article: Article
    text: _SpilledText
    row_id: RowId
    story: str


class ArticleFile:
    """Yields the valid rows: those with votes first, by time, then the rest in file order."""

    def __init__(self, sheet: Sheet, now: int, spill: IO[bytes], *, needs_links: bool) -> None:
        self.sheet, self._now, self._spill, self._needs_links = sheet, now, spill, needs_links
        rows = list(sheet.interpret(sheet.rows(), self._spill_text))
        sheet.settle(rows, "published", _COUNTS)
        self._date = partial(read_date, now=now, order=sheet.dialect.date_order)
        self._count = partial(read_count, mark=sheet.dialect.decimal_mark)

        entries = list(_with_distinct_ids(sheet.interpret(rows, self._entry)))
        history = [entry for entry in entries if entry.article.history]
        history.sort(key=attrgetter("article.arrived_at"))
        self.with_votes = len(history)
        self._entries = history + [entry for entry in entries if not entry.article.history]

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[tuple[Article, Body]]:
        for article, text, *_ in self._entries:
            self._spill.seek(text.offset)
            body = Body(self._spill.read(text.size).decode(), enclosures=article.enclosures)
            yield with_main_file(article, body)

    def row_ids(self) -> dict[str, RowId]:
        """Maps each article's id to its row's id in the file."""
        return {entry.article.id: entry.row_id for entry in self._entries}

    def stories(self) -> dict[str, str]:
        """Maps each article's id to its story in the file, which only an evaluation reads."""
        return {entry.article.id: entry.story for entry in self._entries}

    def _spill_text(self, row: Row) -> Row:
        text = cells.body_text(row)
        offset, size = self._spill.tell(), self._spill.write(text.encode())
        summary = cells.one_line(shortened(text, MAX_SUMMARY_LENGTH), "text")
        row.cells["text"] = _SpilledText(offset, size, stable_id(text), summary)
        return row

    def _entry(self, row: Row) -> _Entry:
        text = row.cells["text"]
        assert isinstance(text, _SpilledText)
        row_id = cells.row_id(row, f"line {row.line}")
        story = optional(row, "story", _story_key) or ""
        entry = _Entry(self._article(row, text), text, row_id, story)
        row.cells.clear()  # so that a large file is not held twice
        return entry

    def _article(self, row: Row, text: _SpilledText) -> Article:
        title, own_id, url = needed_words(row, "title"), words(row, "id"), self._link(row)
        source = (words(row, "source") or host_name(url or ""))[:_MAX_SOURCE_LENGTH]
        category = clean_name(words(row, "category") or DEFAULT_CATEGORY, "category")
        published, history = optional(row, "published", self._date), self._history(row)
        is_sum = title.rstrip(":").lower() in _SUM_LABELS and not (own_id or url or published)
        if history and is_sum:
            raise ValueError(f"{title!r} is a spreadsheet's sum, not an article. Delete the row.")

        if row.cells.keys() >= {"first_seen", "external_id"} and is_stable_id(own_id):
            # Our own export. The article keeps its id, so that its feed does not add it again.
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
            summary=words(row, "summary")[:MAX_SUMMARY_LENGTH] or text.summary,
            external_id=own_id or None,
            history=history,
            author=self._extra(row, "author", lambda name: author_name(cells.one_line(name, "it"))),
            image=self._extra(row, "image", cells.read_link),
            enclosures=self._extra(row, "enclosures", cells.read_enclosures) or (),
            comments_url=self._extra(row, "comments_url", cells.read_link),
        )

    def _link(self, row: Row) -> str | None:
        return (optional if self._needs_links else self._extra)(row, "url", cells.read_link)

    def _extra(self, row: Row, column: str, read: Callable[[object], T]) -> T | None:
        """A cell that the row can do without, so that a bad one is only noted."""
        try:
            return optional(row, column, read)
        except ValueError as error:
            self.sheet.notes.append(f"{Fault(row.line, str(error))} The row goes without it.")
            return None

    def _history(self, row: Row) -> History | None:
        """The row's vote counts, or None if `votes` is blank, as when its first day is not over."""
        votes, initial, hour = (optional(row, column, self._count) for column in _COUNTS)
        if (initial, hour) != (None, None) and not self.sheet.has("votes"):
            raise ValueError("initial_votes and hour_votes need a column of votes beside them.")
        return None if votes is None else History(votes, initial, hour)


@contextmanager
def read_articles(
    path: Path, now: int, dialect: Dialect | None = None, *, needs_links: bool = True
) -> Iterator[ArticleFile]:
    """Reads and checks the whole file first. Raises InvalidInputError if it is unusable.

    Without needs_links, a row with an unusable link is kept, and only the link is dropped.
    """
    sheet = Sheet(
        path,
        (*_COLUMNS, *_MEDIA_COLUMNS, *_EXPORT_COLUMNS, *_DERIVED_COLUMNS),
        dialect or Dialect(),
    )
    with tempfile.TemporaryFile() as spill:
        yield ArticleFile(sheet, now, spill, needs_links=needs_links)


def _story_key(value: object) -> str:
    """A story's name, whatever the case and width of its characters."""
    return unicodedata.normalize("NFKC", cells.one_line(value, "story")).casefold()


def _with_distinct_ids(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    """Gives new ids to rows that share an id but differ in any field. Exact copies keep theirs."""
    variants: Counter[str] = Counter()
    numbers: dict[tuple[Article, str], int] = {}
    for article, text, own_id, story in entries:
        number = numbers.setdefault((article, text.fingerprint), variants[article.id])
        variants[article.id] += number == variants[article.id]
        if number:
            article = replace(article, id=stable_id(article.id, str(number)))
        yield _Entry(article, text, own_id, story)
