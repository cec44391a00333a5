"""Personalises search results: reranks them by the reader's interests, on request."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from shared.core.records import Listing
from shared.models.reader.choices import ReaderProfile
from shared.models.recommend.reordering import by_interest


class Hit(Protocol):
    @property
    def listing(self) -> Listing: ...


H = TypeVar("H", bound=Hit)


def reordered(profile: ReaderProfile, hits: Sequence[H]) -> list[H]:
    """Reranks one page of hits by the reader's interests. No hit moves to another page."""
    texts = [(hit.listing.article.title, hit.listing.article.summary) for hit in hits]
    return [hits[at] for at in by_interest(profile, texts)]
