"""A folder of articles, events and requests, read and checked."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from newsvane.evaluation.folder import Folder, read_grades
from newsvane.importing.cells import RowId, needed_words, optional, row_id
from newsvane.importing.dates import read_date
from newsvane.importing.dialect import DecimalMark, Dialect
from newsvane.importing.numbers import read_number
from newsvane.importing.rows import Row
from shared.core.errors import InvalidInputError
from shared.core.records import Article
from shared.models.reader.events import Event, Kind
from shared.models.reader.state import MAX_READING

FILES = ("articles", "events", "requests")

# Other sites' names for our event kinds. A follow or a comment counts as a share.
_KINDS = {kind.value: kind for kind in Kind} | {
    "impression": Kind.SEEN,
    "view": Kind.OPEN,
    "pageview": Kind.OPEN,
    "click": Kind.OPEN,
    "upvote": Kind.LIKE,
    "downvote": Kind.DISLIKE,
    "save": Kind.BOOKMARK,
    "follow": Kind.SHARE,
    "comment": Kind.SHARE,
}
_KINDS_SHOWN = 10

ReaderEvent = tuple[str, Event]  # the reader's id and the event


class Request(NamedTuple):
    id: RowId
    time: int
    reader: str
    relevant: frozenset[str]


class Logs(NamedTuple):
    """The parsed input files. Articles are keyed by the file's ids, converted to text."""

    articles: dict[str, Article]  # in time order, as are the events
    texts: dict[str, str]
    row_ids: dict[str, RowId]
    events: list[ReaderEvent]
    requests: list[Request]  # in the file's order


def read_logs(folder: Folder, now: int, kinds: Mapping[str, str] | None = None) -> Logs:
    """Reads articles, events and requests. `kinds` maps the log's event names to Newsvane's."""
    named, texts, row_ids = dict[str, Article](), {}, {}
    with folder.articles(now) as file:
        if not file.sheet.has("id"):
            raise InvalidInputError("Found no column named id. Name it, as in --column id=Key.")
        original = file.row_ids()
        for article, body in file:
            name = str(original[article.id])
            # Of rows that share an id, keep the earliest, so that no event precedes its article.
            if name not in named or article.listed_at < named[name].listed_at:
                named[name], texts[name], row_ids[name] = article, body.text, original[article.id]

    events = _read_events(folder, now, _KINDS | _custom_kinds(kinds or {}), named)
    first_event = {event.article: event.time for _, event in reversed(events)}
    articles = [
        # Imported votes are dropped, because they would leak the future.
        replace(row, id=name, first_seen=row.published or first_event.get(name, now), history=None)
        for name, row in named.items()
    ]
    articles.sort(key=lambda article: article.listed_at)
    by_id = {article.id: article for article in articles}
    return Logs(by_id, texts, row_ids, events, _read_requests(folder, now, by_id))


def _custom_kinds(kinds: Mapping[str, str]) -> dict[str, Kind]:
    try:
        return {original.lower(): Kind(ours.strip().lower()) for original, ours in kinds.items()}
    except ValueError:
        raise InvalidInputError(f"--kind must end in one of {', '.join(Kind)}.") from None


def _read_events(
    folder: Folder, now: int, kinds: Mapping[str, Kind], articles: Mapping[str, Article]
) -> list[ReaderEvent]:
    unknown: Counter[str] = Counter()

    def reader_event(row: Row) -> ReaderEvent | None:
        name = needed_words(row, "kind").lower()
        if name not in kinds:
            unknown[name] += 1
            return None
        seconds = optional(row, "seconds", partial(_seconds, mark=sheet.dialect.decimal_mark))
        article, time = needed_words(row, "article"), _time(row, sheet.dialect, now)
        return needed_words(row, "reader"), Event(article, kinds[name], time, seconds or 0)

    with folder.sheet("events", ("reader", "time", "article", "kind", "seconds", "id")) as sheet:
        rows = list(sheet.rows())
        sheet.settle(rows, "time", ["seconds"])
        events = list(filter(None, sheet.interpret(rows, reader_event)))
        if unknown:
            listed = ", ".join(f"{kind!r} ({n:,})" for kind, n in unknown.most_common(_KINDS_SHOWN))
            sheet.notes.append(f"Events of unknown kinds are left out: {listed}. See --kind.")
        known = [(reader, event) for reader, event in events if event.article in articles]
        if orphans := len(events) - len(known):
            sheet.notes.append(f"Events that name no article's id are left out: {orphans:,}.")
        if (rows or sheet.faults) and not known:
            raise InvalidInputError(f"No event can be used. {next(sheet.remarks())}")
    return sorted(known, key=lambda pair: pair[1].time)


def _read_requests(folder: Folder, now: int, articles: Mapping[str, Article]) -> list[Request]:
    def request(row: Row) -> Request:
        relevant = frozenset(optional(row, "relevant", read_grades) or ())
        time, reader = _time(row, sheet.dialect, now), needed_words(row, "reader")
        return Request(row_id(row, f"line {row.line}"), time, reader, relevant)

    with folder.sheet("requests", ("reader", "time", "id", "relevant")) as sheet:
        rows = list(sheet.rows())
        sheet.settle(rows, "time", [])
        if not (requests := list(sheet.interpret(rows, request))):
            raise InvalidInputError(f"No request can be used. {next(sheet.remarks(), '')}")
    if missing := sum(name not in articles for request in requests for name in request.relevant):
        sheet.notes.append(f"Relevant ids that name no article, and count as missed: {missing:,}.")
    return requests


def _time(row: Row, dialect: Dialect, now: int) -> int:
    time = optional(row, "time", partial(read_date, now=now, order=dialect.date_order))
    if time is None:
        raise ValueError("the time is missing.")
    return time


def _seconds(value: object, mark: DecimalMark | None) -> float:
    if (seconds := float(read_number(value, mark))) < 0:
        raise ValueError("is below 0.")
    return min(seconds, MAX_READING)
