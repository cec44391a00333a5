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
        self._folder, self._config = folder, config
        (folder / "config").write_text(config)
        (folder / "urls").write_text(urls)

    def reload(self):
        """Returns each article that it has, by title."""
        self._run("-x", "reload")
        with closing(sqlite3.connect(self._folder / "cache.db")) as cache:
            cache.row_factory = sqlite3.Row
            return {row["title"]: row for row in cache.execute("SELECT * FROM rss_item")}

    def do(self, *operations):
        """Carries out operations on its screen, as keys would."""
        script = f"run-on-startup {' ; '.join(operations)} ; hard-quit"
        (self._folder / "config").write_text(f"{self._config}\n{script}\n")
        screen, terminal = os.openpty()
        try:
            self._run(stdin=terminal, stdout=terminal)
        finally:
            os.close(terminal)
            os.close(screen)

    def _run(self, *options, **streams):
        command = ["newsboat", "-C", "config", "-u", "urls", "-c", "cache.db", *options]
        variables = {"HOME": str(self._folder), "PATH": os.environ["PATH"], "TERM": "xterm"}
        variables["LANG"] = "C.UTF-8"
        subprocess.run(command, cwd=self._folder, env=variables, check=True, timeout=20, **streams)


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

    phone = CapyReader(over_http(served.origin), "bo", served.tokens["bo"])
    phone.text(phone.post("edit-tag", i=articles["Post 1"]["guid"], a=READ, ac="edit"))
    assert [title for title, row in newsboat.reload().items() if not row["unread"]] == ["Post 1"]
    phone.tag(phone.ids(READ), READ, on=False)
    assert all(row["unread"] for row in newsboat.reload().values())

    newsboat.do("open", "toggle-article-read")
    assert len(phone.ids(READ)) == 1
    newsboat.do("mark-feed-read")
    assert len(phone.ids(READ)) == len(TITLES)


@needs_newsboat
def test_newsboat_reads_an_output_feed(served, tmp_path):
    reader = served.stranger.with_token(served.tokens["bo"])
    token = reader.request("POST", "/me/tokens", json={"kind": "feed"}).json()["token"]
    address = f"{served.origin}/api/v1/feeds/articles.atom?sort=new&token={token}"
    assert Newsboat(tmp_path, urls=address).reload().keys() == TITLES
