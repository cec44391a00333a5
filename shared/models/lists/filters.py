"""The conditions that narrow a list. Boards test listings with them, and streams select by them."""

from msgspec.structs import asdict

from shared.core.records import Listing, Record, category_key

# The API shows a prediction to this many places, and a threshold is compared with what it shows.
PREDICTED_PLACES = 4


class Filter(Record, frozen=True):
    """An article passes if it meets every condition that is given."""

    category: str | None = None  # in any letter case
    feed: str | None = None
    source: str | None = None  # in any letter case; a site covers its subdomains
    min_predicted: float | None = None
    # Bounds on the time in lists. An article at exactly that time is left out.
    after: int | None = None
    before: int | None = None
    unread: bool | None = None  # False keeps only what is read; `matches` leaves this to the reader

    def __bool__(self) -> bool:
        return self != EVERYTHING

    def conditions(self) -> list[str]:
        """Those that are given, less the category, as text that tells one list from another."""
        given = asdict(self).items()
        return [
            f"{name}={value}" for name, value in given if value is not None and name != "category"
        ]

    def matches(self, listing: Listing) -> bool:
        article, category = listing.article, self.category
        return (
            (category is None or category_key(article.category) == category_key(category))
            and (self.feed is None or self.feed in article.feeds)
            and (self.source is None or is_within_site(article.source or "", self.source))
            and (self.min_predicted is None or shown_prediction(listing) >= self.min_predicted)
            and (self.after is None or article.listed_at > self.after)
            and (self.before is None or article.listed_at < self.before)
        )


EVERYTHING = Filter()


def is_within_site(source: str, site: str) -> bool:
    return f".{source}".casefold().endswith(f".{site}".casefold())


def shown_prediction(listing: Listing) -> float:
    return round(listing.predicted, PREDICTED_PLACES)
