import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from functions.api.http.access import WRITES_PER_MINUTE
from functions.api.http.calls import Site
from functions.score.job import score
from shared.core.records import Tally
from shared.runtime.jobs import Run
from tests.support.http import problem, serving
from tests.support.reading import events, report
from tests.support.samples import about, article, publish


@pytest.fixture
def comet(listed, clock):
    return listed([article("Comet", clock())])[0].id


def test_a_vote_can_be_repeated_changed_and_retracted(reader, comet):
    for value in (1, 1, -1, -1, 0, 0, 1):
        answer = reader.vote(comet, value)
        assert (answer["votes"], answer["my_vote"]) == (value, value)


def test_each_reader_has_one_vote_and_sees_only_their_own(reader, sign_up, comet):
    other, third = sign_up("second reader"), sign_up("third reader")
    reader.vote(comet, 1)
    other.vote(comet, -1)

    for client, own in [(reader, 1), (other, -1), (third, 0)]:
        [item] = client.every()
        assert (item["votes"], item["my_vote"]) == (0, own)


@pytest.mark.parametrize(
    "body", ["", "{", "[]", "{}", '{"value": 0}', '{"value": 2}', '{"value": true}', "[" * 9999]
)
def test_a_bad_vote_is_refused_and_changes_nothing(reader, comet, body):
    reader.vote(comet, -1)

    detail = problem(reader.request("PUT", f"/articles/{comet}/vote", body=body), 400)

    assert detail.startswith(("value: ", "body: "))
    assert reader.get(f"/articles/{comet}")["votes"] == -1


@pytest.mark.parametrize("unknown", ["0" * 20, "nonsense", "%FF", "x" * 5000])
def test_an_unknown_article_takes_no_vote(reader, unknown):
    response = reader.request("PUT", f"/articles/{unknown}/vote", json={"value": 1})
    assert "no article" in problem(response, 404)


def test_writes_are_limited_for_each_reader_and_minute(reader, sign_up, comet, clock):
    for _ in range(WRITES_PER_MINUTE):
        reader.vote(comet, 1)

    refused = reader.request("DELETE", f"/articles/{comet}/vote")

    assert "a minute" in problem(refused, 429)
    assert sign_up("second reader").vote(comet, 1)["votes"] == 2
    clock.advance(int(refused.headers["Retry-After"]))
    assert reader.vote(comet, 0)["votes"] == 1


def test_concurrent_votes_with_retries_count_exactly(any_store, settings, clock):
    ids = [card.id for card in publish(any_store, (about("space", n, clock()) for n in range(3)))]
    score(Run(any_store, settings, clock))
    tokens = [any_store.readers.add(f"reader {n}", clock())[1] for n in range(12)]

    def vote_as(token):
        client, rng, final = api.with_token(token), random.Random(tokens.index(token)), {}
        with ThreadPoolExecutor(2) as retries:
            for _ in range(6):
                target, value = rng.choice(ids), rng.choice([1, -1, 0])
                list(retries.map(client.vote, [target] * 2, [value] * 2))
                final[target] = value
                # Were a request to see another's reader, it would show that reader's votes.
                seen = {item["id"]: item["my_vote"] for item in client.every()}
                assert seen == dict.fromkeys(ids, 0) | final
        return final

    with serving(Site(any_store, settings, clock)) as api, ThreadPoolExecutor(12) as readers:
        finals = list(readers.map(vote_as, tokens))

    cast = {id: [final.get(id) for final in finals] for id in ids}
    assert any_store.votes.tallies(ids) == {
        id: Tally(votes.count(1), votes.count(-1)) for id, votes in cast.items()
    }


def test_a_retried_vote_is_marked_read_if_its_first_try_was_not(reader, listed, run, monkeypatch):
    [article] = listed([about("space", 1, run.clock())])
    like = events("like", article)
    with monkeypatch.context() as patch:
        patch.setattr("shared.services.personal.events.mark", lambda *_: None)
        report(reader, like)
    assert not reader.get(f"/articles/{article.id}")["read"]
    report(reader, like)
    assert reader.get(f"/articles/{article.id}")["read"]
    report(reader, events("mark_unread", article))
    report(reader, like)
    assert not reader.get(f"/articles/{article.id}")["read"]


def test_more_votes_than_a_transaction_holds_are_all_cast(reader, listed, run):
    articles = listed(about("space", n, run.clock() - n) for n in range(70))
    report(reader, events("like", *articles))
    tallies = run.store.votes.tallies(article.id for article in articles)
    assert [tally.up for tally in tallies.values()] == [1] * 70
