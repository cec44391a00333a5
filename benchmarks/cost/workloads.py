"""The sites that are priced."""

from typing import NamedTuple

# One reader's requests in a day.
MIX = {"list": 35, "article": 20, "events": 20, "vote": 10, "for you": 10, "search": 5}
_ARTICLES_A_FEED = 5  # a day


class Workload(NamedTuple):
    feeds: int  # each is polled hourly
    readers: int

    @property
    def articles(self) -> int:
        """In a day."""
        return self.feeds * _ARTICLES_A_FEED

    @property
    def requests(self) -> int:
        """In a day."""
        return self.readers * sum(MIX.values())


BUSY = Workload(feeds=1000, readers=100)
SMALL = Workload(feeds=150, readers=1)
