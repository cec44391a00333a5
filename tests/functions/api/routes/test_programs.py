"""Programs that people would write: the guide's bot, and a client that a generator makes."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from functions.score.job import score
from newsvane.runner import run_jobs
from shared.core.records import Body
from shared.core.times import DAY
from tests.support.samples import about

ROOT = Path(__file__).parents[4]
# The generator has an environment of its own, as it pins an older typer. `.ci/run` makes it.
GENERATOR_BIN = ROOT / ".venv-client" / "bin"

CLIENT = """
import json, os
from client import AuthenticatedClient
from client.api.articles import list_articles, list_changes, vote
from client.models import ArticleOut, ListArticlesSort, VoteIn, VoteInValue

api = AuthenticatedClient(os.environ["API"], os.environ["TOKEN"], raise_on_unexpected_status=True)
listed = list_articles.sync(client=api, sort=ListArticlesSort.NEW, limit=100).items
voted = vote.sync(listed[0].id, client=api, body=VoteIn(VoteInValue(1)))
copy, cursor = {}, ""
while (page := list_changes.sync(client=api, cursor=cursor, limit=7)).items:
    for change in page.items:
        is_removed = change.type_ == "article.removed"
        assert isinstance(change.article, ArticleOut) != is_removed
        copy[change.article.id] = None if is_removed else change.article.title
    cursor = page.next_cursor
print(json.dumps([{item.id: item.title for item in listed}, voted.id, copy]))
"""


@pytest.fixture
def execute(stranger, store, clock, tmp_path):
    token = store.readers.add("bot", clock())[1]
    given = {"API": f"{stranger.origin}/api/v1", "TOKEN": token, "no_proxy": "*"}

    def output_of(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | given, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return output_of


def test_the_guides_bot_keeps_a_copy(execute, reader, run, listed, voted_day, tmp_path):
    guide = (ROOT / "docs/guides/syncing-bot.md").read_text("utf-8")
    [bot] = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    assert len(bot.splitlines()) <= 20

    def announced():
        printed = execute(sys.executable, "-I", "-c", bot)
        with closing(sqlite3.connect(tmp_path / "bot.db")) as db:
            copy = dict(db.execute("SELECT id, json_extract(json, '$.title') FROM copy"))
        assert copy == {item["id"]: item["title"] for item in reader.every(sort="new")}
        return printed

    announced()
    run.clock.advance(2 * DAY)
    run_jobs(run)
    (edited, hidden, *_), now = voted_day[0], run.clock()
    run.store.articles.edit(replace(edited, title="Corrected"), Body(), now)
    run.store.articles.moderate(hidden.id, now, hidden=True, breaking=None)
    liked, _ = listed(
        about(subject, 99, now, category="sky", url="https://example.org/")
        for subject in ("space", "baking")
    )
    assert announced() == f"{liked.title} {liked.url}\n"
    assert announced() == ""


@pytest.mark.skipif(
    not shutil.which("openapi-python-client", path=GENERATOR_BIN), reason="It needs the generator."
)
def test_a_generated_client_lists_votes_and_syncs(execute, reader, run, voted_day, tmp_path):
    hidden = voted_day[0][0]
    run.store.articles.moderate(hidden.id, run.clock(), hidden=True, breaking=None)
    score(run)
    (tmp_path / "openapi.json").write_text(json.dumps(reader.get("/openapi.json")))
    (tmp_path / "config.json").write_text('{"post_hooks": []}')  # formatting takes seconds
    options = "--path openapi.json --config config.json --meta none --output-path client"
    warnings = execute(GENERATOR_BIN / "openapi-python-client", "generate", *options.split())
    assert "will not be generated" not in warnings

    listed, voted, copy = json.loads(execute(GENERATOR_BIN / "python", "-c", CLIENT))
    assert len(listed) == 19
    assert copy == {**listed, hidden.id: None}
    assert list(run.store.votes.all_of(run.store.readers.named("bot").id)) == [voted]
