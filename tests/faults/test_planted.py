"""The schedules must notice each of these bugs, or they prove nothing."""

from contextlib import suppress

import pytest
from msgspec.structs import replace

from shared.core.errors import StorageError
from shared.models.reader.state import ReaderState
from shared.storage.backends.protocols import Put
from shared.storage.content import votes
from shared.storage.content.articles import Articles
from shared.storage.content.changes import ChangeLog
from shared.storage.jobs import heads
from shared.storage.readers import event_log
from shared.storage.snapshots.profiles import Profiles
from tests.faults.promises import check
from tests.faults.schedules import play

_MOST_SCHEDULES = 50

pytestmark = pytest.mark.xdist_group("faults")


def a_head_is_swapped_unconditionally(patch):
    swap = heads.swap_write
    patch.setattr(heads, "swap_write", lambda *head, **at: replace(swap(*head, **at), expect={}))


def a_journal_is_never_resumed(patch):
    patch.setattr(heads.Heads, "resume", heads.Heads.read)


def a_vote_is_counted_unconditionally(patch):
    for module in (votes, event_log):  # they share a transaction, which either condition guards
        patch.setattr(module, "Put", lambda key, item, expect: Put(key, item))


def a_repeated_event_is_taken_for_news(patch):
    patch.setattr(ReaderState, "has_applied", lambda state, event: False)


def what_was_learned_is_forgotten(patch):
    patch.setattr(Profiles, "learned", lambda profiles, ids: {})


def a_poll_is_confirmed_whatever_failed(patch):
    def add(articles, offered, real=Articles.add):
        with suppress(StorageError):
            return real(articles, offered)
        return 0

    patch.setattr(Articles, "add", add)


def an_edit_is_not_logged(patch):
    patch.setattr(ChangeLog, "append_writes", lambda log, changes, now: [])


@pytest.mark.parametrize(
    "plant",
    [
        a_head_is_swapped_unconditionally,
        a_journal_is_never_resumed,
        a_vote_is_counted_unconditionally,
        a_repeated_event_is_taken_for_news,
        what_was_learned_is_forgotten,
        pytest.param(a_poll_is_confirmed_whatever_failed, marks=pytest.mark.slow),
        an_edit_is_not_logged,
    ],
)
def test_a_planted_bug_is_found(plant, expected, monkeypatch, tmp_path):
    def play_until_one_fails():
        for seed in range(1, _MOST_SCHEDULES + 1):
            check(play(seed, tmp_path / str(seed)), expected)

    plant(monkeypatch)
    with pytest.raises(AssertionError):
        play_until_one_fails()
