"""What every category classifier must do."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import NewerFormatError
from shared.models.categories import classifier
from shared.models.categories.classifier import Example
from shared.models.categories.models import MODELS, choose_categories, count_terms
from shared.models.categories.naive_bayes import NaiveBayes
from tests.support.samples import about

every_model = pytest.mark.parametrize("kind", MODELS.values())

COUNTS = st.dictionaries(st.sampled_from("abcdefgh"), st.integers(0, 10**6), max_size=5)
EXAMPLES = st.lists(st.builds(Example, COUNTS, st.sampled_from("xyz")), max_size=12)


def text(subject, number):
    article, body = about(subject, number, 0)
    return count_terms(article.title, body.text)


def examples(**sizes):
    return [Example(text(name, n), name) for name, size in sizes.items() for n in range(size)]


@every_model
@pytest.mark.parametrize("space", [1, 10, 500])
def test_it_tells_subjects_apart_however_uneven_they_are(kind, space):
    model = kind.train(examples(space=space, baking=10))

    assert model.classify([text("space", 900), text("baking", 900)]) == ["space", "baking"]


@every_model
def test_it_reads_chinese(kind):
    titles = {"球队赢得足球联赛冠军": "体育", "银行下调贷款利率": "财经"}
    model = kind.train(Example(count_terms(title, ""), name) for title, name in titles.items())

    unseen = [count_terms("篮球决赛今晚开始", ""), count_terms("存款利息上调", "")]
    assert choose_categories(model, unseen) == ["体育", "财经"]


@every_model
def test_with_nothing_to_go_by_the_category_is_the_default(kind):
    trained = kind.train(examples(space=3, baking=3))

    assert choose_categories(kind.train([]), [text("space", 0)]) == ["general"]
    assert choose_categories(trained, [{}, {"unheard": 1}]) == ["general", "general"]


@every_model
@settings(max_examples=50)
@given(training=EXAMPLES, texts=st.lists(COUNTS, max_size=4))
def test_scores_are_finite_and_rest_only_on_known_terms(kind, training, texts):
    model = kind.train(training)
    scores = model.scores(texts)

    assert np.isfinite(scores).all()
    assert kind.train(training).to_bytes() == model.to_bytes()
    assert np.array_equal(kind.from_bytes(model.to_bytes()).scores(texts), scores)
    assert np.array_equal(model.scores([{**counts, "unheard": 9} for counts in texts]), scores)
    assert [model.classify([counts])[0] for counts in texts] == model.classify(texts)


@every_model
def test_a_full_model_keeps_the_commonest_terms(kind, monkeypatch):
    monkeypatch.setattr(classifier, "MAX_WEIGHTS", 4)
    model = kind.train(
        Example({f"{name}{n}": 1, name: 1}, name) for name in ("x", "y") for n in range(5)
    )

    assert model.classify([{"x": 1}, {"y": 1}]) == ["x", "y"]
    assert not model.knows({"x0": 1})


@every_model
def test_a_later_format_is_refused(kind, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(classifier, "VERSION", 2)
        stored = kind.train([]).to_bytes()

    with pytest.raises(NewerFormatError):
        kind.from_bytes(stored)


def test_naive_bayes_follows_its_formula():
    model = NaiveBayes.train(
        [Example(Counter("aab"), "x"), Example(Counter("a"), "x"), Example(Counter("bc"), "y")]
    )
    x, y = 2 / 3 * (4 / 7) ** 2 * (1 / 7), 1 / 3 * (1 / 5) ** 2 * (2 / 5)

    assert np.exp(model.scores([Counter("aac")])[0]) == pytest.approx([x, y])
