"""The two-stage filter's formulas, on examples small enough to work by hand."""

import math

import pytest

from shared.core.records import Article, Listing
from shared.models.reader.term_profile import cosine, heaviest, update
from shared.models.recommend.candidates import Candidates


def candidates(*filed):
    articles = (Article(title, title, category, 0) for title, category in filed)
    return Candidates([Listing(article, article.id, 50) for article in articles])


def test_an_action_adds_r_o_k_over_n_d_to_each_term():
    profile = {}
    update(profile, ["comet", "orbit"], action=3)
    # r is 1/2 for an unknown subject, k is 1 and then 20/21, and n·D is 1.
    assert profile == pytest.approx({"comet": 1.5, "orbit": 1.5 * 20 / 21})
    update(profile, ["comet", "orbit"], action=1)
    assert profile == pytest.approx({"comet": 2.5, "orbit": 2.5 * 20 / 21})


def test_the_heaviest_terms_are_kept_whatever_their_sign():
    assert heaviest({"a": 1, "b": -5, "c": 3}, 2) == {"b": -5, "c": 3}


def test_cosine():
    assert cosine({"a": 3, "b": 4}, {"a": 1, "c": 1}) == pytest.approx(3 / (5 * math.sqrt(2)))
    assert cosine({"a": 1}, {}) == 0


def test_the_candidates_cosines_weigh_terms_by_their_idf():
    articles = candidates(("comet", "x"), ("comet orbit", "x"), ("oven", "x"))
    comet, orbit = math.log(1 + 3 / 2), math.log(1 + 3 / 1) * 20 / 21
    assert articles.cosines({"comet": 2}) == pytest.approx([1, comet / math.hypot(comet, orbit), 0])


def test_the_gate_lets_through_an_article_that_was_filed_elsewhere():
    articles = candidates(
        *((f"comet orbit {word}", "sky") for word in ("nebula", "rocket", "probe")),
        *((f"oven yeast {word}", "food") for word in ("loaf", "flour", "crust")),
        ("comet orbit rocket probe", "food"),
    )
    assert articles.on_topic(["sky"]).tolist() == [True] * 3 + [False] * 3 + [True]


def test_the_gate_lets_through_all_that_is_filed_in_a_small_category():
    articles = candidates(
        *((f"oven yeast loaf {number}", "food") for number in range(50)),
        ("comet orbit", "sky"),
        ("oven yeast loaf in orbit", "sky"),
    )
    assert articles.on_topic(["sky"]).tolist() == [False] * 50 + [True] * 2
