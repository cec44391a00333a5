"""An operator's ordinary accidents, each of which once cost a backup or a site."""

import errno
import json
import os
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
import urllib3

from newsvane.backup import archive
from newsvane.backup.restoring import restore_from, restore_site
from newsvane.backup.saving import back_up
from newsvane.scheduler import tick
from shared.core.errors import InvalidInputError, StorageError
from shared.services.damage import find_damage
from shared.services.lists import Lists
from shared.services.status import evident_faults
from shared.storage.backends.embedded import folder
from shared.storage.backends.embedded.blobs import FolderBlobs
from shared.storage.backends.embedded.table import SqliteTable
from shared.storage.backends.protocols import Put
from shared.storage.store import open_embedded
from tests.support.command import Command
from tests.support.contents import contents
from tests.support.faults import Killed, die, interrupted
from tests.support.samples import article, publish


def disk_is_full(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def hidden_files(path):
    return [file.name for file in path.rglob(".*")]


def signalled(settings, before, number, *arguments):
    """Runs the command, which is sent a signal on reaching the function named by `before`."""
    script = (
        "import os; from unittest import mock; from newsvane.cli import main\n"
        f"with mock.patch('{before}', lambda *_: os.kill(os.getpid(), {int(number)})): main()"
    )
    environment = Command(settings.data_dir).environment
    assert subprocess.run([sys.executable, "-c", script, *arguments], env=environment).returncode


def copy_with_damage(source, target, damage):
    target.mkdir()
    with closing(sqlite3.connect(source / "newsvane.db")) as database:
        database.execute("VACUUM INTO ?", [str(target / "newsvane.db")])
    (target / "newsvane.db").write_bytes(damage((target / "newsvane.db").read_bytes()))


def zeroed(content):
    return content[: -3 * 4096] + bytes(3 * 4096)


@pytest.mark.parametrize("empty_database", [False, True])
def test_a_folder_without_a_store_is_refused(run, token, file, tmp_path, empty_database):
    back_up(run, file)
    saved, typo = file.read_bytes(), tmp_path / "typo"
    if empty_database:
        typo.mkdir()
        (typo / "newsvane.db").touch()
    assert "There is no site" in Command(typo)("backup", file, succeeds=False).stderr
    assert file.read_bytes() == saved
    assert [path.stat().st_size for path in typo.glob("*")] == [0] * empty_database


def test_an_empty_store_replaces_no_backup_of_a_site(run, token, target, file):
    back_up(target, file)
    back_up(target, file)
    back_up(run, file)
    saved = file.read_bytes()
    with pytest.raises(InvalidInputError, match="no articles, readers or feeds"):
        back_up(target, file)
    assert file.read_bytes() == saved


def test_a_backup_that_could_not_be_restored_replaces_none(run, token, file, monkeypatch):
    back_up(run, file)
    saved, pieces = file.read_bytes(), archive._pieces
    monkeypatch.setattr(archive, "_pieces", lambda frames: [*pieces(frames)][:-1])
    with pytest.raises(InvalidInputError, match="cannot be restored"):
        back_up(run, file)
    assert file.read_bytes() == saved


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 20)])
def test_votes_and_readers_are_saved_though_every_blob_is_damaged(run, token, target, file, damage):
    ann, lists = run.store.readers.named("ann"), Lists(run.store).current().by_id.keys()
    for name in list(run.store.blobs.names()):
        damage(run.settings.data_dir / "blobs" / name)
    assert "score/board" in Command(run.settings.data_dir)("status", succeeds=False).stdout

    assert back_up(run, file)["blobs"] == 0
    assert "Damaged state is waiting to be rebuilt." in evident_faults(run.store, run.clock())
    restore_from(target, file)
    assert target.store.votes.all_of(ann.id) == run.store.votes.all_of(ann.id) != {}
    for site in (run, target):
        tick(site)
        tick(site)
        assert not find_damage(site.store)
        assert Lists(site.store).current().by_id.keys() == lists


def test_a_backup_with_a_damaged_record_replaces_none(run, token, file, tmp_path):
    back_up(run, file)
    saved = file.read_bytes()
    key, item = next(row for row in run.store.table.scan() if row[0].sort == "body")
    run.store.table.write(Put(key, {"data": item["data"][:-9]}))
    with pytest.raises(InvalidInputError, match="cannot be rebuilt: 1"):
        back_up(run, file)
    assert file.read_bytes() == saved
    assert back_up(run, tmp_path / "what is left")["readers"] == 2


def test_a_corrupt_database_is_reported_and_not_backed_up(run, token, file, tmp_path):
    back_up(run, file)
    saved, newsvane = file.read_bytes(), Command(tmp_path / "corrupt")
    copy_with_damage(run.settings.data_dir, tmp_path / "corrupt", zeroed)
    [problem] = json.loads(newsvane("status", "--json", succeeds=False).stdout)["problems"]
    assert "is damaged" in problem
    assert "is damaged" in newsvane("backup", file, succeeds=False).stderr
    assert file.read_bytes() == saved


@pytest.mark.parametrize(
    "damage",
    [zeroed, lambda content: content[:5000], lambda content: bytes(100) + content[100:]],
    ids=["zeroed", "cut short", "no header"],
)
def test_a_corrupt_database_can_be_replaced(run, token, file, tmp_path, damage):
    back_up(run, file)
    copy_with_damage(run.settings.data_dir, corrupt := tmp_path / "corrupt", damage)
    restore_site(run.settings.model_copy(update={"data_dir": corrupt}), file, replace=True)
    folder.DataFolder(corrupt).check()
    assert contents(open_embedded(corrupt)) == contents(run.store)


@pytest.fixture
def moved_on(run, token, file):
    """What the backup holds, and what the site holds after more has happened."""
    back_up(run, file)
    saved = contents(run.store)
    publish(run.store, [article("Comet since the backup", run.clock())])
    tick(run)
    return saved, contents(run.store)


def test_wherever_the_disk_fills_the_old_site_stays(run, file, moved_on, monkeypatch):
    saved, later = moved_on
    blobs, room = set(run.store.blobs.names()), iter(())

    def needing_room(write):
        return lambda *arguments: write(*arguments) if next(room, 0) else disk_is_full()

    writers = (FolderBlobs, "put"), (SqliteTable, "write_many"), (folder, "_copy_database")
    for owner, name in writers:
        monkeypatch.setattr(owner, name, needing_room(getattr(owner, name)))
    for writes in count():
        room = iter([1] * writes)
        with suppress(StorageError):
            restore_site(run.settings, file, replace=True)
            break
        assert contents(run.store) == later
        assert set(run.store.blobs.names()) == blobs
        assert not hidden_files(run.settings.data_dir)
    assert writes > 10
    assert contents(run.store) == saved  # through connections that were open throughout
    assert set(run.store.blobs.names()) == {name for name in saved if isinstance(name, str)}


def test_a_killed_replacement_leaves_the_old_site_and_says_so(run, file, moved_on):
    saved, later = moved_on
    last_step = "shared.storage.backends.embedded.folder._copy_database"
    signalled(run.settings, last_step, signal.SIGKILL, "restore", file, "--replace")
    assert contents(run.store) == later
    shown = Command(run.settings.data_dir)("status", succeeds=False).stdout
    assert "A restore is unfinished" in shown

    restore_site(run.settings, file, replace=True)
    assert contents(run.store) == saved
    assert not hidden_files(run.settings.data_dir)


def test_of_two_replacements_at_once_one_stops(run, file, moved_on):
    def another(done, left):
        with pytest.raises(StorageError, match="Another restore"):
            restore_site(run.settings, file, replace=True)

    restore_site(run.settings, file, replace=True, report=another)
    assert contents(run.store) == moved_on[0]


def test_an_unfinished_restore_closes_the_site(run, token, target, file, tmp_path):
    back_up(run, file)
    with pytest.raises(Killed):
        restore_from(replace(target, store=interrupted(target.store, 8, die)), file)
    half, newsvane = list(target.store.table.scan()), Command(tmp_path / "target")

    tick(target)
    assert "restore is unfinished" in newsvane("status", succeeds=False).stdout
    assert "restore is unfinished" in newsvane("readers", "add", "eve", succeeds=False).stderr
    with newsvane.serving() as visitor:
        assert_closed(visitor)
    assert list(target.store.table.scan()) == half  # with no link for a new administrator


def assert_closed(visitor):
    for path in ("/", "/sign-in", "/api/v1/articles", "/api/v1/health"):
        answer = urllib3.request("GET", visitor.origin + path, retries=False)
        assert (answer.status, b"restore is unfinished" in answer.data) == (503, True), path


def test_a_failed_write_leaves_no_draft(store, settings, monkeypatch):
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(StorageError, match="No space"):
        store.blobs.put("score/1", b"board")
    assert not hidden_files(settings.data_dir)


def test_a_killed_writers_draft_is_swept_and_a_fresh_one_is_not(store, settings):
    store.blobs.put("score/1", b"board")
    old, fresh = (settings.data_dir / "blobs/score" / name for name in (".a1b2c3d4", ".fresh"))
    for draft in (old, fresh):
        draft.touch()
    os.utime(old, (0, 0))
    store.blobs.put("score/2", b"board")
    assert hidden_files(settings.data_dir) == [".fresh"]


def test_a_stopped_backup_leaves_no_draft_for_long(run, file, tmp_path):
    signalled(run.settings, "os.fsync", signal.SIGTERM, "backup", file)
    assert not hidden_files(tmp_path)
    signalled(run.settings, "os.fsync", signal.SIGKILL, "backup", file)
    assert hidden_files(tmp_path)
    back_up(run, file)
    assert not hidden_files(tmp_path)


def test_only_its_owner_can_read_a_store_new_or_old(tmp_path):
    def modes():
        return [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("newsvane.db*")]

    tmp_path.chmod(0o755)
    store = open_embedded(tmp_path)
    assert modes() == [0o600] * 3
    for path in tmp_path.glob("newsvane.db*"):
        path.chmod(0o644)
    open_embedded(tmp_path)
    assert modes() == [0o600] * 3
    assert not store.feeds.all()
