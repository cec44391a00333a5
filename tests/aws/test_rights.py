"""MiniStack ignores conditions on partition keys, which AWS enforces. So they are checked here."""

from dataclasses import replace
from fnmatch import fnmatchcase

import pytest
from cfnlint.decode import cfn_yaml

from functions.aggregate.job import dispatch, drain
from functions.notify.job import notify
from functions.score.job import score
from functions.search.job import index
from infra.deployment import TEMPLATE
from shared.core.times import DAY
from shared.models.notifications.digests import DigestOptions
from shared.runtime.jobs import perform
from shared.services.lists import Lists
from shared.services.notifications.rules import Filters, add_rule
from shared.services.personal.preferences import mute
from shared.services.personal.saved_searches import save_query
from shared.services.status import overdue_jobs
from shared.storage.backends.protocols import Key
from shared.storage.content.feeds import Subscription
from shared.storage.notifications import digests
from tests.support.feed_server import FeedServer, posts, rss
from tests.support.receivers import Receiver, mail_server
from tests.support.samples import about, publish

READS, WRITES = ("get", "get_many", "query", "glance"), ("write", "write_many", "transact")


class Watch:
    """Records the partitions that a table is asked for."""

    def __init__(self, table, monkeypatch, methods=(*READS, *WRITES)):
        self.partitions = set()
        for method in methods:
            monkeypatch.setattr(table, method, self._noting(getattr(table, method)))

    def _noting(self, method):
        def noted(target, **options):
            is_one = isinstance(target, str | Key) or hasattr(target, "key")
            target = target if is_one else list(target)
            for key in [target] if is_one else target:
                self.partitions.add(key if isinstance(key, str) else getattr(key, "key", key)[0])
            return method(target, **options)

        return noted

    def during(self, action):
        self.partitions = set()
        action()
        assert self.partitions
        return self.partitions


@pytest.fixture(scope="module")
def resources():
    loaded = cfn_yaml.load(str(TEMPLATE))["Resources"]
    return {name: resource["Properties"] for name, resource in loaded.items()}


def matching(partitions, policy, *, last=False):
    [condition] = policy["Statement"][-1 if last else 0]["Condition"].values()
    patterns = condition["dynamodb:LeadingKeys"]
    return {key for key in partitions if any(fnmatchcase(key, pattern) for pattern in patterns)}


def test_jobs_keep_to_the_partitions_that_their_roles_allow(run, resources, monkeypatch):
    store, accounts = run.store, resources["KeepOffAccounts"]["PolicyDocument"]
    watch = Watch(store.table, monkeypatch)
    of_a_reader = watch.during(lambda: store.readers.add("ada", run.clock()))
    assert matching(of_a_reader, accounts) == of_a_reader

    def tick():
        perform("aggregate", dispatch, run)
        overdue_jobs(store.runs.last_successes(), run.clock())

    with FeedServer() as server:
        store.feeds.add([Subscription(server.serve("/feed", rss(*posts(range(3)))))])
        dispatched = watch.during(tick)
        assert matching(dispatched, resources["DispatchFunction"]["Policies"][0]) == dispatched
        assert not matching(watch.during(lambda: drain(run)), accounts)

    # Search may be the one to apply score's journal, so it needs whatever that touches.
    assert not matching(watch.during(lambda: score(run)), accounts)
    assert not matching(watch.during(lambda: perform("search", index, run)), accounts)


def test_notify_writes_only_what_its_role_allows(run, resources, monkeypatch):
    store, now = run.store, run.clock()
    reader = store.readers.add("ada", now)[0].id
    save_query(store, reader, "comet", now)
    mute(store, reader, [], ["oven"], [])
    store.digests.save(reader, digests.Subscription("a@example.org", DigestOptions(), "", now, "s"))
    with Receiver() as receiver, mail_server() as mailbox:
        add_rule(store, Lists(store), receiver.url(), Filters(), now)
        publish(store, (about("space", n, now, is_news=True) for n in range(12)))
        score(run)
        index(run)
        run.clock.advance(DAY)
        mail = {"smtp_url": mailbox.url, "mail_from": "news@example.org"}
        run = replace(run, settings=run.settings.model_copy(update=mail))
        watch = Watch(store.table, monkeypatch, WRITES)
        written = watch.during(lambda: perform("notify", notify, run))
    assert (len(receiver.requests), len(mailbox.messages)) == (12, 1)
    assert matching(written, resources["NotifyFunction"]["Policies"][1], last=True) == written
