"""Reranks a list that is already ordered, such as search results, by a reader's interests."""

from collections.abc import Sequence

from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import article_terms
from shared.models.reader.term_profile import cosine, rank_weights

# Added to the best cosine before scaling by it, so that a page of weak matches hardly moves.
_SMOOTHING = 0.05


def by_interest(reader_profile: ReaderProfile, texts: Sequence[tuple[str, str]]) -> list[int]:
    """Reranked indexes of the (title, summary) pairs. Interest and original rank weigh equally."""
    vectors = [rank_weights(article_terms(title, summary)) for title, summary in texts]
    concepts, terms = reader_profile.concept_terms, reader_profile.terms
    interest = [cosine(vector, concepts) + cosine(vector, terms) for vector in vectors]
    scale = max(map(abs, interest), default=0) + _SMOOTHING
    return sorted(range(len(texts)), key=lambda at: at / len(texts) - interest[at] / scale)
