"""Replays a community in memory, by calling the jobs' and the API's own models on their schedule.

Only storage is left out, which makes it many times faster. A test holds it to the served lists.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import msgpack
from msgspec.structs import replace

from newsvane.evaluation.readers.logs import Logs, Request
from shared.core.records import Article, Body, Listing, Tally
from shared.core.times import DAY, MINUTE, last_midnight
from shared.models.features.context import Context
from shared.models.features.features import Features, read_features
from shared.models.lists.board import Board, worth_keeping
from shared.models.lists.coverage import with_breaking
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Batch, Event, Mark
from shared.models.reader.state import ReaderState
from shared.models.recommend.blend import Blend, ReplayBuffer
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.interactions import InteractionLog
from shared.models.recommend.ranking import Ranking
from shared.models.recommend.review import review
from shared.models.recommend.trends import InteractionArrays, Trends
from shared.models.recommend.visits import BlendTrainer
from shared.models.stories.stories import Stories
from shared.services.lists import Snapshot
from shared.services.predictions import draft_of

# The community's ranker is not replayed, so every article gets an untrained ranker's score.
_NO_PREDICTION = 50.0


class Community:
    def __init__(self, logs: Logs, window: int, *, trains: bool = True) -> None:
        self._logs, self._window, self._trains = logs, window, trains
        self._board = _Board(logs)
        self.states: dict[str, ReaderState] = defaultdict(ReaderState)
        self._stored: dict[str, ReaderState] = defaultdict(ReaderState)  # as of last night
        self._today: dict[str, list[Batch]] = defaultdict(list)
        self._uncounted: deque[tuple[str, Batch]] = deque()
        self._log, self._blend, self._buffer = InteractionLog(), Blend(), ReplayBuffer()
        self._interactions, self._midnight = InteractionArrays(self._log), 0

    def rankings(self) -> Iterator[tuple[Request, Ranking]]:
        """Ranks the requests by time, from earlier events only. A ranking expires at the next."""
        events = deque(self._logs.events)
        for request in sorted(self._logs.requests, key=lambda request: request.time):
            while events and events[0][1].time < request.time:
                self._record(*events.popleft())
            yield request, self._ranking(request.reader, request.time)
        for reader, event in events:
            self._apply(reader, event)

    def snapshot(self) -> Snapshot:
        """The board as the latest request found it."""
        return self._board.snapshot

    def _ranking(self, reader: str, now: int) -> Ranking:
        self._run_jobs(now)
        self._board.advance(now)
        self._interactions.catch_up(self._log)
        trends = Trends(
            self._board.candidates, self._interactions, now - now % MINUTE, self._window
        )
        reader_profile = ReaderProfile(reader, self.states[reader])
        analyses = self._board.analyses
        return Ranking(trends, self._blend, reader_profile, analyses, now, window=self._window)

    def _record(self, reader: str, event: Event) -> None:
        self._run_jobs(event.time)
        batch = self._apply(reader, event)
        self._today[reader].append(batch)
        self._uncounted.append((reader, batch))

    def _apply(self, reader: str, event: Event) -> Batch:
        lengths = {event.article: len(self._logs.texts[event.article])} if event.seconds else {}
        return self.states[reader].apply_events([event], self._logs.articles, lengths, event.time)

    def _run_jobs(self, now: int) -> None:
        if last_midnight(now) > self._midnight:
            if self._today:
                self._adapt(self._midnight + DAY)
            self._midnight = last_midnight(now)
        self._count_events(now)

    def _count_events(self, now: int) -> None:
        while self._uncounted and self._uncounted[0][1].received < now - now % MINUTE:
            reader, batch = self._uncounted.popleft()
            self._log.count(reader, batch, (batch.received // MINUTE + 1) * MINUTE)
            self._board.count_votes(batch)

    def _adapt(self, now: int) -> None:
        self._count_events(now)
        self._board.advance(now)
        self._interactions.catch_up(self._log)
        board = self._board
        trainer = BlendTrainer(
            board.candidates,
            self._interactions,
            self._blend,
            self._buffer,
            board.analyses,
            self._window,
            collects=self._trains,
        )
        studying = {reader for reader, state in self._stored.items() if state.studied}
        for reader in sorted(self._today.keys() | studying):
            state, tail = self._stored[reader], self._today.pop(reader, [])
            review(ReaderProfile(reader, state), tail, lambda: trainer, self._texts, now)
            self.states[reader] = msgpack.decode(msgpack.encode(state), type=ReaderState)
        trainer.train(now)
        self._blend, self._buffer = trainer.blend, trainer.buffer

    def _texts(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        return {key: (self._logs.articles[key].title, self._logs.texts[key]) for key in ids}


class _Board:
    """The articles that have arrived: analysed, grouped into stories and kept as score does."""

    def __init__(self, logs: Logs) -> None:
        self._waiting, self._texts = deque(logs.articles.values()), logs.texts
        self._context, self._stories = Context(), Stories()
        self._features: dict[str, Features] = {}
        self._tallies: dict[str, Tally] = {}
        self._expires: int | None = None  # when the first breaking mark does
        self._board = Board([], written_at=0)
        self.candidates = Candidates([])

    def advance(self, now: int) -> None:
        arrived = []
        while self._waiting and self._waiting[0].listed_at < now:
            arrived.append(self._waiting.popleft())
        if arrived or (self._expires and self._expires <= now):
            listings = [*self._board.listings, *self._scored(arrived)]
            kept, self._expires = with_breaking(worth_keeping(listings, now), now)
            self._board, self.candidates = Board(kept, now), Candidates(kept)
            vars(self).pop("snapshot", None)

    def count_votes(self, batch: Batch) -> None:
        for action in batch.actions:
            up, down = (action.changes.get(mark, 0) for mark in (Mark.LIKED, Mark.DISLIKED))
            if up or down:
                before = self._tallies.get(action.event.article, Tally())
                self._tallies[action.event.article] = Tally(before.up + up, before.down + down)
                vars(self).pop("snapshot", None)

    def analyses(self, ids: Iterable[str]) -> dict[str, Features]:
        return {id_: self._features[id_] for id_ in ids if id_ in self._features}

    @cached_property
    def snapshot(self) -> Snapshot:
        listings = [
            replace(listing, tally=self._tallies.get(listing.article.id, listing.tally))
            for listing in self._board.listings
        ]
        return Snapshot(None, replace(self._board, listings=listings))

    def _scored(self, articles: Sequence[Article]) -> Iterator[Listing]:
        drafts = [draft_of(article, Body(self._texts[article.id])) for article in articles]
        features = list(map(read_features, self._context.observe(drafts)))
        self._features |= zip((article.id for article in articles), features, strict=True)
        for article, story in zip(articles, self._stories.group(articles, features), strict=True):
            yield Listing(article, story, _NO_PREDICTION)
