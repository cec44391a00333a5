"""The real Newsboat, and two phone apps' requests, against `newsvane serve`."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.apps import READ, CapyReader, check_two_phones, over_http
from tests.support.command import Command
from tests.support.feed_server import FeedServer, posts, rss

needs_newsboat = pytest.mark.skipif(not shutil.which("newsboat"), reason="needs Newsboat")
pytestmark = pytest.mark.xdist_group("apps")
TITLES = {f"Post {n}" for n in range(5)}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    newsvane = Command(tmp_path_factory.mktemp("site"))
    tokens = {name: newsvane.json("readers", "add", name)["token"] for name in ("ada", "bo")}
    with FeedServer() as server:
        feed = rss(*posts(range(5), description="<p>From the valley.</p>", author="The desk"))
        newsvane("feeds", "add", server.serve("/feed", feed))
        newsvane("run")
        with newsvane.serving() as stranger:
            yield SimpleNamespace(stranger=stranger, origin=stranger.origin, tokens=tokens)


class Newsboat:
    def __init__(self, folder, config="", urls=""):
        self._folder = folder
        (folder / "config").write_text(config)
        (folder / "urls").write_text(urls)

    def reload(self):
        """Returns each article that it has, by title."""
        options = ["-C", "config", "-u", "urls", "-c", "cache.db", "-x", "reload"]
        variables = {"HOME": str(self._folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        subprocess.run(
            ["newsboat", *options], cwd=self._folder, env=variables, check=True, timeout=60
        )
        with closing(sqlite3.connect(self._folder / "cache.db")) as cache:
            cache.row_factory = sqlite3.Row
            return {row["title"]: row for row in cache.execute("SELECT * FROM rss_item")}


def test_two_phone_apps_sync(served):
    send = over_http(served.origin)
    app, _ = check_two_phones(send, "ada", served.tokens["ada"], int(time.time()))
    assert app.titles(app.items) == TITLES


@needs_newsboat
def test_newsboat_syncs(served, tmp_path):
    config = f"""
        urls-source "feedhq"
        feedhq-url "{served.origin}"
        feedhq-login "bo"
        feedhq-password "{served.tokens["bo"]}"
        feedhq-show-special-feeds no
    """
    newsboat = Newsboat(tmp_path, config)
    articles = newsboat.reload()
    assert {title for title, row in articles.items() if row["unread"]} == TITLES
    assert articles["Post 1"]["author"] == "The desk"
    assert articles["Post 1"]["content"].startswith("<p>From the valley.</p>")

    # Newsboat marks an article by its guid, which only its screen can be made to send.
    phone = CapyReader(over_http(served.origin), "bo", served.tokens["bo"])
    phone.text(phone.post("edit-tag", i=articles["Post 1"]["guid"], a=READ, ac="edit"))
    assert [title for title, row in newsboat.reload().items() if not row["unread"]] == ["Post 1"]
    phone.tag(phone.ids(READ), READ, on=False)
    assert all(row["unread"] for row in newsboat.reload().values())


@needs_newsboat
def test_newsboat_reads_an_output_feed(served, tmp_path):
    reader = served.stranger.with_token(served.tokens["bo"])
    token = reader.request("POST", "/me/tokens", json={"kind": "feed"}).json()["token"]
    address = f"{served.origin}/api/v1/feeds/articles.atom?sort=new&token={token}"
    assert Newsboat(tmp_path, urls=address).reload().keys() == TITLES
