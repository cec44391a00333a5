import json
import re
import subprocess
from statistics import mean
from urllib.request import ProxyHandler, Request, build_opener

from newsvane.demo.samples import load_samples
from newsvane.demo.show import throwaway_run
from newsvane.demo.simulation import DISLIKED, LIKED, simulate
from newsvane.feed_server import serving_feeds
from tests.functions.api.pages.visitor import Visitor
from tests.support.command import EXECUTABLE, Command


def test_learning_lifts_the_liked_subjects(tmp_path):
    samples = load_samples()
    with serving_feeds() as feed_server:
        runs = throwaway_run(tmp_path / "community"), throwaway_run(tmp_path / "control")
        outcome = simulate(samples, feed_server, *runs)
    subjects = {sample.url: sample.subject for sample in samples.articles}

    def share_of_pairs_in_order(ranking):
        order = [subjects[listing.article.url] for listing in ranking]
        liked, disliked = (
            [rank for rank, subject in enumerate(order) if subject in group]
            for group in (LIKED, DISLIKED)
        )
        return mean(good < bad for good in liked for bad in disliked)

    assert len(outcome.before) == sum(sample.day == 0 for sample in samples.articles)
    assert {row.article.url for row in outcome.before} == {row.article.url for row in outcome.after}
    assert all(listing.tally.up == listing.tally.down == 0 for listing in outcome.after)
    assert share_of_pairs_in_order(outcome.before) < 0.5
    assert share_of_pairs_in_order(outcome.after) > 0.9


def test_the_demo_serves_and_leaves_nothing_behind(tmp_path):
    command = Command(tmp_path / "data", TMPDIR=str(tmp_path), NEWSVANE_STACK="never-asked-for")
    arguments = [EXECUTABLE, "demo", "--port", "0"]
    with subprocess.Popen(
        arguments, env=command.environment, stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            printed = ""
            while "Password" not in printed:
                line = demo.stdout.readline()
                assert line, printed
                printed += line
            assert re.search("Before learning.*After learning", printed, re.DOTALL)
            listing = re.search(r"curl '(http://127\.0\.0\.1:.*)'", printed)[1]
            vote = re.search(r"http://127\.0\.0\.1:\S*/vote", printed)[0]
            token = re.search(r"TOKEN=(\S+)", printed)[1]

            fetch = build_opener(ProxyHandler({})).open
            assert len(json.load(fetch(listing))["items"]) == 3
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            fetch(Request(vote, b'{"value": 1}', headers, method="PUT")).close()
            assert json.load(fetch(vote.removesuffix("/vote")))["votes"] == 1

            guest = Visitor(re.search(r"front page at (\S+)/", printed)[1])
            assert guest.open("/").titles
            guest.sign_in(*re.search(r"Name +(\S+)\s+Password +(\S+)", printed).groups())
            assert guest.open("/for-you").titles
            assert "6 feeds" in guest.open("/admin").text
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []
