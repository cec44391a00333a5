"""Scores each ranking on a test collection, with the same jobs and query code as a live site."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from functions.score.job import score
from functions.search.job import index
from functions.search.query import Ranking, search
from functions.search.syntax import parse
from newsvane.evaluation.folder import Folder, read_grades
from newsvane.evaluation.gain import TOP, ndcg
from newsvane.importing.cells import needed_words, optional
from newsvane.importing.rows import Row
from shared.core.errors import InvalidInputError
from shared.core.settings import Settings
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.storage.store import open_embedded

FILES = ("articles", "queries")

_RECALL_DEPTH = 100


class JudgedQuery(NamedTuple):
    text: str
    grades: Mapping[str, float]  # of its relevant articles, by the file's ids


class Quality(NamedTuple):
    ndcg: float  # at 10, with linear gain
    reciprocal_rank: float  # at 10
    recall: float  # at 100


class Report(NamedTuple):
    articles: int
    queries: int
    qualities: dict[Ranking, Quality]


def evaluate(folder: Folder, progress: Callable[[int, int | None], None]) -> Report:
    with TemporaryDirectory() as scratch:
        store = open_embedded(Path(scratch))
        run, lists = Run(store, Settings(data_dir=Path(scratch))), Lists(store)
        with folder.articles(run.clock()) as articles:
            added = store.articles.add(articles)
            row_ids = {article: str(row_id) for article, row_id in articles.row_ids().items()}
        queries = _read_queries(folder, set(row_ids.values()))
        score(run)
        index(run)

        qualities: dict[Ranking, list[Quality]] = {ranking: [] for ranking in Ranking}
        for done, (text, grades) in enumerate(queries, start=1):
            for ranking, found in qualities.items():
                hits = search(
                    store, lists, text, limit=_RECALL_DEPTH, ranking=ranking, snippets=False
                ).hits
                found.append(quality([row_ids[hit.listing.article.id] for hit in hits], grades))
            progress(1, len(queries) - done)
    means = {
        ranking: Quality(*map(fmean, zip(*found, strict=True)))
        for ranking, found in qualities.items()
    }
    return Report(added, len(queries), means)


def quality(ids: Sequence[str], grades: Mapping[str, float]) -> Quality:
    unfound = dict(grades)  # rows may share an id, but its grade counts once
    gains = [unfound.pop(article, 0) for article in ids]
    return Quality(
        ndcg(gains, grades.values()),
        next((1 / place for place, gain in enumerate(gains[:TOP], 1) if gain), 0),
        1 - len(unfound) / len(grades),
    )


def _read_queries(folder: Folder, articles: Collection[str]) -> list[JudgedQuery]:
    with folder.sheet("queries", ("text", "id", "relevant")) as sheet:
        queries = [query for query in sheet.interpret(sheet.rows(), _query) if query.grades]
    relevant = [article for query in queries for article in query.grades]
    missing = sum(article not in articles for article in relevant)
    if missing == len(relevant):
        raise InvalidInputError("No query names the id of an article, in a column named relevant.")
    if missing:
        sheet.notes.append(f"Relevant ids that name no article, and count as missed: {missing:,}.")
    return queries


def _query(row: Row) -> JudgedQuery:
    text = needed_words(row, "text")
    parse(text)  # refuses a query that is past the limits
    return JudgedQuery(text, optional(row, "relevant", read_grades) or {})
