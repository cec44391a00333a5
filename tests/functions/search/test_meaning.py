"""Reranking by meaning, and how an index from before it catches up."""

import shutil

import numpy as np
from msgspec.structs import replace

from functions.search.documents import Source, documents
from functions.search.job import index
from functions.search.manifest import SCHEMA, IndexStore
from functions.search.meaning import gains
from functions.search.query import Ranking, search
from functions.search.ranking import VERBOSE_WORDS
from shared.core.records import Body
from shared.models.features.analysis import Analysis
from shared.models.features.context import Context
from shared.models.features.features import read_features
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.services.predictions import draft_of
from shared.storage.store import open_embedded
from tests.released.sample import FOLDER
from tests.support.clock import NOON
from tests.support.samples import article


def embeddings(*titles):
    return Analysis([(title, "") for title in titles]).embeddings()


def test_meaning_decides_between_equal_matches_of_words(indexed, titles):
    cat, car = "Jaguar prowls Amazon jungle", "Jaguar unveils electric sedan"
    indexed(article(cat, NOON - 1), article(car, NOON))
    assert titles("jaguar wildlife") == [cat, car]
    assert titles("jaguar automobile") == [car, cat]
    assert titles("jaguar wildlife", ranking=Ranking.TF_IDF) == [car, cat]


def test_a_verbose_query_weighs_its_rare_words_more(indexed, find):
    # Greek has no embedding, so the words alone decide.
    indexed(*(article(f"Πλοίο {n}", NOON) for n in range(3)), article("Κομήτης 3", NOON))

    def lead_of_the_rare_word(length):
        hits = find("κομήτης πλοίο" + " θάλασσα" * (length - 2)).hits
        return hits[0].score / hits[-1].score

    shorter, short, verbose = map(
        lead_of_the_rare_word, range(VERBOSE_WORDS - 2, VERBOSE_WORDS + 1)
    )
    assert verbose > short == shorter > 1


def test_an_edit_changes_what_an_article_means(store, indexed, titles):
    cat, car = "Jaguar prowls Amazon jungle", "Jaguar unveils electric sedan"
    first, second = indexed(article(cat, NOON - 1), article(car, NOON))
    store.articles.edit(replace(first, title=car), Body(), NOON)
    store.articles.edit(replace(second, title=cat), Body(), NOON)
    indexed()
    assert titles("jaguar wildlife") == [cat, car]
    assert titles("jaguar automobile") == [car, cat]


def test_an_unedited_article_is_not_embedded_again():
    card, _ = article("Comet nears the Sun", NOON)
    stored = read_features(Context().peek(draft_of(card, Body("Its tail is bright."))))
    marked = replace(stored, embedding=b"as score stored it").to_bytes()
    same, edited = documents(
        [Source(card, "Its tail is bright.", marked), Source(card, "Bread rises.", marked)]
    )
    assert same.embedding == b"as score stored it"
    assert [edited.embedding] == Analysis([(card.title, "Bread rises.")]).embeddings()


def test_a_match_is_drawn_to_a_better_one_like_it_but_stays_below():
    stored = embeddings("Comet nears the Sun", "Bread rises", "Rail strike", "Comet nears the Sun")
    scores = np.array([9.0, 5.0, 4.0, 3.0])
    assert (scores + gains("", stored, scores)).argsort()[::-1].tolist() == [0, 3, 1, 2]


def test_an_article_without_an_embedding_gains_the_mean():
    gained = gains("comet", [*embeddings("Comet seen", "Bread rises"), b""], np.ones(3))
    assert gained[0] > gained[2] > gained[1] >= 0


def test_the_index_of_the_first_release_answers_until_the_job_rebuilds_it(tmp_path, settings):
    shutil.unpack_archive(FOLDER / "0.1.0.tar.xz", tmp_path)
    store = open_embedded(tmp_path / "data")

    def found():
        hits = search(store, Lists(store), "comet orbit", limit=999).hits
        return {hit.listing.article.id for hit in hits}

    before = found()
    index(Run(store, settings))
    manifest = IndexStore(store.table).manifest()
    assert manifest.schema == SCHEMA
    assert all(segment.pages for segment in manifest.segments)
    assert found() == before != set()
