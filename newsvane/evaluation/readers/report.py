"""Each ranker's top ten for every request, and how good they were."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from newsvane.evaluation.gain import TOP, ndcg
from newsvane.evaluation.readers.logs import Logs, Request
from newsvane.evaluation.readers.replay import Community
from shared.models.lists.filters import EVERYTHING
from shared.models.lists.sorts import Sort
from shared.models.reader.mutes import Mutes
from shared.models.recommend.methods import Method
from shared.models.recommend.ranking import Ranking


class Measures(NamedTuple):
    """A ranker's quality. nDCG, precision and recall are averaged per reader, then over readers."""

    ndcg: float
    precision: float
    recall: float
    coverage: float  # the share of relevant (reader, article) pairs that reached a top ten


class Report(NamedTuple):
    lists: dict[str, dict[Request, list[str]]]  # by ranker
    measures: dict[str, Measures]  # empty if no request says what was relevant
    # Mean absolute error on the articles read: of predicted attention, and of always predicting 0.
    attention_errors: tuple[float, float] | None


def evaluate(
    logs: Logs, window: int, rankers: Sequence[str], progress: Callable[[int, int | None], None]
) -> Report:
    """Measures the rankers. Only the first also ranks requests that have no relevant articles."""
    community = Community(logs, window, trains=Method.BLEND in rankers)
    lists: dict[str, dict[Request, list[str]]] = {ranker: {} for ranker in rankers}
    predictions = {}
    for done, (request, ranking) in enumerate(community.rankings(), start=1):
        for ranker in rankers if request.relevant else rankers[:1]:
            lists[ranker][request] = _top(ranking, community, ranker)
        if request.relevant and Method.ATTENTION in rankers:
            places = ranking.trends.candidates.place_of
            for article in request.relevant & places.keys():
                predictions[request.reader, article] = float(ranking.attention[places[article]])
        progress(1, len(logs.requests) - done)

    pairs = [
        (predicted, reading.attention)
        for (reader, article), predicted in predictions.items()
        if (reading := community.states[reader].readings.get(article))
    ]
    is_judged = any(request.relevant for request in logs.requests)
    return Report(
        lists,
        {ranker: measure(lists[ranker]) for ranker in rankers} if is_judged else {},
        (mean_error(pairs), mean_error([(0, actual) for _, actual in pairs])) if pairs else None,
    )


def measure(lists: dict[Request, list[str]]) -> Measures:
    scores, shown, read = defaultdict(list), set(), set()
    for request, top in lists.items():
        if relevant := request.relevant:
            hits = [article in relevant for article in top]
            gain, found = ndcg(hits, [1] * len(relevant)), sum(hits)
            scores[request.reader].append((gain, found / TOP, found / len(relevant)))
            shown |= {(request.reader, article) for article in top}
            read |= {(request.reader, article) for article in relevant}
    means = np.mean([np.mean(of_reader, axis=0) for of_reader in scores.values()], axis=0)
    gain, precision, recall = means.tolist()
    return Measures(gain, precision, recall, len(shown & read) / len(read))


def mean_error(pairs: Sequence[tuple[float, float]]) -> float:
    return fmean(abs(predicted - actual) for predicted, actual in pairs)


def _top(ranking: Ranking, community: Community, ranker: str) -> list[str]:
    candidates = ranking.candidates
    if ranker == "newest":
        listings = iter(candidates.listings)
    elif ranker == "hot" or ranking.is_hot(Method(ranker)):
        listings = iter(community.snapshot().order(EVERYTHING, Sort.HOT))
    else:
        listings = ranking.listings(Method(ranker), Mutes())
    ids = (listing.article.id for listing in listings)
    return list(islice((id_ for id_ in ids if ranking.current[candidates.place_of[id_]]), TOP))
