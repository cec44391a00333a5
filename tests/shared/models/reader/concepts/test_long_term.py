from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.learning import MAX_CONCEPTS, accumulate
from shared.models.reader.concepts.profile import (
    Concept,
    ConceptProfile,
    Pattern,
    shown,
    term_weights,
    without,
)


def after(*weeks, profile=None):
    """Each week names its interests: a noun in its first sense, or a word that WordNet lacks."""
    profile = profile or ConceptProfile()
    for week in weeks:
        keys = {word: wordnet.table().nouns.get(word, [word])[0] for word in week}
        interests = [Concept(key, word, mentions=4) for word, key in keys.items()]
        profile = accumulate(profile, interests, Pattern.MULTIPLE)
    return profile


def counts(profile):
    return {concept.label: concept.count for concept in profile.concepts}


def groups(profile):
    return [set(group.members) for group in shown(profile)]


def test_siblings_join_under_their_parent():
    profile = after(["tennis", "badminton", "piano"])
    assert groups(profile) == [{"tennis", "badminton", "court game"}, {"piano"}]


def test_a_concept_joins_an_ancestor_through_those_between():
    assert groups(after(["soccer", "contact sport"])) == [{"soccer", "football", "contact sport"}]


def test_parents_join_through_a_shared_child():
    assert groups(after(["contact sport", "field game"])) == [
        {"contact sport", "field game", "football"}
    ]


def test_a_repeated_concept_gains_one_and_an_unrelated_one_stands_alone():
    assert counts(after(["tennis"], ["tennis", "piano"])) == {"tennis": 2, "piano": 1}


def test_a_close_concept_counts_for_the_broader_one():
    assert counts(after(["football"], ["soccer"])) == {"football": 2, "soccer": 1}
    assert counts(after(["soccer"], ["football"])) == {"football": 1, "soccer": 1}


def test_counts_below_the_mean_are_hidden_but_kept():
    profile = after(["tennis"], ["tennis", "piano"])
    assert groups(profile) == [{"tennis"}]
    assert "piano" not in term_weights(profile)
    assert groups(after(["piano"], profile=profile)) == [{"piano"}, {"tennis"}]


def test_a_full_profile_still_takes_a_new_interest():
    old = [f"word{number}" for number in range(MAX_CONCEPTS)]
    profile = after(old, old, ["tennis"], ["tennis"], ["tennis"])
    assert len(profile.concepts) == MAX_CONCEPTS
    assert shown(profile)[0].label == "tennis"


def test_narrower_concepts_weigh_less():
    weights = term_weights(after(["football"]))
    assert (weights["footbal"], weights["soccer"]) == (1.0, 0.4)


def test_a_removal_covers_narrower_concepts_and_their_terms():
    profile = after(["football"])
    profile = after(["soccer", "contact sport"], profile=without(profile, shown(profile)[0].id))
    assert groups(profile) == [{"contact sport"}]
    assert "footbal" not in term_weights(profile)


def test_a_removed_name_does_not_return_as_a_surname():
    profile = after(["ada quillfeath"])
    assert shown(after(["quillfeath"], profile=without(profile, shown(profile)[0].id))) == []


def test_a_removal_uncovers_nothing():
    profile = after(["tennis"], ["tennis", "piano"])
    assert shown(without(profile, shown(profile)[0].id)) == []
