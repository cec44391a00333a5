"""Webhooks, against a real receiver. Titles are model-written."""

import threading
import time
from dataclasses import replace

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from functions.notify.job import is_due, notify
from functions.score.job import score
from shared.core.errors import DeliveryError
from shared.core.times import DAY, HOUR, MINUTE
from shared.net.sending import send
from shared.runtime.jobs import perform
from shared.services.notifications.rules import read_log, remove_rule, send_test
from tests.support.faults import Killed, copy_of, die, interrupted
from tests.support.samples import article, publish


def news(run, *titles):
    return [article(title, run.clock(), is_news=True) for title in titles]


def let_pass(run, seconds, step=20 * MINUTE):
    for _ in range(seconds // step):
        run.clock.advance(step)
        notify(run)


def outcomes(run, hook):
    return [attempt.outcome for attempt in read_log(run.store, hook.id, run.clock())]


def test_the_standard_library_verifies_a_message(run, receiver, add, arrive):
    run.clock.now = int(time.time())
    hook = add(receiver.url())
    [card] = arrive(*news(run, "Ένας κομήτης 🌠"))

    [request] = receiver.requests
    event = Webhook(hook.secret).verify(request.body, request.headers)
    assert (event["type"], event["data"]["id"]) == ("article.added", card.id)
    assert event["data"]["title"] == card.title
    assert not {"my_vote", "read", "saved", "seen"} & event["data"].keys()
    with pytest.raises(WebhookVerificationError):
        Webhook(hook.secret).verify(request.body + b" ", request.headers)


def test_a_day_long_outage_loses_nothing_and_costs_few_requests(run, receiver, add, arrive):
    hook, titles = add(receiver.url()), [f"Report {n}" for n in range(12)]
    receiver.answer = lambda path, body: 503
    for title in titles:
        arrive(*news(run, title))
        let_pass(run, 2 * HOUR, step=5 * MINUTE)
    assert len(receiver.requests) < 35

    receiver.answer = lambda path, body: 204
    let_pass(run, 2 * HOUR)
    assert sorted(receiver.titles()) == sorted(titles)
    ids = {(it.json["data"]["id"], it.headers["webhook-id"]) for it in receiver.requests}
    assert len(ids) == len({message for _, message in ids}) == len(titles)
    assert outcomes(run, hook).count("delivered") == len(titles)


def test_a_rejected_message_blocks_no_other_and_is_given_up(run, receiver, add, arrive):
    hook = add(receiver.url())
    receiver.answer = lambda path, body: 400 if b"Bad" in body else 200
    arrive(*news(run, "Bad", "Good"))
    assert receiver.titles() == ["Good"]

    let_pass(run, 3 * DAY, step=2 * HOUR)
    assert "given up" not in outcomes(run, hook)
    let_pass(run, 4 * HOUR, step=2 * HOUR)
    assert "given up" in outcomes(run, hook)
    assert not list(run.store.outbox.waiting(hook.id))


def test_a_week_without_runs_gives_up_nothing(run, receiver, add, arrive):
    add(receiver.url())
    receiver.answer = lambda path, body: 503
    arrive(*news(run, "One", "Two", "Three", "Four"))
    let_pass(run, 7 * DAY, step=7 * DAY)
    receiver.answer = lambda path, body: 200
    let_pass(run, HOUR)
    assert len(receiver.titles()) == 4


def test_a_hanging_receiver_delays_no_other(run, receiver, add, arrive):
    served, waits = threading.Event(), []

    def answer(path, body):
        waits.append(served.wait(10)) if path == "/slow" else served.set()
        return 200

    receiver.answer = answer
    add(receiver.url("/slow"))
    run.clock.advance(1)
    add(receiver.url())
    arrive(*news(run, "One"))
    assert waits == [True]


def test_retry_after_is_obeyed_unless_forced(run, receiver, add, arrive):
    add(receiver.url())
    receiver.answer, receiver.headers = lambda path, body: 429, {"Retry-After": "1800"}
    arrive(*news(run, "One", "Two"))
    let_pass(run, 20 * MINUTE)
    assert len(receiver.requests) == 1
    receiver.answer = lambda path, body: 200
    notify(replace(run, force=True))
    assert sorted(receiver.titles()) == ["One", "Two"]


def test_a_receiver_that_is_gone_is_left_alone_until_a_test_arrives(run, receiver, add, arrive):
    hook = add(receiver.url())
    receiver.answer = lambda path, body: 410
    arrive(*news(run, "One"))
    let_pass(run, 2 * HOUR)
    assert len(receiver.requests) == 1

    receiver.answer = lambda path, body: 200
    assert send_test(run.store, hook.id, run.clock()).outcome == "delivered"
    arrive(*news(run, "Two"))
    assert [it.json["type"] for it in receiver.accepted] == ["test", *["article.added"] * 2]


def test_an_article_hidden_while_it_waits_is_not_sent(run, receiver, add, arrive):
    hook = add(receiver.url())
    receiver.answer = lambda path, body: 503
    [card] = arrive(*news(run, "Libel"))
    run.store.articles.moderate(card.id, run.clock(), hidden=True, breaking=None)
    receiver.answer = lambda path, body: 200
    let_pass(run, HOUR)
    assert not receiver.accepted
    assert outcomes(run, hook) == ["withdrawn", "failed"]


def test_a_redirect_is_a_failure_and_no_error_holds_the_address(run, receiver, add, arrive):
    hook = add(receiver.url("/hook?key=quixotic"))
    receiver.answer, receiver.headers = lambda path, body: 307, {"Location": receiver.url("/b")}
    arrive(*news(run, "One"))
    [attempt] = read_log(run.store, hook.id, run.clock())
    assert "Redirects are not followed" in attempt.error
    assert len(receiver.requests) == 1
    assert "quixotic" not in hook.model_dump_json() + attempt.model_dump_json()


def test_a_host_that_was_public_is_not_reached_once_it_is_private(receiver):
    def post(may_be_private):
        url = f"http://hooks.example:{receiver.port}/"
        return send(
            "POST", url, {}, b"", may_be_private=may_be_private, resolve=lambda *_: ["127.0.0.1"]
        )

    with pytest.raises(DeliveryError, match="not a public address"):
        post(False)
    assert not receiver.requests
    assert post(True).status == 200


@pytest.mark.parametrize("at_write", range(1, 8))
def test_a_run_may_die_or_be_overtaken_at_any_write(run, receiver, add, tmp_path, at_write):
    add(receiver.url())
    publish(run.store, news(run, "One", "Two"))
    score(run)
    other = copy_of(run, tmp_path / "copy")

    notify(replace(other, store=interrupted(other.store, at_write, lambda: notify(other))))
    notify(other)
    assert sorted(receiver.titles()) == ["One", "Two"]

    receiver.requests.clear()
    with pytest.raises(Killed):
        notify(replace(run, store=interrupted(run.store, at_write, die)))
    let_pass(run, HOUR)
    assert set(receiver.titles()) == {"One", "Two"}


def test_removing_a_rule_leaves_nothing(run, receiver, add, arrive):
    hook = add(receiver.url())
    receiver.answer = lambda path, body: 503
    arrive(*news(run, "One"))
    remove_rule(run.store, hook.id)
    assert not [key for key, _ in run.store.table.scan() if hook.id in "".join(key)]


def test_with_no_rules_the_job_only_shows_that_it_is_alive(run, receiver, add):
    assert is_due(run)
    perform("notify", notify, run)
    run.clock.advance(MINUTE)
    assert not is_due(run)
    run.clock.advance(15 * MINUTE)
    assert is_due(run)
    perform("notify", notify, run)
    add(receiver.url())
    assert is_due(run)
