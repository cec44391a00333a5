"""Which articles a rule sends. Titles are model-written."""

import pytest

from functions.adapt.job import adapt
from functions.notify.job import notify
from functions.score.job import score
from shared.core.errors import InvalidInputError
from shared.core.times import DAY, MINUTE
from shared.services.categories import rename_category
from tests.support.command import Command
from tests.support.feed_server import posts, rss
from tests.support.samples import about, article

FERRY = "Harbour ferry strike strands thousands of island commuters"


def news(run, title, **fields):
    return article(title, run.clock(), is_news=True, **fields)


def chat(receiver):
    return f"ntfy://127.0.0.1:{receiver.port}/news"


def told(receiver):
    return [request.json["title"] for request in receiver.requests if request.path == "/"]


def test_the_command_sends_every_article_of_a_later_poll(tmp_path, server, receiver):
    newsvane = Command(tmp_path / "site")
    newsvane("feeds", "add", server.serve("/feed", rss(*posts(range(3)))))
    added = newsvane.json("webhooks", "add", receiver.url())
    assert added["secret"].startswith("whsec_")
    newsvane("run")
    assert not receiver.requests

    backdated = posts([3], pubDate="Mon, 01 Jan 2001 00:00:00 GMT")
    server.serve("/feed", rss(*backdated, *posts(range(3))))
    assert "messages delivered: 1" in newsvane("run", "--force").stderr
    assert receiver.titles() == ["Post 3"]
    assert server.url("/feed") not in receiver.requests[0].body.decode()

    [listed] = newsvane.json("webhooks", "list")
    assert listed == {name: value for name, value in added.items() if name != "secret"}
    newsvane("webhooks", "remove", added["id"])
    assert "No webhook" in newsvane("webhooks", "log", added["id"], succeeds=False).stderr


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"category": "SKY"}, ["Comet seen over the bay", "New telescope opens"]),
        ({"source": "https://www.sky.example/"}, ["Comet seen over the bay"]),
        ({"query": "comets bay"}, ["Comet seen over the bay"]),
        ({"query": "bay -comet"}, ["Bay bakery closes"]),
        ({"query": "mirror"}, ["New telescope opens"]),
        ({"query": "bay", "category": "general"}, ["Bay bakery closes"]),
        ({"min_predicted": 99.0}, []),
        ({"recommended": True}, []),  # nothing is learned yet
    ],
)
def test_filters(run, receiver, add, arrive, filters, expected):
    add(receiver.url(), **filters)
    arrive(
        news(run, "Comet seen over the bay", category="sky", source="sky.example"),
        news(run, "New telescope opens", category="sky", text="Its mirror is large."),
        news(run, "Bay bakery closes"),
    )
    assert sorted(receiver.titles()) == expected


def test_recommended_sends_what_the_community_would_vote_for(run, voted_day, receiver, add, arrive):
    run.clock.advance(DAY + MINUTE)
    adapt(run)
    add(receiver.url(), recommended=True)
    now = run.clock()
    space = [about("space", n, now, category="sky", is_news=True) for n in range(20, 30)]
    arrive(*space, *(about("baking", n, now, is_news=True) for n in range(20, 30)))
    assert receiver.titles()
    assert set(receiver.titles()) <= {card.title for card, _ in space}


def test_a_large_poll_is_sent_whole_and_in_order(run, receiver, add, arrive):
    add(receiver.url())
    cards = arrive(*(news(run, f"Report {n}") for n in range(60)))
    numbers = run.store.articles.numbers(card.id for card in cards)
    assert [it.json["data"]["id"] for it in receiver.requests] == sorted(numbers, key=numbers.get)


def test_people_get_a_story_once_and_nothing_stale(run, receiver, add, arrive):
    add(chat(receiver))
    add(receiver.url())
    arrive(news(run, FERRY, source="a.example"))
    arrive(news(run, f"{FERRY} today", source="b.example"))
    arrive(news(run, "A recipe from long ago", published=run.clock() - 30 * DAY))
    assert told(receiver) == [FERRY]
    assert len(receiver.titles()) == 3


def test_an_article_is_sent_once_when_it_reaches_the_votes(run, receiver, add, arrive):
    def vote(card, *readers):
        for reader in readers:
            run.store.votes.cast(reader, card, 1, run.clock())
        arrive()

    earlier, later = arrive(news(run, "Comet seen"), news(run, "Bakery closes"))
    vote(earlier, "a", "b")
    add(receiver.url(), min_votes=2)
    arrive(article("Imported", run.clock(), votes=50))
    vote(later, "a")
    assert not receiver.requests
    vote(later, "b")
    vote(later, "c")
    assert receiver.titles() == ["Bakery closes"]
    assert receiver.requests[0].json["type"] == "article.matched"


def test_new_accounts_cannot_vote_an_article_to_a_webhook(run, receiver, add, arrive):
    add(receiver.url(), min_votes=2)
    [spam] = arrive(article("Cheap watches", run.clock()))
    for throwaway in "abc":
        run.store.votes.cast(throwaway, spam, 1, run.clock(), weight=0)
    arrive()
    assert not receiver.requests


@pytest.mark.parametrize(("is_news", "messages"), [(True, 1), (False, 0)])
def test_a_breaking_story_is_told_once_unless_imported(
    run, receiver, add, arrive, is_news, messages
):
    add(chat(receiver), breaking=True)
    for n in range(4):
        assert len(told(receiver)) == (messages if n > 2 else 0)
        title = f"{FERRY}{'!' * n}"
        arrive(article(title, run.clock(), source=f"{n}.example", is_news=is_news))
    score(run)
    notify(run)
    assert len(told(receiver)) == messages


def test_a_rule_follows_its_category_to_a_new_name(run, receiver, add, arrive):
    arrive(news(run, "Comet seen", category="Sprot"))
    hook = add(receiver.url(), category="sprot")
    rename_category(run.store, "Sprot", "Sport")
    arrive(news(run, "Late penalty", category="Sport"))
    assert receiver.titles() == ["Late penalty"]
    assert add(receiver.url(), category="Sport").id == hook.id


def test_adding_the_same_again_gives_the_same_rule(receiver, add):
    first = add(receiver.url(), category="Sky")
    assert add(f" {receiver.url()}\n", category="sky") == first
    assert add(receiver.url()).id != first.id


@pytest.mark.parametrize(
    ("url", "filters", "cause"),
    [
        ("localhost/hook", {}, "starts with"),
        ("mailto://ann:quixotic@localhost", {}, "starts with"),
        ("http://[quixotic/", {}, "malformed"),
        ("slack://quixotic", {}, "whole Slack address"),
        ("discord://1234567890/quixotic?template=card.json", {}, "template"),
        ("http://localhost/", {"query": "!!"}, "needs a word"),
        ("http://localhost/", {"min_predicted": 101.0}, "between 0 and 100"),
        ("http://localhost/", {"min_votes": 0}, "between 1"),
        ("http://localhost/", {"feed": "nonsense"}, "No feed"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(run, add, url, filters, cause):
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        add(url, **filters)
    assert "quixotic" not in str(refusal.value)
    assert not run.store.rules.all()
