"""`eval readers` must give the lists that the real jobs, store and service give."""

from random import Random

from functions.adapt.job import adapt
from functions.score.job import score
from newsvane.evaluation.readers.logs import Logs, Request
from newsvane.evaluation.readers.report import evaluate
from shared.core.times import DAY, HOUR, MINUTE, last_midnight
from shared.models.lists.board import OPEN_FOR
from shared.models.reader.events import Event, Kind
from shared.models.recommend.methods import Method
from shared.services.lists import Lists
from shared.services.personal.events import record
from shared.services.personal.for_you import for_you
from shared.storage.snapshots.interactions import BLEND, REVIEWING
from tests.support.samples import WORDS, about

DAYS = 4
METHODS = Method.BLEND, Method.TWO_STAGE, Method.TRENDING
# No votes, since the replay leaves out the prediction that is learned from them.
KINDS = Kind.OPEN, Kind.OPEN, Kind.SEEN, Kind.BOOKMARK, Kind.HIDE


def community(readers, start):
    random, subjects = Random(1), list(WORDS)
    offered = [
        about(subjects[n % 2], n, start + n // 2 * 4 * HOUR, source=f"paper{n % 5}.example")
        for n in range(DAYS * 12)
    ]
    offered.sort(key=lambda pair: pair[0].arrival_order)
    events, requests = [], []
    for time in sorted(random.sample(range(start + DAY // 2 + 7, start + DAYS * DAY, 600), 50)):
        reader = random.choice(readers)
        requests.append(Request(time, time, reader, frozenset("?")))
        arrived = [card for card, _ in offered if card.first_seen < time]
        for delay, card in enumerate(random.sample(arrived, 3), start=1):
            events.append((reader, Event(card.id, random.choice(KINDS), time + delay)))
    cards, texts = {card.id: card for card, _ in offered}, {c.id: b.text for c, b in offered}
    return offered, Logs(cards, texts, {}, events, requests)


def test_the_replay_gives_the_lists_that_are_served(run, store, clock, monkeypatch):
    monkeypatch.setattr("shared.models.recommend.blend.MIN_EXAMPLES", 10)
    start, lists = last_midnight(clock()) + HOUR, Lists(store)
    readers = [store.readers.add(f"reader {number}", start)[0].id for number in range(6)]
    offered, logs = community(readers, start)
    served = {method: {} for method in METHODS}

    def ask(request):
        for method in METHODS:
            page = for_you(
                store, lists, store.readers.get(request.reader), clock(), method=method, limit=10
            )
            served[method][request] = [pick.listing.article.id for pick in page.picks]

    ticks = {card.first_seen for card, _ in offered}
    ticks |= {(event.time // MINUTE + 1) * MINUTE for _, event in logs.events}
    steps = [
        *((pair[0].first_seen, store.articles.add, [pair]) for pair in offered),
        *((time, score, run) for time in ticks),
        *((last_midnight(start) + day * DAY, adapt, run) for day in range(1, DAYS + 1)),
        *((request.time, ask, request) for request in logs.requests),
        *((e.time, record, store, lists, reader, [e], e.time) for reader, e in logs.events),
    ]
    for clock.now, step, *arguments in sorted(steps, key=lambda step: step[0]):
        step(*arguments)

    assert BLEND in store.heads.read(REVIEWING).blobs
    assert evaluate(logs, OPEN_FOR, METHODS, lambda done, left: None).lists == served
