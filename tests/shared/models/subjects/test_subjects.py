"""Finding and looking up subjects, on model-written headlines."""

from hypothesis import given
from hypothesis import strategies as st

from shared.models.subjects import glossary
from shared.models.subjects.discovery import collocations, names_and_nouns
from shared.models.subjects.glossary import Glossary

FILLER = [(f"Match {n} ends in a draw", f"The {n} fans left the stadium early.") for n in range(40)]


def test_a_phrase_recurs_ends_in_a_noun_and_is_used_by_a_headline():
    credit = "Photo: Quill Images. The mayor says so."
    teasers = [
        ("Mayor says Student Loans Will Double", credit),
        ("Mayor says student loans are unfair", credit),
        ("Who repays student loans?", credit),
        ("Solar panels, solar panels, solar panels", ""),
    ]
    assert collocations(teasers + FILLER) == ["student loans"]


def test_names_and_nouns_come_from_headlines_and_leave_out_stray_words():
    title = "Good wages for many teachers, says Quillon"
    summary = "The minister, Ada Quillon, gave a full account. Photo by Bo Lensman, www.v.com"
    assert set(names_and_nouns([(title, summary)])) == {
        "wages",
        "teachers",
        "Ada Quillon",
        "Quillon",
    }


def test_the_longest_subject_wins_in_either_number_and_stops_at_punctuation():
    known = Glossary().extended(["climate", "climate change", "galaxies", "opinion", "U.N"])
    text = "OPINION: Climate Change and a galaxy. The UN's climate, changes"
    labels = [subject.label for subject in known.subjects_in(text, "english")]
    assert labels == ["climate change", "galaxies", "U.N.", "climate"]


def test_a_full_glossary_forgets_what_was_seen_longest_ago(monkeypatch):
    monkeypatch.setattr(glossary, "MAX_SUBJECTS", 2)
    known = Glossary().extended(["comet", "oven"]).extended(["comet", "rocket"])
    assert list(known.labels.values()) == ["comet", "rocket"]


@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_can_be_read(title, summary):
    teasers = [(title, f"{summary} {n}") for n in range(3)]
    known = Glossary().extended(names_and_nouns(teasers) + collocations(teasers))
    assert all(subject.label and subject.terms for subject in known.subjects_in(title, "english"))
