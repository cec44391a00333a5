"""Moves what suits a reader's interests up a list that something else has ordered."""

from collections.abc import Sequence

from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import article_terms
from shared.models.reader.term_profile import cosine, rank_weights

# Below about this cosine, the best match of a page is no match, and should move little.
_FAINT = 0.05


def by_interest(reader_profile: ReaderProfile, texts: Sequence[tuple[str, str]]) -> list[int]:
    """The indexes of the titles and summaries, by interest and their old place in equal parts."""
    vectors = [rank_weights(article_terms(title, summary)) for title, summary in texts]
    interest = [
        cosine(one, reader_profile.concept_terms) + cosine(one, reader_profile.terms)
        for one in vectors
    ]
    scale = max(map(abs, interest), default=0) + _FAINT
    return sorted(range(len(texts)), key=lambda at: at / len(texts) - interest[at] / scale)
