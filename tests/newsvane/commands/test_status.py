import json
from dataclasses import replace

import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from shared.core.times import DAY, HOUR, system_clock
from shared.services.status import read_status
from shared.storage.backends.embedded.queue import MAX_DELIVERIES
from shared.storage.content.feeds import PollState, Subscription
from shared.storage.jobs.runs import LastRun
from tests.support.command import Command
from tests.support.samples import about, publish


@pytest.fixture
def newsvane(settings):
    return Command(settings.data_dir)


def troubled(newsvane):
    status = json.loads(newsvane("status", "--json", succeeds=False).stdout)
    assert not status["ok"]
    return status


def test_waiting_work_needs_attention_until_its_job_has_run(newsvane, store):
    assert "All is well" in newsvane("status").stdout

    publish(store, [about("space", n, system_clock()) for n in range(3)])
    [job] = [job for job in troubled(newsvane)["jobs"] if job["stalled"]]
    assert job == {"name": "score", "last_success": None, "backlog": 3, "stalled": True}

    newsvane("run")
    assert all(job["last_success"] for job in newsvane.json("status")["jobs"])


def test_each_job_is_given_its_own_time(newsvane, store):
    for job in ("score", "adapt"):
        store.runs.save_success(job, LastRun(system_clock() - 3 * HOUR))
    shown = newsvane("status", succeeds=False).stdout
    assert "Attention: score last succeeded 3 hours ago" in shown
    assert "Attention: adapt" not in shown


def test_failing_feeds_are_listed_without_addresses_and_matter_when_most_fail(newsvane, store):
    store.feeds.add(Subscription(f"https://example.org/{n}?key=hush") for n in range(3))
    store.runs.save_success("aggregate", LastRun(system_clock()))
    first, second, third = store.feeds.all()
    broken = PollState(failures=5, error="The server answered 500.", title="Loud\x1b[2J")
    store.feeds.save_state(first, broken)
    store.feeds.save_state(second, PollState(failures=1))
    shown = newsvane("status").stdout
    assert "The server answered 500." in shown
    assert "Failing feeds: 1 of 3" in shown
    assert "\x1b" not in shown

    store.feeds.save_state(third, PollState(retired=True))
    status = troubled(newsvane)
    assert [feed["id"] for feed in status["failing_feeds"]] == [first.id, third.id]
    assert "hush" not in shown + str(status)


def test_dead_letters_are_counted_and_redriven(newsvane, store):
    store.queue.send(["0a"])
    for _ in range(MAX_DELIVERIES):
        store.queue.receive(hide_for=0)
    assert troubled(newsvane)["dead_letters"] == 1
    assert "put back: 1" in newsvane("status", "--redrive").stderr
    assert [message.body for message in store.queue.receive(hide_for=0)] == ["0a"]


def test_a_profile_ages_while_its_category_learns_nothing(run):
    def learn(subject, category):
        now = run.clock()
        numbers = range(now, now + 4)
        cards = publish(run.store, (about(subject, n, now, category=category) for n in numbers))
        score(run)
        run.store.votes.cast("ada", cards[0], 1, now)
        adapt(replace(run, force=True))
        run.clock.advance(DAY)
        return now

    learn("baking", "food")
    monday, tuesday = learn("space", "sky"), learn("baking", "food")
    ages = dict(read_status(run.store, run.settings, run.clock()).profiles)
    assert (ages["category:sky"], ages["category:food"], ages["all"]) == (monday, tuesday, tuesday)
