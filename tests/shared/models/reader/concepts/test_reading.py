import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from shared.core.errors import InvalidInputError
from shared.core.times import DAY
from shared.models.reader.concepts import wordnet
from shared.models.reader.concepts.learning import learn_week
from shared.models.reader.concepts.pages import concepts_of
from shared.models.reader.concepts.profile import (
    ConceptProfile,
    Pattern,
    Visit,
    shown,
    term_weights,
    without,
)
from shared.text.languages import detect_language
from shared.text.terms import content_terms

EMPTY = ConceptProfile()


def labels(profile):
    return {label for group in shown(profile) for label in group.members}


def daily(*titles):
    return [Visit(day * DAY, 3, False, title, "") for day, title in enumerate(titles)]


def test_two_subjects_give_concepts_for_both(reading):
    profile = learn_week(EMPTY, reading("tennis", "astronomy"))
    assert labels(profile) >= {"tennis", "tournament", "telescope", "planet", "celestial body"}
    assert {group.pattern for group in shown(profile)} == {Pattern.MULTIPLE}
    assert not any({"tennis", "planet"} <= set(group.members) for group in shown(profile))


def test_pages_read_under_a_minute_teach_nothing(reading):
    assert learn_week(EMPTY, reading("tennis", minutes=0.9) * 5) == EMPTY


def test_one_bookmark_gives_its_main_terms_only(reading):
    comet = reading("astronomy")[1]
    found = labels(learn_week(EMPTY, [Visit(0, 3, True, comet.title, comet.text)]))
    assert "comet" in found
    assert len(found) == 3


def test_the_order_of_visits_does_not_matter(reading):
    visits = reading("tennis", "astronomy")
    assert learn_week(EMPTY, visits) == learn_week(EMPTY, reversed(visits))


@pytest.mark.parametrize(
    ("text", "broader"),
    [
        ("A mouse, a rat and a squirrel met a hamster.", "rodent"),
        ("A mouse, a keyboard, a scanner and a trackball for a computer.", "electronic device"),
    ],
)
def test_context_chooses_the_sense(text, broader):
    (mouse,) = [mention.key for mention in concepts_of("", text) if mention.label == "mouse"]
    assert [wordnet.sense(above).words[0] for above in wordnet.broader(mouse)] == [broader]


def test_different_words_add_up_to_their_broader_concept():
    visits = daily("A violin is sold", "A cello is sold", "A viol is sold", "A violin is sold")
    assert labels(learn_week(EMPTY, visits)) == {"bowed stringed instrument"}


def test_a_surname_is_not_taken_for_a_noun():
    visits = daily(*["Why voters still trust Bush"] * 4)
    profile = learn_week(EMPTY, visits)
    assert "Bush" in labels(profile)
    assert "shrub" not in term_weights(profile)


@pytest.mark.parametrize(
    ("title", "word"),
    [
        ("Running kubernetes at home", "kubernetes"),
        ("Το ποδόσφαιρο και η πόλη", "ποδόσφαιρο"),
        ("Por que o futebol não para", "futebol"),
        ("足球", "足球"),
    ],
)
def test_a_term_that_wordnet_lacks_is_its_own_concept(title, word):
    profile = learn_week(EMPTY, daily(*[title] * 4))
    (term,) = content_terms(word, detect_language(title))
    assert word in labels(profile)
    assert term_weights(profile)[term] == 1


def test_a_removed_interest_does_not_come_back(reading):
    visits = reading("tennis", "astronomy")
    profile = learn_week(EMPTY, visits)
    (planets,) = [group for group in shown(profile) if "planet" in group.members]
    later = learn_week(without(profile, planets.id), visits)
    assert labels(later).isdisjoint(planets.members)
    assert "planet" not in term_weights(later)
    assert "tennis" in labels(later)


def test_only_an_id_can_be_removed():
    with pytest.raises(InvalidInputError):
        without(EMPTY, "tennis")


def test_a_request_loads_neither_wordnet_nor_numpy(reading):
    code = """
import sys, msgspec
from shared.models.reader.concepts import profile as concepts, wordnet
profile = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=concepts.ConceptProfile)
assert concepts.term_weights(concepts.without(profile, concepts.shown(profile)[0].id))
assert "numpy" not in sys.modules and not wordnet.table.cache_info().currsize
"""
    stored = msgpack.encode(learn_week(EMPTY, reading("tennis", "astronomy")))
    subprocess.run([sys.executable, "-c", code], input=stored, check=True)


WORDS = ["Mr", "Bush", "the", "US", "interest", "rates", "mice", "C++", "η", "足球", ".", "A", "9"]
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(WORDS), max_size=20).map(" ".join)
VISITS = st.builds(Visit, st.integers(0, 7 * DAY), st.floats(0, 30), st.booleans(), TEXTS, TEXTS)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(VISITS, max_size=6), max_size=3))
def test_any_reading_gives_a_sound_profile(weeks):
    profile = EMPTY
    for visits in weeks:
        profile = learn_week(profile, visits)
    assert msgpack.decode(msgpack.encode(profile), type=ConceptProfile) == profile
    assert all(group.label and 1 <= group.count <= len(weeks) for group in shown(profile))
    assert all(0 < weight <= 1 for weight in term_weights(profile).values())
