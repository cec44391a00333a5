"""The week itself: articles arrive, and each day every reader looks at the lists and votes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from newsvane.evaluation.first_week.site import FOR_YOU, Entry, Site, new_site
from newsvane.evaluation.first_week.weeks import DAYS, TEASER_LENGTH, Labelled, Taste, Week, tastes
from newsvane.feed_server import Item
from shared.core.batches import batched
from shared.core.records import Article
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR, MINUTE, last_midnight
from shared.models.reader.events import Event, Kind
from shared.services.personal.events import record

LISTS = ("hot", "predicted", FOR_YOU)
PAGE = 20
FIRST_SCORED_DAY = 3

# How far a reader looks down each list, in the order that they look.
_LOOKED_AT = {FOR_YOU: PAGE, "hot": PAGE, "new": 60}
# Monday 2 March 2020, at 08:00 UTC. A fixed date makes every run of a week give the same figures.
_FIRST_VISIT = 18_323 * DAY + 8 * HOUR
# Readers who come between two ticks of the score job.
_READERS_PER_MINUTE = 10


class Habit(NamedTuple):
    """A reader's votes in one day. Downvotes make up the total."""

    upvotes: int
    votes: int


ALONE, IN_COMPANY = Habit(upvotes=7, votes=10), Habit(upvotes=2, votes=2)


class Shown(NamedTuple):
    title: str
    source: str | None
    hours_old: int
    category: str
    liked: bool
    fresh: bool  # arrived today or yesterday
    reasons: list[str]


class Visit(NamedTuple):
    """What one reader found on one day, before they voted."""

    day: int
    reader: int
    pages: dict[str, list[Shown]]
    chance: float  # the liked share of the fresh articles that they have not voted on

    def precision(self, name: str) -> float:
        return sum(shown.liked and shown.fresh for shown in self.pages[name]) / PAGE


@dataclass
class _Reader:
    number: int
    id: str
    taste: Taste
    voted: set[int] = field(default_factory=set)  # the articles' times


def play(
    week: Week, articles: Sequence[Labelled], readers: int, settings: Settings
) -> Iterator[Visit]:
    """Yields every visit of the week. `articles` are the rows of the whole file."""
    articles = articles[week.first : week.end]
    with new_site(settings, _FIRST_VISIT - DAY) as site:
        community = [
            _Reader(number, site.store.readers.add(f"reader-{number}", site.now)[0].id, taste)
            for number, taste in enumerate(tastes(week, articles, readers), start=1)
        ]
        simulation = _Simulation(site, week, articles, ALONE if readers == 1 else IN_COMPANY)
        for day in range(1, DAYS + 1):
            simulation.run_until_visit(day)
            for group in batched(community, _READERS_PER_MINUTE):
                yield from (simulation.visit(day, reader) for reader in group)
                site.now += MINUTE
                site.score()


class _Simulation:
    def __init__(self, site: Site, week: Week, articles: Sequence[Labelled], habit: Habit) -> None:
        self._site, self._week, self._habit = site, week, habit
        # An article's time identifies it, as parsing may change its title and its link.
        start = _FIRST_VISIT - DAY
        self._by_time = {
            start + DAY * (2 * row + 1) // (2 * week.per_day): article
            for row, article in enumerate(articles)
        }

    def run_until_visit(self, day: int) -> None:
        """Polls the feeds at midnight, when adapt runs, and again just before the visit."""
        site, visit = self._site, _visit_time(day)
        items = []
        for published, article in self._latest(day, days=1).items():
            text = article.text[:TEASER_LENGTH] if self._week.teasers else article.text
            paragraphs = [line for line in text.splitlines() if line]
            items.append((article.source, Item(article.title, article.url, published, paragraphs)))
        site.now = midnight = last_midnight(visit)
        site.receive((source, item) for source, item in items if item.published <= midnight)
        site.adapt()
        site.now = visit
        site.receive((source, item) for source, item in items if item.published > midnight)

    def visit(self, day: int, reader: _Reader) -> Visit:
        pages = {name: self._page(name, reader) for name in (*LISTS, "new")}
        fresh = self._latest(day, days=2)
        unvoted = fresh.keys() - reader.voted
        chance = fmean([fresh[time].category in reader.taste.liked for time in unvoted] or [0])
        self._vote(reader, [entry.article for name in _LOOKED_AT for entry in pages[name]])
        shown = {name: [self._shown(day, reader, entry) for entry in pages[name]] for name in LISTS}
        return Visit(day, reader.number, shown, chance)

    def _page(self, name: str, reader: _Reader) -> list[Entry]:
        length = _LOOKED_AT.get(name, PAGE)
        spare = 0 if name == FOR_YOU else len(reader.voted)  # For you leaves these out itself
        entries = self._site.page(name, reader.id, length + spare)
        return [entry for entry in entries if entry.article.listed_at not in reader.voted][:length]

    def _vote(self, reader: _Reader, looked_at: Sequence[Article]) -> None:
        site, seen = self._site, list({article.id: article for article in looked_at}.values())
        liked, disliked = (
            [article for article in seen if self._category(article) in categories]
            for categories in reader.taste
        )
        liked = liked[: self._habit.upvotes]
        disliked = disliked[: self._habit.votes - len(liked)]
        kinds = {Kind.SEEN: seen, Kind.OPEN: liked, Kind.LIKE: liked, Kind.DISLIKE: disliked}
        events = [Event(article.id, kind, site.now) for kind in kinds for article in kinds[kind]]
        record(site.store, site.lists, reader.id, events, site.now)
        reader.voted |= {article.listed_at for article in liked + disliked}

    def _shown(self, day: int, reader: _Reader, entry: Entry) -> Shown:
        article, category = entry.article, self._category(entry.article)
        return Shown(
            article.title,
            article.source,
            (self._site.now - article.listed_at) // HOUR,
            category,
            liked=category in reader.taste.liked,
            fresh=article.listed_at > _visit_time(day - 2),
            reasons=entry.reasons,
        )

    def _category(self, article: Article) -> str:
        return self._by_time[article.listed_at].category

    def _latest(self, day: int, days: int) -> dict[int, Labelled]:
        """The articles of the last `days` days before a day's visit, by time."""
        since, until = _visit_time(day - days), _visit_time(day)
        return {time: article for time, article in self._by_time.items() if since < time <= until}


def _visit_time(day: int) -> int:
    return _FIRST_VISIT + (day - 1) * DAY
