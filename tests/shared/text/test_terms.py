from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.text.languages import LANGUAGES, detect_language
from shared.text.terms import content_terms, readable_words, stem, stems, terms
from shared.text.words import words


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("english", "Connected connecting CONNECTIONS"),
        ("greek", "κυβέρνηση ΚΥΒΕΡΝΗΣΗΣ κυβερνήσεις"),
        ("greek", "δρόμος ΔΡΟΜΟΣ δρόμοι"),
        ("german", "Häuser Haus Hauses"),
        ("spanish", "información informacion informaciones"),
        ("french", "élection elections"),
        ("russian", "новый новая НОВЫЕ"),
        ("greek", "server servers"),
        ("english", "δρόμος δρόμοι"),
    ],
)
def test_forms_of_a_word_are_one_term(language, forms):
    assert len(set(terms(forms, language))) == 1


def test_only_content_terms_drop_stop_words():
    assert terms("The state of the arts", "english") == ["the", "state", "of", "the", "art"]
    assert content_terms("The state of the arts", "english") == ["state", "art"]


def test_short_topics_are_not_stop_words():
    topics = "AI UK US Microsoft fire WHO IT Go C++"
    assert content_terms(topics, "english") == topics.lower().split()


def test_a_query_word_finds_its_term_in_any_of_the_languages():
    [indexed] = terms("Zeitungen", "german")
    assert indexed not in stems("zeitungen", ["english"])
    assert indexed in stems("zeitungen", ["english", "german"])


def test_a_term_reads_as_its_commonest_spelling():
    readable = readable_words("One battery, NASA batteries, more batteries", "english")
    assert (readable["batteri"], readable["nasa"]) == ("batteries", "NASA")


@given(st.text(), st.sampled_from(LANGUAGES))
def test_every_word_has_a_term_at_its_position(text, language):
    assert terms(text, language) == [stem(word, language) for word in words(text)]
    assert all(terms(text, detect_language(text)))


def test_threads_get_the_same_terms():
    texts = [" ".join(f"t{thread}x{n}walking" for n in range(2000)) for thread in range(4)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(terms, texts, ["english"] * 4))
    assert found == [text.replace("walking", "walk").split() for text in texts]
