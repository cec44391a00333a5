"""A stack that the last release deployed is updated in place, and taken back, as the guide says."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shared.core.version import VERSION
from tests.released.sample import FOLDER

RELEASE, COMMIT = "0.1.0", "0a3f365"
ROOT = Path(__file__).parents[2]


@pytest.fixture
def released(stack, tmp_path, pytestconfig):
    """Runs that release's command, from this repository's history."""
    source = tmp_path / "released"
    archive = ["git", "archive", "--output", tmp_path / "released.tar", COMMIT]
    if subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        pytest.skip("Needs the repository's history")
    shutil.unpack_archive(tmp_path / "released.tar", source)
    # Or each release would replace the other's packed libraries.
    cache = {"XDG_CACHE_HOME": str(Path.home() / ".cache" / "newsvane" / RELEASE)}

    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-c", "from newsvane.cli import main; main()", *arguments],
            cwd=source,
            env=stack.command(**cache).environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return command


def what_readers_have(stack, token):
    def listed(path, **query):
        items = stack.json(path, token, limit=100, **query)["items"]
        assert items, path
        return {item["id"]: (item["title"], item["votes"], item["my_vote"]) for item in items}

    articles = listed("/articles", sort="new")
    article = stack.json(f"/articles/{min(articles)}", token)
    return {
        "articles": articles,
        "text": article["text"],
        "found": listed("/search", q=article["title"].split()[0]),
        "saved": listed("/me/bookmarks"),
        "history": listed("/me/history"),
        "name": stack.json("/me", token)["name"],
    }


@pytest.mark.slow
def test_an_upgrade_loses_nothing_and_can_be_taken_back(stack, released, tmp_path):
    shutil.unpack_archive(FOLDER / f"{RELEASE}.tar.xz", tmp_path / "sample")
    token = json.loads((tmp_path / "sample/facts.json").read_text())["token"]
    address = stack.address = released("deploy", "--yes")
    released("restore", tmp_path / "sample/backup")
    assert stack.json("/health", None) == {"status": "ok"}
    before = what_readers_have(stack, token)
    stored = [json.loads(row)["title"] for row in released("articles", "export").splitlines()]

    changes = stack.deploy().stderr
    assert "Replace" not in changes
    assert stack.address == address
    assert what_readers_have(stack, token) == before
    for function in ("Score", "Score", "Search", "Adapt", "Score", "Dispatch"):
        assert "errorMessage" not in stack.invoke(f"{function}Function")
    assert what_readers_have(stack, token) == before
    assert stack.json("/health", None)["version"] == VERSION
    changed = stack.json("/changes", token, limit=100)["items"]
    added = [change["article"] for change in changed if change["type"] == "article.added"]
    assert sorted(article["title"] for article in added) == sorted(stored)

    released("deploy", "--yes")
    released("restore", "--replace", tmp_path / "sample/backup")
    assert "errorMessage" not in stack.invoke("ScoreFunction")
    assert what_readers_have(stack, token) == before
