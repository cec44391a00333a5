"""What each release stored, and its backup, still opens whole and goes on working."""

import json
import shutil

import pytest

from functions.api.http.calls import Site
from newsvane.backup.restoring import restore_from
from newsvane.runner import run_jobs
from shared.core.times import DAY
from shared.runtime.jobs import Run
from shared.services.accounts.auth import Accounts
from shared.storage.store import open_embedded
from tests.released.sample import FOLDER, NAME, PASSWORD
from tests.support.http import serving
from tests.support.samples import about, publish


def narrowed(answer, like):
    """The answer without the fields that have been added since."""
    if isinstance(like, dict):
        return {name: narrowed(answer[name], value) for name, value in like.items()}
    if isinstance(like, list):
        return [narrowed(*pair) for pair in zip(answer, like, strict=True)]
    return answer


def marked_read(answer):
    """0.1.0 had no marks."""
    return [item for item in answer.get("items", []) if item.get("read") and not item["private"]]


@pytest.mark.parametrize("release", sorted(FOLDER.glob("*.tar.xz")), ids=lambda path: path.name)
@pytest.mark.parametrize("source", ["data", "backup"])
def test_a_release_opens_and_goes_on(release, source, tmp_path, settings, clock):
    shutil.unpack_archive(release, tmp_path)
    facts = json.loads((tmp_path / "facts.json").read_text())
    clock.now = facts["now"]
    run = Run(open_embedded(tmp_path / ("data" if source == "data" else "new")), settings, clock)
    if source == "backup":
        restore_from(run, tmp_path / "backup")

    assert Accounts(run.store, clock()).sign_in(NAME, PASSWORD)
    with serving(Site(run.store, settings, clock)) as stranger:
        api = stranger.with_token(facts["token"])
        for path, then in facts["answers"].items():
            assert narrowed(api.get(path), then) == then, path

        read = {item["id"] for item in api.every(sort="new") if item["my_vote"]}
        read |= {item["id"] for item in api.every("/me/history")}
        read |= {item["id"] for then in facts["answers"].values() for item in marked_read(then)}
        saved = {item["id"] for item in api.every("/me/bookmarks") if not item["private"]}
        assert len(read) > len(saved) > 0

        clock.advance(DAY)
        space, baking = publish(
            run.store, (about(name, 99, clock()) for name in ("space", "baking"))
        )
        run_jobs(run)

        assert {item["id"] for item in api.every(sort="new", unread="false")} == read
        assert {item["id"] for item in api.every(sort="new") if item["saved"]} == saved
        assert api.get("/me/unread")["total"] == len(api.every(sort="new")) - len(read)

        predicted = {item["id"]: item["predicted"] for item in api.every(sort="new")}
        assert predicted[space.id] > predicted[baking.id]
        for_you = [item["id"] for item in api.every("/me/for-you")]
        assert for_you.index(space.id) < for_you.index(baking.id)
        assert space.id in [item["id"] for item in api.every("/search", q=space.title)]
