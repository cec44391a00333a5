"""Scores a history of articles as the score and adapt jobs would have done live."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import groupby
from typing import NamedTuple

from shared.core.batches import batched
from shared.core.errors import InvalidInputError
from shared.core.records import Article, Body, Tally
from shared.core.times import DAY, last_midnight, next_midnight
from shared.models.features.context import Context
from shared.models.popularity.feedback import Feedback
from shared.models.popularity.interface import Outcome, Ranker, TrainingExample
from shared.services.predictions import draft_of

# Articles per batch, which bounds the texts held in memory.
_BATCH = 1000
_NEEDED_COLUMNS = {"hour": "hour_votes", "initial": "initial_votes", "gain": "initial_votes"}

Row = tuple[Article, Body]


class Scored(NamedTuple):
    article: Article
    score: float


def check_replayable(articles: Sequence[Article], feedback: Feedback) -> None:
    """Refuses a file that lacks the articles, dates or vote columns that a replay needs."""
    if not articles:
        raise InvalidInputError("The file holds no articles.")
    histories = [article.history for article in articles if article.history]
    if len({article.listed_at for article in articles}) == 1 and not articles[0].published:
        raise InvalidInputError("A replay needs each row's date, in a column named published.")
    column = _NEEDED_COLUMNS.get(feedback)
    if column and histories and all(getattr(history, column) is None for history in histories):
        raise InvalidInputError(f"Feedback {feedback!r} needs a column named {column}.")


def replay(rows: Iterable[Row], ranker: Ranker) -> Iterator[Scored]:
    """Scores time-ordered rows, and learns each at the first midnight after it is a day old."""
    context = Context()
    waiting: deque[tuple[int, list[TrainingExample]]] = deque()
    for today, arrivals in groupby(rows, key=lambda row: last_midnight(row[0].listed_at)):
        while waiting and waiting[0][0] <= today:
            midnight, examples = waiting.popleft()
            ranker.learn(examples, midnight)

        # As in an import, duplicate rows are one article: each is scored, but only one learned.
        copies = (list(same) for _, same in groupby(arrivals, key=lambda row: row[0].id))
        for batch in batched(copies, _BATCH):
            features = context.observe([draft_of(*same[0]) for same in batch])
            for same, seen, score in zip(batch, features, ranker.predict(features), strict=True):
                yield from (Scored(article, score) for article, _ in same)
                if (article := same[0][0]).history:
                    due = next_midnight(article.listed_at + DAY)
                    if not waiting or waiting[-1][0] != due:
                        waiting.append((due, []))
                    waiting[-1][1].append(TrainingExample(seen, Outcome(Tally(), article.history)))


def in_time_order(file: Iterable[Row]) -> Iterator[Row]:
    """Yields the rows by time. Reads `file` twice, so that voted rows' texts can stay on disk.

    Rows without votes are merged in by date, so that hiding a row's votes does not move it.
    """
    unvoted = sorted((row for row in file if not row[0].history), key=_sort_key)
    by_time = groupby((row for row in file if row[0].history), key=lambda row: row[0].listed_at)
    history = (row for _, tied in by_time for row in sorted(tied, key=_sort_key))
    return merge(history, unvoted, key=_sort_key)


def _sort_key(row: Row) -> tuple[int, str]:
    return row[0].listed_at, row[0].id
