"""Simulates a community on production's schedule: counting each minute, learning each night."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import msgpack

from newsvane.evaluation.readers.logs import Logs, Request
from shared.core.records import Listing
from shared.core.times import DAY, MINUTE, last_midnight
from shared.models.reader.choices import ReaderProfile
from shared.models.reader.events import Batch, Event
from shared.models.reader.state import ReaderState
from shared.models.reader.weeks import learn_weeks
from shared.models.recommend.blend import Blend, ReplayBuffer
from shared.models.recommend.candidates import Candidates
from shared.models.recommend.interactions import InteractionLog
from shared.models.recommend.ranking import Ranking, unread
from shared.models.recommend.trends import InteractionArrays, Trends
from shared.models.recommend.visits import BlendTrainer

# The logs hold no predictions, so every article gets an untrained ranker's score.
_NO_PREDICTION = 50.0
# Like the board, keep this many of the newest articles however old they are.
_NEWEST = 500


class Community:
    def __init__(self, logs: Logs, window: int, *, trains: bool = True) -> None:
        self._logs, self._window, self._trains = logs, window, trains
        articles = logs.articles.values()
        self._listings = [Listing(article, article.id, _NO_PREDICTION) for article in articles]
        self._arrivals = [article.listed_at for article in articles]
        self._candidates = lru_cache(1)(self._make_candidates)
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

    def _ranking(self, reader: str, now: int) -> Ranking:
        self._run_jobs(now)
        candidates = self._board(now, self._window)
        reader_profile = ReaderProfile(reader, self.states[reader])
        eligible = unread(candidates, reader_profile.state, now, self._window)
        self._interactions.catch_up(self._log)
        trends = Trends(candidates, self._interactions, now - now % MINUTE, only=eligible)
        return Ranking(trends, self._blend, reader_profile, eligible, now, self._window)

    def _record(self, reader: str, event: Event) -> None:
        self._run_jobs(event.time)
        batch = self._apply(reader, event)
        self._today[reader].append(batch)
        self._uncounted.append((reader, batch))

    def _apply(self, reader: str, event: Event) -> Batch:
        lengths = {event.article: len(self._logs.texts[event.article])} if event.seconds else {}
        return self.states[reader].apply_events([event], self._logs.articles, lengths, event.time)

    def _run_jobs(self, now: int) -> None:
        while self._uncounted and self._uncounted[0][1].received < now - now % MINUTE:
            reader, batch = self._uncounted.popleft()
            self._log.count(reader, batch, (batch.received // MINUTE + 1) * MINUTE)
        if last_midnight(now) > self._midnight:
            if self._today:
                self._adapt(self._midnight + DAY)
            self._midnight = last_midnight(now)

    def _adapt(self, now: int) -> None:
        candidates = self._board(now, self._window + DAY)
        self._interactions.catch_up(self._log)
        trainer = BlendTrainer(
            candidates, self._interactions, self._blend, self._buffer, self._window
        )
        studying = {reader for reader, state in self._stored.items() if state.studied}
        for reader in sorted(self._today.keys() | studying):
            state = self._stored[reader]
            reader_profile = ReaderProfile(reader, state)
            trainer.replay(reader_profile, self._today.pop(reader, []), learns=self._trains)
            learn_weeks(state, self._texts, now)
            state.decay_and_trim(now)
            self.states[reader] = msgpack.decode(msgpack.encode(state), type=ReaderState)
        trainer.train(now)
        self._blend, self._buffer = trainer.blend, trainer.buffer

    def _texts(self, ids: Sequence[str]) -> dict[str, tuple[str, str]]:
        return {key: (self._logs.articles[key].title, self._logs.texts[key]) for key in ids}

    def _board(self, now: int, window: int) -> Candidates:
        end = bisect_left(self._arrivals, now)
        return self._candidates(min(bisect_left(self._arrivals, now - window), end - _NEWEST), end)

    def _make_candidates(self, start: int, end: int) -> Candidates:
        return Candidates(self._listings[max(start, 0) : end][::-1])
