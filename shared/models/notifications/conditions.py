"""Which articles a rule is about."""

from collections.abc import Mapping
from math import inf

from shared.core.records import Listing, Record
from shared.models.lists.board import Board
from shared.models.lists.filters import Filter

# An article is recommended if it is predicted above this share of the newest articles.
_RECOMMENDED_ABOVE = 0.9
# Enough for a steady threshold, and few enough to follow the profiles as they change.
_NEWEST = 500


class Conditions(Record, frozen=True):
    """An article matches if it meets every condition that is given."""

    category: str | None = None
    feed: str | None = None
    source: str | None = None
    query: str | None = None  # `matches` leaves this to the search engine
    min_predicted: float | None = None
    recommended: bool = False
    min_votes: int | None = None
    breaking: bool = False

    @property
    def are_met_later(self) -> bool:
        """Whether an article can come to meet them after it has arrived."""
        return self.min_votes is not None or self.breaking

    def has_taken_off(self, listing: Listing) -> bool:
        """Whether it meets the conditions that an article can come to meet later.

        Votes count by weight, so new accounts cannot fill a channel. Imported votes do not count.
        """
        has_votes = self.min_votes is None or listing.tally.weighted >= self.min_votes
        return has_votes and (listing.breaking or not self.breaking)

    def matches(self, listing: Listing, recommended_above: float) -> bool:
        wanted = Filter(
            category=self.category,
            feed=self.feed,
            source=self.source,
            min_predicted=self.min_predicted,
        )
        return (
            wanted.matches(listing)
            and self.has_taken_off(listing)
            and (not self.recommended or listing.predicted > recommended_above)
        )

    def in_words(self, feed_titles: Mapping[str, str]) -> str:
        phrases = [
            self.category and f"in the category {self.category}",
            self.feed and f"from {feed_titles.get(self.feed, 'a feed that was removed')}",
            self.source and f"on {self.source}",
            self.query and f"matching “{self.query}”",
            self.min_predicted is not None and f"predicted {self.min_predicted:g} or more",
            self.recommended and "that you are likely to vote for",
            self.min_votes and f"with {self.min_votes} or more votes",
            self.breaking and "of a breaking story",
        ]
        given = ", ".join(phrase for phrase in phrases if phrase)
        return f"Articles {given}" if given else "Every new article"


def recommended_above(board: Board) -> float:
    """A rank, not a fixed score: with few votes, all predictions lie close to the middle."""
    predictions = sorted(listing.predicted for listing in board.listings[:_NEWEST])
    if not (board.learned and predictions):
        return inf
    return predictions[int(_RECOMMENDED_ABOVE * (len(predictions) - 1))]
