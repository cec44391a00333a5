"""The conditions that narrow a list. Boards test listings with them, and streams select by them."""

from shared.core.records import Article, Listing, Record, category_key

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
        return self != Filter()

    def matches(self, listing: Listing) -> bool:
        article, category = listing.article, self.category
        return (
            (category is None or category_key(article.category) == category_key(category))
            and (self.feed is None or self.feed in feeds_of(article))
            and (self.source is None or is_within_site(article.source or "", self.source))
            and (self.min_predicted is None or shown_prediction(listing) >= self.min_predicted)
            and (self.after is None or article.listed_at > self.after)
            and (self.before is None or article.listed_at < self.before)
        )


def feeds_of(article: Article) -> tuple[str, ...]:
    """The ids of the feeds in whose lists and counts the article is."""
    return (article.feed,) if article.feed else ()


def is_within_site(source: str, site: str) -> bool:
    return f".{source}".casefold().endswith(f".{site}".casefold())


def shown_prediction(listing: Listing) -> float:
    return round(listing.predicted, PREDICTED_PLACES)
