from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.errors import NewerFormatError, StorageError
from shared.models.archive import pack
from shared.models.features import context
from shared.models.features.context import Context
from shared.models.features.features import MAX_TERMS, pairs, read_features
from shared.models.popularity.interface import Draft
from shared.models.popularity.nootropia.ranker import extract_improved, extract_simple


def draft(title, text=""):
    return Draft(title, "News", 7, text)


def features(title, text="", after=()):
    seen = Context()
    seen.observe([draft(earlier) for earlier in after])
    return read_features(seen.peek(draft(title, text)))


def test_features_hold_the_category_time_and_terms():
    found = features("The comets", "A comet and a moon")
    assert (found.category, found.time, found.length) == ("news", 7, 3)
    assert dict(zip(found.terms, found.counts, strict=True)) == {"comet": 3 + 1, "moon": 1}


def test_the_simple_version_weighs_each_term_by_the_length():
    extract = extract_simple(features("", "comet moon comet sun"))
    assert extract.weights.tolist() == [0.25] * 3
    assert extract.together.all()


def test_the_improved_version_weighs_by_tf_idf_and_drops_common_terms():
    extract = extract_improved(features("", "news moon comet comet", ["news moon"] + ["news"] * 13))
    assert extract.terms == ["moon", "comet"]
    assert extract.weights == pytest.approx([log(16 / 2) / log(16), 2], abs=0.01)


@pytest.mark.parametrize(("between", "linked"), [(18, True), (19, False)])
def test_terms_co_occur_within_a_window_of_twenty(between, linked):
    extract = extract_improved(features("", f"comet {'dust ' * between} moon"))
    together = {
        (extract.terms[first], extract.terms[other])
        for first, other, near in zip(*pairs(3), extract.together, strict=True)
        if near
    }
    assert together - {("comet", "moon")} == {("comet", "dust"), ("dust", "moon")}
    assert (("comet", "moon") in together) == linked


def test_a_long_article_keeps_its_title_in_small_features():
    stored = Context().peek(draft("Comet", " ".join(f"w{n} w{n}" for n in range(10_000))))
    assert len(stored) < 1000
    assert len(read_features(stored).terms) == MAX_TERMS
    assert "comet" in read_features(stored).terms


@given(st.lists(st.text("abc ", max_size=12), max_size=8), st.integers(0, 8))
def test_batches_saves_and_peeks_change_nothing(titles, cut):
    drafts = [draft(title) for title in titles]
    whole, first = Context(), Context()
    found = first.observe(drafts[:cut])
    second = Context.from_bytes(first.to_bytes())
    for later in drafts[cut:]:
        found.append(second.peek(later))
        second.observe([later])
    assert found == whole.observe(drafts)
    assert second.to_bytes() == whole.to_bytes()


def test_old_terms_become_rare_again(monkeypatch):
    monkeypatch.setattr(context, "MAX_ARTICLES", 8)
    assert features("comet", after=["comet"] * 7).tf_idf() < 0.5
    assert features("comet", after=["comet"] * 7 + ["moon"] * 20).tf_idf() == 3


def test_later_formats_are_refused():
    with pytest.raises(NewerFormatError):
        Context.from_bytes(pack({}, version=2))
    with pytest.raises(NewerFormatError):
        read_features(b"\x02anything")


@pytest.mark.parametrize("read", [Context.from_bytes, read_features])
@pytest.mark.parametrize("stored", [b"", b"\x01junk"])
def test_damage_is_named(read, stored):
    with pytest.raises(StorageError, match="damaged"):
        read(stored)
