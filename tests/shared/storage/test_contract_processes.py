"""What AWS gives for nothing, the embedded store has to earn: sharing, and surviving a crash."""

import subprocess
import sys

from shared.storage.backends.embedded.database import Database
from shared.storage.backends.embedded.queue import MAX_DELIVERIES, SqliteQueue
from shared.storage.backends.protocols import Key
from shared.storage.backends.usage import Usage
from shared.storage.store import open_embedded

WRITER = """
import sys
from pathlib import Path
from shared.storage.backends.protocols import Key, Update
from shared.storage.store import open_embedded

store = open_embedded(Path(sys.argv[1]))
for round in range(int(sys.argv[2])):
    store.table.transact([Update(Key("p", sort), add={"n": 1}) for sort in "abc"])
    print(flush=True)
    store.blobs.put("blob", bytes([round % 256]) * 100_000)
"""


def start_writer(folder, rounds):
    command = [sys.executable, "-c", WRITER, folder, str(rounds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def counters(store):
    return [store.table.get(Key("p", sort))["n"] for sort in "abc"]


def test_processes_that_start_together_share_a_new_store(tmp_path):
    writers = [start_writer(tmp_path, 40) for _ in range(4)]
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 4
    assert counters(open_embedded(tmp_path)) == [160] * 3


def test_a_killed_writer_loses_nothing_acknowledged_and_leaves_nothing_half_done(tmp_path):
    before = 0
    for rounds in (2, 9, 30):
        with start_writer(tmp_path, 10**9) as writer:
            for _ in range(rounds):
                writer.stdout.readline()
            writer.kill()
            acknowledged = rounds + len(writer.stdout.readlines())
        store = open_embedded(tmp_path)
        [after] = set(counters(store))
        assert after - before in (acknowledged, acknowledged + 1)
        blob = store.blobs.get("blob")
        assert blob == blob[:1] * 100_000
        assert list(store.blobs.names()) == ["blob"]
        before = after


def test_a_message_that_keeps_failing_becomes_a_dead_letter(tmp_path, clock):
    queue = SqliteQueue(Database(tmp_path / "queue.db"), Usage(), clock)
    queue.send(["poison"])
    for _ in range(MAX_DELIVERIES):
        assert len(queue.receive(hide_for=60)) == 1
        clock.advance(59)
        assert queue.receive(hide_for=60) == []
        clock.advance(1)
    assert queue.receive(hide_for=60) == []
