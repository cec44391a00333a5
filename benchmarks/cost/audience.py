"""Long-time readers, and the requests that they make."""

import base64
import gzip
import json
import random
import re
from itertools import count
from typing import Any

from benchmarks.cost.publishers import CATEGORIES
from benchmarks.cost.workloads import MIX
from shared.core.records import Article
from shared.core.times import DAY
from shared.models.reader.events import Event, Kind
from shared.models.reader.state import ReaderState
from shared.models.recommend.interactions import InteractionLog
from shared.storage.snapshots.interactions import COUNTING
from shared.storage.store import Store
from shared.text.stop_words import STOP_WORDS
from tests.support.gateway import Gateway

_SORTS = {"hot": 20, "new": 7, "top": 4, "predicted": 4}


class Audience:
    def __init__(self, store: Store, readers: int, now: int) -> None:
        self.sought: list[str] = []
        self._rng, self._event_ids = random.Random(0), count()
        self._readers = [store.readers.add(f"reader {n}", now) for n in range(readers)]
        self._shown: list[dict[str, Any]] = []

    def give_history(self, store: Store, articles: list[Article], now: int) -> None:
        """Fills reader states and the interaction log to their limits, and casts a day's votes."""
        met = self._rng.sample(articles, 2000)
        events = [Event(item.id, Kind.SEEN, now) for item in met]
        events += [Event(item.id, Kind.OPEN, now, id=item.id) for item in met[:1000]]
        state, activity = ReaderState(), InteractionLog()
        batch = state.apply_events(events, {item.id: item for item in met}, {}, now)
        state.decay_and_trim(now)
        for reader, _ in self._readers:
            store.table.write(
                store.event_logs.state_write(store.event_logs.get(reader.id), state, 0)
            )
            for article in self._rng.sample(articles, MIX["vote"]):
                store.votes.cast(reader.id, article, 1, now)
            activity._add(
                (now, now - self._rng.randrange(DAY), reader.id, item.id, 0, 1)
                for item in self._rng.sample(articles, 2 * len(batch.actions) * 9 // 10)
            )
        store.heads.commit(
            store.heads.resume(COUNTING), now, parts=store.interactions.log_part(activity)
        )

    def request(self) -> tuple[Any, ...]:
        """The next request, as arguments for `send`."""
        rng = self._rng
        [kind] = rng.choices(list(MIX), list(MIX.values())) if self._shown else ["list"]
        article = rng.choice(self._shown) if self._shown else {}
        if kind == "list":
            query = {"sort": rng.choices(list(_SORTS), list(_SORTS.values()))[0]}
            query |= rng.choice([{}, {"category": rng.choice(CATEGORIES)}])
            return kind, "GET", "/articles", None, query
        if kind == "article":
            return kind, "GET", f"/articles/{article['id']}", None, {}
        if kind == "events":
            return kind, "POST", "/events", {"events": self._events(article["id"])}, {}
        if kind == "vote":
            value = rng.choice([1, 1, 1, -1])
            return kind, "PUT", f"/articles/{article['id']}/vote", {"value": value}, {}
        if kind == "for you":
            return kind, "GET", "/me/for-you", None, {}
        words = re.findall("[a-z]{2,}", article["title"].lower())
        words = [word for word in words if word not in STOP_WORDS["english"]]
        words = rng.sample(words, min(len(words), rng.randint(1, 3))) or ["news"]
        self.sought += words
        return kind, "GET", "/search", None, {"q": " ".join(words)}

    def send(self, gateway: Gateway, method: str, path: str, body: Any, query: Any) -> bytes:
        _, token = self._rng.choice(self._readers)
        answer = gateway.request(
            token, method, f"/api/v1{path}", body, headers={"accept-encoding": "gzip"}, **query
        )
        assert answer["statusCode"] == 200, answer
        content = answer["body"]
        return base64.b64decode(content) if answer["isBase64Encoded"] else content.encode()

    def look_at(self, content: bytes) -> None:
        """Later requests are about what the last few lists showed."""
        page = json.loads(gzip.decompress(content) if content[0] == 0x1F else content)
        self._shown = [*self._shown, *page["items"]][-200:]

    def _events(self, opened: str) -> list[dict[str, Any]]:
        seen = self._rng.choices(self._shown, k=10)
        events = [{"article": item["id"], "kind": "seen"} for item in seen]
        events += [{"article": opened, "kind": "open", "seconds": self._rng.randint(5, 200)}]
        return [event | {"id": str(next(self._event_ids))} for event in events]
