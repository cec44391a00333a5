import random

import numpy as np
import pytest

from shared.core.times import DAY
from shared.models.features.context import Context
from shared.models.features.features import read_features
from shared.models.kernel import MAX_EXAMPLES, KernelRidge
from shared.models.popularity.interface import Draft

ENGLISH = "comet orbit rocket telescope bread oven butter goal coach striker bank tariff"
GREEK = "κομήτης τροχιά πύραυλος ψωμί φούρνος βούτυρο γκολ προπονητής"


def about(title, category="news", source=None, day=0):
    return read_features(Context().peek(Draft(title, category, day * DAY, source=source)))


def labelled(seed, count=12):
    """Examples in two languages, two categories and two sources, with targets and weights."""
    choose = random.Random(seed)
    examples = [
        about(
            " ".join(choose.sample(choose.choice([ENGLISH, GREEK]).split(), choose.randrange(4))),
            choose.choice("ab"),
            choose.choice([None, "x.example", "y.example"]),
        )
        for _ in range(count)
    ]
    return examples, choose.choices([1, 0, -0.3], k=count), choose.choices([3, 1.5], k=count)


def test_one_vote_reaches_articles_that_share_only_its_subject():
    model = KernelRidge([about("Carbon emissions are warming the oceans")], [1], [3])
    probes = ["Climate change report", "Striker scores in cup final", "Zxqv blorp"]
    climate, *others = model.predict([about(title) for title in probes])
    assert climate > 1.5 * max(others)


def test_examples_without_a_label_help_a_vote_to_reach_its_subject():
    subjects = [
        "comet orbit rocket telescope astronaut galaxy launch satellite",
        "bread oven butter flour pastry yeast recipe cake",
        "goal coach striker referee league stadium season penalty",
    ]
    choose = random.Random(0)
    unlabelled = [about(" ".join(choose.sample(words.split(), 3))) for words in subjects * 12]

    def lead(others):
        model = KernelRidge(
            [about("comet"), *others], [1] + [0] * len(others), [3] + [1e-6] * len(others)
        )
        same, *different = model.predict([about(word) for word in ("rocket", "oven", "referee")])
        return same - max(different)

    assert lead(unlabelled) > 2 * abs(lead([]))


def test_without_an_embedding_the_terms_count_in_full():
    def lead(liked, other):
        same, different = KernelRidge([about(liked)], [1], [3]).predict(
            [about(liked), about(other)]
        )
        return same - different

    assert lead("κομήτης τροχιά", "ψωμί φούρνος") >= lead("comet orbit", "bread oven") > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_leaving_one_out_equals_fitting_without_its_label(seed):
    examples, targets, weights = labelled(seed, 20)
    model = KernelRidge(examples, targets, weights)
    for index, example in enumerate(examples):
        rest = KernelRidge(examples, targets, [*weights[:index], 1e-15, *weights[index + 1 :]])
        [score] = rest.predict([example])
        [supports] = model.supports([example], len(examples), without=index)
        assert model.leave_one_out()[index] == pytest.approx(score)
        assert sum(support.effect for support in supports) == pytest.approx(score)
        assert index not in [support.example for support in supports]
        assert model.term_effects(example, without=index) == pytest.approx(
            rest.term_effects(example)
        )


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_is_positive_semidefinite_and_ignores_the_batch(seed):
    examples, targets, weights = labelled(seed, 80)
    model = KernelRidge(examples, targets, weights)
    assert np.linalg.eigvalsh(model.covariances(examples)).min() > -1e-5
    assert model.predict(examples).tolist() == [model.predict([each])[0] for each in examples]


def test_a_score_rests_on_the_voted_article_and_the_term_that_it_shares():
    titles = ["Bread rises slowly", "Comet passes Earth", "Comet photographs", "Tariffs on steel"]
    model = KernelRidge([about(title) for title in titles], [1, 1, 0, -0.3], [3, 3, 1.5, 3])
    probe = about("Bright comet tonight")
    [supports] = model.supports([probe], 4)
    assert supports[0].example == 1
    assert 2 not in [support.example for support in supports]
    assert probe.terms[model.term_effects(probe).argmax()] == "comet"


def test_under_drift_one_new_label_overrules_several_old_ones():
    examples = [about("comet", day=day) for day in (0, 1, 2, 30)]
    steady, drifting = (
        KernelRidge(examples, [1, 1, 1, -1], [3] * 4, drifts=drifts).predict(
            [about("comet", day=31)]
        )
        for drifts in (False, True)
    )
    assert steady > 0 > drifting


def test_no_examples_give_zero_and_too_many_are_refused():
    empty = KernelRidge([], [], [])
    assert empty.predict([about("comet")]).tolist() == [0]
    assert empty.predict([]).tolist() == []
    assert empty.supports([about("comet")], 3) == [[]]
    many = MAX_EXAMPLES + 1
    with pytest.raises(ValueError, match="at most"):
        KernelRidge([about("comet")] * many, [1] * many, [1] * many)
