"""Related articles: those on the board that are on the same subject as a given one."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from shared.core.records import Listing
from shared.models.features.features import read_features
from shared.models.reader.events import article_terms
from shared.models.reader.marks import ReaderView
from shared.models.reader.term_profile import rank_weights
from shared.models.stories.related import Match, on_same_subject
from shared.services.lists import Lists
from shared.services.personal.for_you import candidates_of
from shared.storage.store import Store

# The best matches by terms, which are in memory, have their features read: half a read unit each.
_SHORTLIST = 16
_MIN_TERM_COSINE = 0.05


def related(store: Store, lists: Lists, article_id: str, view: ReaderView) -> list[Listing]:
    """One article for each story, the closest first, less what the reader has muted or hidden."""
    snapshot = lists.current()
    if (listing := next(iter(lists.uncounted([article_id], snapshot)), None)) is None:
        return []
    article, candidates = listing.article, candidates_of(snapshot)
    cosines = candidates.cosines(rank_weights(article_terms(article.title, article.summary)))
    cosines[candidates.among([article.id])] = 0
    places = np.flatnonzero(cosines >= _MIN_TERM_COSINE)
    if not len(places):
        return []

    mutes, skipped = view.mutes, candidates.stories_of(snapshot.ids_of(view.marks.hidden))

    def best_of_each_story() -> Iterator[tuple[Listing, float]]:
        for place in places[np.argsort(-cosines[places], kind="stable")].tolist():
            other = candidates.listings[place]
            if other.story not in skipped and not mutes.matches(other.article):
                skipped.add(other.story)
                yield other, float(cosines[place])

    shortlist = [(listing, 1.0), *islice(best_of_each_story(), _SHORTLIST)]
    arrivals = store.articles.arrivals(item.article.id for item, _ in shortlist)
    if article.id not in arrivals:
        return []
    own, *matches = (
        Match(item, read_features(arrivals[item.article.id].features), cosine)
        for item, cosine in shortlist
        if item.article.id in arrivals
    )
    return [mutes.without_muted_coverage(other) for other in on_same_subject(own, matches)]
