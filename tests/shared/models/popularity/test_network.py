"""Examples worked out from the equations in docs/methods/nootropia.md."""

from math import log

import numpy as np
import pytest

from shared.models.features.features import Features, pairs
from shared.models.popularity.nootropia import links, network
from shared.models.popularity.nootropia.network import Change, Network, WeightedTerms


def change(feedback=1, learned=0, **weights):
    together = np.ones(len(pairs(len(weights))[0]), bool)
    article = WeightedTerms(list(weights), np.array(list(weights.values()), float), together)
    return Change(article, feedback, learned)


def taught(*changes):
    result = Network()
    result.adapt(changes)
    return result


def energy(taught_network, terms, length=10):
    """The score before it is divided by the log of the length."""
    [score] = taught_network.score([Features("", 0, length, list(terms), b"", b"", b"")])
    return score * log(length)


def test_new_terms_join_at_their_weight_times_the_feedback():
    assert taught(change(3, a=1, b=2)).weights() == {"a": 3, "b": 6}


def test_known_terms_gain_what_all_terms_lose():
    # a gains 3, then a, b and c lose 1 each, and only then does d join.
    result = taught(change(a=2, b=4, c=6), change(a=3, d=5))
    assert result.weights() == pytest.approx({"a": 4, "b": 3, "c": 5, "d": 5})


def test_a_spent_term_leaves_and_takes_its_initial_weight_from_the_rest():
    # c gains 6 and all lose 2: a = -1, b = 3, c = 10. Then a's initial 1 costs b and c 0.5 each.
    result = taught(change(a=1, b=5, c=6), change(c=6))
    assert result.weights() == pytest.approx({"b": 2.5, "c": 9.5})


def test_one_purge_can_cause_another():
    # a = -1, b = 0.25, c = 10; without a, b = -0.25 and c = 9.5; without b, c = 9.5 - 2.25.
    assert taught(change(a=1, b=2.25, c=6), change(c=6)).weights() == pytest.approx({"c": 7.25})


def test_negative_feedback_moves_weight_away_and_recruits_nothing():
    result = taught(change(a=4, b=4), change(-1, a=2, c=9))
    assert result.weights() == pytest.approx({"a": 3, "b": 5})


def test_a_retracted_upvote_takes_its_terms_with_it():
    result = taught(change(a=1, b=2), change(c=3, d=4), change(0, learned=1, c=3, d=4))
    assert result.weights() == pytest.approx({"a": 1, "b": 2})


def test_a_retracted_downvote_recruits_nothing():
    result = taught(change(a=4, b=4), change(-1, a=2, c=9), change(0, learned=-1, a=2, c=9))
    assert result.weights() == pytest.approx({"a": 4, "b": 4})


def test_a_lone_term_scores_its_weight_and_unknown_terms_nothing():
    result = taught(change(a=2, b=5))
    assert [energy(result, terms) for terms in ("ax", "x", "")] == pytest.approx([2, 0, 0])


def test_a_link_is_squared_co_occurrence_over_both_frequencies():
    # a = 2 + 2 - 1 = 3 and b = 7 - 1 = 6. The link is 1² / (2·1), so a passes half of its energy.
    assert energy(taught(change(a=2, b=7), change(a=2)), "ab") == pytest.approx(3 * 0.5 + 6 * 1.5)
    # With both again, and equal gains, the link is 2² / (3·2).
    result = taught(change(a=2, b=7), change(a=2), change(a=1, b=1))
    assert energy(result, "ab") == pytest.approx(3 * (1 / 3) + 6 * (5 / 3))


def test_energy_flows_upwards_and_a_term_gives_at_most_what_it_has():
    # All links are 1. a splits its 1 between b and c; b passes its 1.5 on; c ends with 3.
    assert energy(taught(change(c=4, a=1, b=2)), "abc") == pytest.approx(4 * 3)


def test_equal_and_unlinked_terms_keep_their_energy():
    assert energy(taught(change(a=2, b=2), change(c=5)), "abc") == pytest.approx(2 + 2 + 5)


def test_more_votes_on_an_article_do_not_count_its_links_again():
    first = [change(a=2, b=7), change(a=2)]
    result = taught(*first, change(2, learned=1, a=1, b=1))
    assert energy(result, "ab") == pytest.approx(energy(taught(*first), "ab"))


def test_links_follow_their_terms_when_an_earlier_term_leaves():
    result = taught(change(x=1), change(a=1, b=2), change(c=9))
    result.adapt([change(0, learned=1, x=1)])
    assert [energy(result, "ab"), energy(result, "bc")] == pytest.approx([2 * 2, 2 + 9])


@pytest.mark.parametrize(("module", "cap"), [(network, "MAX_NETWORK_TERMS"), (links, "MAX_LINKS")])
def test_the_lightest_give_way_at_a_cap(monkeypatch, module, cap):
    monkeypatch.setattr(module, cap, {"MAX_NETWORK_TERMS": 2, "MAX_LINKS": 1}[cap])
    result = taught(change(a=1, b=2, c=3))
    assert energy(result, "bc") == pytest.approx(3 * 2)
    assert len(result.to_arrays()["link_keys"]) == 1
