from shared.models.popularity.display import SIMILAR_ARTICLES
from shared.models.popularity.interface import Draft, Interest, Interests, Reason
from shared.models.popularity.wording import readable_interests, readable_reasons
from shared.models.subjects.glossary import Glossary

GLOSSARY = Glossary().extended(["comet", "tail", "comet tail", "Rio", "oven"])


def interests(*labels):
    return [Interest(label, 1) for label in labels]


def test_no_subject_is_listed_twice_and_a_phrase_replaces_its_words():
    found = Interests(
        interests("Comet", "Naturally", "comet tail"), [], interests("tails", "Rio"), [], []
    )
    shown = readable_interests(found, GLOSSARY)
    assert (shown.liked, shown.rising) == (interests("comet tail"), interests("Rio"))


def test_likeness_has_a_direction_and_never_contradicts_a_named_subject():
    draft, unlike = Draft("A comet", "news", 0), Reason("context", SIMILAR_ARTICLES, -3)
    comet = Reason("term", "comet", 2)
    [alone] = readable_reasons([unlike], draft, GLOSSARY, ())
    assert alone.label == "unlike the articles that have done well here"
    assert readable_reasons([unlike, comet], draft, GLOSSARY, ()) == [comet]


def test_a_subject_mentioned_in_passing_is_no_reason():
    draft = Draft("A visit", "news", 0, "They flew to Rio. Rio was as hot as an oven.")
    effects = [Reason("term", "oven", 5), Reason("term", "Rio", 2)]
    assert readable_reasons(effects, draft, GLOSSARY, ()) == effects[1:]
