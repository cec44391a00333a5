import random
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.errors import NewerFormatError, StorageError
from shared.core.records import MAX_TEXT_LENGTH, Article, Body
from shared.core.times import sortable, to_iso
from shared.storage.backends.codec import Codec
from shared.storage.store import open_embedded
from tests.support.samples import article

BODY = Codec(Body, version=1)


@given(st.text(), st.integers(0, 300))
def test_a_record_survives_storage(text, repeats):
    body = Body(text * repeats, text)
    assert BODY.decode(BODY.encode(body)) == body


def test_version_one_bytes_still_open():
    stored = b"\x01\x00\x84\xa2id\xa1a\xa5title\xa5Comet\xa8category\xa3sky\xaafirst_seen\x07"
    assert Codec(Article, version=1).decode(stored) == Article("a", "Comet", "sky", first_seen=7)


def test_a_later_record_is_refused_in_words():
    with pytest.raises(NewerFormatError, match="Upgrade"):
        BODY.decode(Codec(Body, version=2).encode(Body()))


def test_a_later_database_is_refused_in_words(store, settings):
    with closing(sqlite3.connect(settings.data_dir / "newsvane.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(NewerFormatError, match="Upgrade"):
        open_embedded(settings.data_dir)


@given(st.integers(0, 40))
def test_a_truncated_record_is_reported_as_damaged(length):
    with pytest.raises(StorageError, match="damaged"):
        BODY.decode(BODY.encode(Body("comet " * 20))[:length])


def test_the_largest_incompressible_text_is_cut_to_fit_an_item(store):
    text = "".join(map(chr, random.Random(0).choices(range(0x20000, 0x2A000), k=MAX_TEXT_LENGTH)))
    card, _ = article("Noise", 0)

    store.articles.add([(card, Body(text, html=text[::-1]))])

    assert store.articles.bodies([card.id])[card.id] == Body(text[: MAX_TEXT_LENGTH // 2])


MOMENTS = st.integers(-62_135_596_800, 253_402_300_799)


@given(MOMENTS, MOMENTS)
def test_times_sort_as_text(time, other):
    assert (sortable(time) < sortable(other)) == (to_iso(time) < to_iso(other)) == (time < other)
