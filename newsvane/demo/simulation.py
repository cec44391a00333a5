"""Simulates a few days of a small community's reading and voting, through the real jobs."""

from dataclasses import dataclass, replace
from random import Random

from functions.adapt.job import adapt
from functions.aggregate.job import aggregate
from functions.score.job import score
from functions.search.job import index
from newsvane.demo.samples import Sample, Samples
from newsvane.feed_server import FeedServer, Item
from shared.core.records import Listing, Reader
from shared.core.times import DAY, HOUR, MINUTE
from shared.runtime.jobs import Run, perform
from shared.services.lists import Lists
from shared.services.personal.events import vote
from shared.storage.content.feeds import Subscription
from shared.storage.content.votes import VoteValue

READERS = 12
LIKED = ("astronomy", "open source", "transport")
DISLIKED = ("crypto", "diets", "property")

# Percent chances that a reader votes an article up, down or not at all.
_VOTES: tuple[VoteValue, ...] = (1, -1, 0)
_CHANCES = dict.fromkeys(LIKED, (65, 3, 32)) | dict.fromkeys(DISLIKED, (7, 25, 68))
_INDIFFERENT = (25, 5, 70)
_SEED = 1
_BETWEEN_ARTICLES = 37 * MINUTE


@dataclass(frozen=True)
class Outcome:
    days: int
    votes: int
    # Today's articles by predicted score: on a control site with no votes, and in the community.
    before: list[Listing]
    after: list[Listing]


def simulate(samples: Samples, feed_server: FeedServer, community: Run, control: Run) -> Outcome:
    """Replays the sample days up to now. `control` polls the same feeds, but has no readers."""
    now, random = community.clock(), Random(_SEED)
    days = max(sample.day for sample in samples.articles)
    start = now - days * DAY
    readers = [community.store.readers.add(f"reader-{n + 1}", start)[0] for n in range(READERS)]
    channels = {outlet.host: feed_server.add(outlet.name) for outlet in samples.outlets}
    for run in community, control:
        run.store.feeds.add(
            Subscription(channels[outlet.host].address, outlet.category)
            for outlet in samples.outlets
        )

    votes = 0
    for day in range(days, -1, -1):
        time = now - day * DAY
        todays = {sample.url: sample for sample in samples.articles if sample.day == day}
        for age, sample in enumerate(todays.values(), start=1):
            published = time - age * _BETWEEN_ARTICLES
            item = Item(sample.title, sample.url, published, sample.paragraphs)
            channels[sample.host].items.append(item)
        _run_jobs(_at(community, time))
        if day:
            votes += _vote(_at(community, time + HOUR), readers, todays, random)

    _run_jobs(_at(control, now))
    return Outcome(days, votes, _ranked(control, todays), _ranked(community, todays))


def _at(run: Run, time: int) -> Run:
    return replace(run, clock=lambda: time)


def _run_jobs(run: Run) -> None:
    perform("adapt", adapt, run)
    perform("aggregate", aggregate, replace(run, force=True))
    perform("score", score, run)
    perform("search", index, run)


def _vote(run: Run, readers: list[Reader], samples: dict[str, Sample], random: Random) -> int:
    articles = {listing.article.url: listing.article for listing in _ranked(run, samples)}
    cast = 0
    for url, sample in samples.items():
        values = random.choices(_VOTES, _CHANCES.get(sample.subject, _INDIFFERENT), k=len(readers))
        for reader, value in zip(readers, values, strict=True):
            if value:
                vote(run.store, reader.id, articles[url], value, run.clock())
                cast += 1
    return cast


def _ranked(run: Run, samples: dict[str, Sample]) -> list[Listing]:
    """The samples by predicted score, without collapsing each story to one article."""
    board = Lists(run.store).current().board
    todays = (listing for listing in board.listings if listing.article.url in samples)
    return sorted(todays, key=lambda listing: listing.predicted, reverse=True)
