import gzip
import hashlib
import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from newsvane.backup.archive import Blob, framed, open_archive, write_archive
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from shared.core.errors import InvalidInputError, NewerFormatError
from shared.storage.backends.protocols import Key

HEADER = b"Newsvane backup\n\0\0\0\1"
NAMES = st.text(min_size=1, max_size=8).filter(lambda name: name not in ("pk", "sk"))
KEYS = st.builds(Key, NAMES, NAMES)
VALUES = st.text(max_size=8) | st.binary(max_size=8) | st.integers(-(2**63), 2**63 - 1)


def sealed(content):
    return content + hashlib.sha256(content).digest()


def frame(value):
    packed = msgpack.encode(value)
    return len(packed).to_bytes(4) + packed


def item(partition="p", attributes=None):
    return [[partition, "s"], attributes or {}]


def assert_refused(run, file, content, words, error=InvalidInputError):
    run.store.readers.add("ann", 0)
    before = list(run.store.table.scan())
    file.write_bytes(content)
    with pytest.raises(error, match=words):
        restore_from(run, file, replace=True)
    assert list(run.store.table.scan()) == before
    assert not list(run.store.blobs.names())


@given(st.dictionaries(KEYS, st.none() | st.dictionaries(NAMES, VALUES, max_size=3), max_size=3))
def test_any_items_come_back_as_they_were(tmp_path, rows):
    write_archive(tmp_path / "file", framed(rows.items()))
    with open_archive(tmp_path / "file") as archive:
        assert {key: row for part in archive.frames() for key, row in part.rows} == rows


@given(st.binary(max_size=40))
def test_any_frames_are_read_or_refused_in_words(tmp_path, content):
    for framing in (b"", len(content).to_bytes(4)):
        (tmp_path / "file").write_bytes(sealed(HEADER + framing + content))
        try:
            with open_archive(tmp_path / "file") as archive:
                assert bool(list(archive.frames())) == bool(content)
        except InvalidInputError as error:
            assert "cannot be restored" in str(error)  # noqa: PT017


def test_every_cut_and_every_changed_byte_is_noticed(file):
    write_archive(file, [Blob("score/1", b"board"), *framed([(Key("p", "s"), {"n": 1})])])
    whole = file.read_bytes()
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(content)
            with pytest.raises((InvalidInputError, NewerFormatError)), open_archive(file):
                pass


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a Newsvane backup"),
        (b"SQLite format 3\0" + bytes(100), "not a Newsvane backup"),
        (gzip.compress(sealed(HEADER), mtime=0), "unpack it first"),
        (sealed(HEADER + frame([1, [item()]]))[:-1], "cut short"),
    ],
)
def test_a_foreign_or_truncated_file_changes_nothing(run, file, content, words):
    assert_refused(run, file, content, words)


def test_a_later_format_is_refused(run, file):
    assert_refused(run, file, sealed(HEADER[:-1] + b"\3"), "Upgrade", NewerFormatError)


HOSTILE = {
    "blob above the store": frame([0, "../outside", b""]),
    "blob at the root": frame([0, "/outside", b""]),
    "blob in a folder's place": frame([0, "score", b""]),
    "blob too long": frame([0, "score/" + "a" * 300, b""]),
    "empty key": frame([1, [item("")]]),
    "key twice": frame([1, [item(), item()]]),
    "the restore's own key": frame([1, [[["restore", "progress"], None]]]),
    "reserved attribute": frame([1, [item("p", {"pk": "other"})]]),
    "nested value": frame([1, [item("p", {"data": [1]})]]),
    "huge number": frame([1, [item("p", {"expires": 2**64 - 1})]]),
    "huge item": frame([1, [item("p", {"data": bytes(500_000)})]]),
    "huge transaction": frame([1, [item(str(n)) for n in range(100)], True]),
    "huge frame": b"\xff\xff\xff\xff\x93\x00",
    "huge list": b"\0\0\0\7\x92\x01\xdd\xff\xff\xff\xff",
    "unknown frame": frame([7]),
}


@pytest.mark.parametrize("fault", HOSTILE)
def test_a_hostile_file_with_a_right_checksum_changes_nothing(run, file, fault):
    content = sealed(HEADER + frame([0, "score/1", b"sound"]) + HOSTILE[fault])
    assert_refused(run, file, content, "cannot be restored")


def test_only_its_owner_can_read_a_backup(run, file):
    file.touch(mode=0o644)
    back_up(run, file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_backup_takes_the_place_of_nothing_but_a_backup(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (run.settings.data_dir / "newsvane.db", tmp_path, tmp_path / "pipe"):
        with pytest.raises(InvalidInputError, match="is not a backup"):
            back_up(run, path)


def test_a_missing_file_or_folder_is_named(run, tmp_path):
    for command in (back_up, restore_from):
        with pytest.raises(InvalidInputError, match=r"nowhere/file: No such file"):
            command(run, tmp_path / "nowhere" / "file")
