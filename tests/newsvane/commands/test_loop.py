"""The whole loop as a user runs it: the command, a served API and a feed on loopback."""

import signal

from tests.support.command import Command
from tests.support.feed_server import FeedServer, rss
from tests.support.samples import WORDS, about
from tests.support.waiting import eventually


def feed(numbers):
    items = []
    for subject in WORDS:
        for number in numbers:
            card, body = about(subject, number, 0)
            link = f"https://example.org/{subject}/{number}"
            items.append({"title": card.title, "link": link, "description": body.text})
    return rss(*items)


def test_votes_lift_later_articles_and_everything_survives_a_kill(tmp_path):
    newsvane = Command(tmp_path / "data")
    token = newsvane.json("readers", "add", "first reader")["token"]
    with FeedServer() as feeds:
        newsvane("feeds", "add", feeds.serve("/feed", feed(range(10))))
        newsvane("feeds", "add", feeds.url("/missing"))
        newsvane("run")

        with newsvane.serving(stop=signal.SIGKILL) as api:
            api = api.with_token(token)
            first = api.every(sort="predicted")
            for item in first:
                if "/space/" in item["url"]:
                    api.vote(item["id"], 1)

        newsvane("run", "--force")
        feeds.serve("/feed", feed(range(15)))
        newsvane("run", "--force")
        newsvane("run", "--force")

    with newsvane.serving() as api:
        after = api.with_token(token).every(sort="predicted")

    assert (len(first), len(after)) == (20, 30)
    assert sum(item["votes"] for item in after) == sum(item["my_vote"] for item in after) == 10
    newcomers = [item for item in after if item["id"] not in {old["id"] for old in first}]
    assert ["/space/" in item["url"] for item in newcomers] == [True] * 5 + [False] * 5


def test_serve_polls_and_scores_by_itself(tmp_path):
    newsvane = Command(tmp_path / "data")
    with FeedServer() as feeds:
        newsvane("feeds", "add", feeds.serve("/feed", feed(range(2))))
        with newsvane.serving() as api:
            assert len(eventually(api.every)) == 4
            port = api.origin.rpartition(":")[2]
            assert "--port" in newsvane("serve", "--port", port, succeeds=False).stderr
