"""The stormy schedules, with the notify job in them and a receiver that is down for a day."""

from functools import partial

import pytest

from functions.notify.job import notify
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR
from shared.runtime.jobs import perform
from shared.services.lists import Lists
from shared.services.notifications.rules import Filters, add_rule
from tests.faults import newsroom
from tests.faults.schedules import StormySite, seeds, standing_in
from tests.support.receivers import Receiver


@pytest.mark.parametrize("seed", seeds(usually=3))
def test_a_receiver_gets_every_message_under_one_id(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("functions.notify.matching._CHANGES_AT_ONCE", 4)
    monkeypatch.setattr("functions.notify.matching._MESSAGES_AT_ONCE", 2)
    site = StormySite(seed, Settings(data_dir=tmp_path))
    store, clock, refused_at = site.store, site.clock, []

    def answer(path, body):
        """Down from the first request on."""
        if refused_at and clock() >= refused_at[0] + DAY:
            return 200
        refused_at.append(clock())
        return 503

    with Receiver() as receiver, standing_in(site.news):
        receiver.answer = answer
        hook = add_rule(store, Lists(store), receiver.url(), Filters(), clock())
        # The first polls are no news, so they are got over with.
        site.storm.calm = True
        site.tick()
        site.storm.calm = False
        for site.news.round in range(1, newsroom.ROUNDS):
            for _ in range(2):
                for _ in range(site.storm.chance.choice([1, 2])):
                    site.storm.start("notify", partial(perform, "notify", notify, site.run))
                site.tick()
                site.let_time_pass()
        site.calm_down()
        for _ in range(3):
            perform("notify", notify, site.run)
            clock.advance(DAY + HOUR)

    articles = store.articles.get_many(id_ for _, id_ in store.articles.newest(None)).values()
    news = {article.id for article in articles if article.is_news}
    assert news
    assert refused_at
    assert {request.json["data"]["id"] for request in receiver.accepted} == news
    ids = {(it.json["data"]["id"], it.headers["webhook-id"]) for it in receiver.requests}
    assert len(ids) == len(news)
    assert not list(store.outbox.waiting(hook.id))
