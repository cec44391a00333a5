import pytest

from functions.score import examples, job
from functions.score.job import score
from shared.core.times import DAY
from shared.models.features.context import Context
from shared.models.features.features import read_features
from tests.support.samples import about, article, publish

HEADLINE = "Ferry runs aground off Skarvik with 200 passengers aboard"


def teach(run, subject, category, numbers=range(5)):
    publish(run.store, (about(subject, n, run.clock(), category=category) for n in numbers))


def sorted_into(run, subject, number=100):
    [card] = publish(run.store, [about(subject, number, run.clock(), category="auto")])
    score(run)
    return run.store.articles.listings([card.id])[card.id].article.category


def on_board(run):
    board = run.store.boards.load(run.store.boards.name())
    return {listing.article.id: listing for listing in board.listings}


def topic_parts(run):
    blobs = run.store.heads.read("score").blobs
    return {part: name for part, name in blobs.items() if part.startswith("topic")}


def test_a_story_gathers_sources_across_ticks(run, clock):
    [first] = publish(run.store, [article(HEADLINE, clock(), source="a.example")])
    score(run)
    clock.advance(600)
    [second] = publish(run.store, [article(f"Fog: {HEADLINE}", clock(), source="b.example")])
    score(run)

    assert run.store.articles.arrivals([second.id])[second.id].story == first.id
    assert on_board(run)[second.id].story == first.id


def test_the_chosen_category_is_the_same_everywhere(run, clock):
    teach(run, "space", "Sky")
    teach(run, "baking", "food")
    [card] = publish(run.store, [about("space", 100, clock(), category="auto")])
    score(run)

    arrival = run.store.articles.arrivals([card.id])[card.id]
    assert arrival.category == on_board(run)[card.id].article.category == "Sky"
    assert read_features(arrival.features).category == "sky"
    assert card.id in dict(run.store.articles.newest("sky")).values()
    assert not list(run.store.articles.newest("auto"))


def test_it_learns_from_articles_that_wait_in_later_batches(run, clock, monkeypatch):
    monkeypatch.setattr(job, "_BATCH", 1)
    [card] = publish(run.store, [about("baking", 100, clock(), category="auto")])
    teach(run, "space", "sky")
    teach(run, "baking", "food")
    score(run)

    assert on_board(run)[card.id].article.category == "food"


def test_nothing_is_learned_until_it_is_needed(run):
    teach(run, "space", "sky")
    teach(run, "baking", "food")
    score(run)
    assert not topic_parts(run)

    assert sorted_into(run, "baking") == "food"


@pytest.mark.parametrize("categories", [[], ["sky"], ["general"]])
def test_with_nothing_to_tell_apart_articles_go_to_the_default(run, categories):
    for category in categories:
        teach(run, "space", category)

    assert sorted_into(run, "space") == "general"


def test_the_default_category_is_learned_only_beside_a_lone_other(run):
    teach(run, "space", "sky")
    teach(run, "baking", "general", range(30))
    assert [sorted_into(run, "space"), sorted_into(run, "baking")] == ["sky", "general"]

    teach(run, "baking", "food", range(30, 32))
    assert sorted_into(run, "baking", 101) == "food"


def test_it_never_learns_from_its_own_choices(run, clock):
    teach(run, "space", "sky")
    teach(run, "baking", "food")
    publish(run.store, [article("Comet zeppelin", clock(), category="auto")])
    score(run)
    teach(run, "space", "sky", range(5, 20))
    [card] = publish(run.store, [article("Zeppelin", clock(), category="auto")])
    score(run)

    assert on_board(run)[card.id].article.category == "general"


def test_a_little_news_is_learned_a_day_later(run, clock):
    teach(run, "space", "sky")
    teach(run, "baking", "food")
    sorted_into(run, "space")
    publish(run.store, [article("Zeppelin", clock(), category="sky")])
    score(run)
    [soon] = publish(run.store, [article("A zeppelin", clock(), category="auto")])
    score(run)
    clock.advance(DAY)
    [later] = publish(run.store, [article("The zeppelin", clock(), category="auto")])
    score(run)

    assert [on_board(run)[item.id].article.category for item in (soon, later)] == ["general", "sky"]


def test_the_newest_examples_are_those_kept(run, clock, monkeypatch):
    monkeypatch.setattr(examples, "MAX_TERMS_LEARNED", 20)
    publish(run.store, [article("Zeppelin", clock(), category="sky")])
    score(run)
    clock.advance(60)
    teach(run, "space", "sky")
    teach(run, "baking", "food")
    [card] = publish(run.store, [article("A zeppelin", clock(), category="auto")])

    assert sorted_into(run, "space") == "sky"
    assert on_board(run)[card.id].article.category == "general"


def test_a_batch_that_fails_midway_is_counted_once(run, clock, monkeypatch, caplog):
    observe = Context.observe

    def fragile(context, drafts):
        features = observe(context, [draft for draft in drafts if draft.title != "Poison"])
        assert len(features) == len(drafts)
        return features

    monkeypatch.setattr(Context, "observe", fragile)
    comet, poison = publish(run.store, [article("Comet", clock()), article("Poison", clock())])
    score(run)

    arrivals = run.store.articles.arrivals([comet.id, poison.id])
    assert read_features(arrivals[comet.id].features).tf_idf().tolist() == [3]  # never seen before
    assert read_features(arrivals[poison.id].features).terms == []
    assert poison.id in caplog.text


def test_an_article_that_has_no_readable_topic_holds_up_no_other(run, clock, monkeypatch):
    count_terms = examples.count_terms

    def fragile(title, text):
        assert "Poison" not in title
        return count_terms(title, text)

    monkeypatch.setattr(examples, "count_terms", fragile)
    publish(
        run.store, [article(f"Poison {name}", clock(), category=name) for name in ("sky", "auto")]
    )
    teach(run, "space", "sky")
    teach(run, "baking", "food")

    assert sorted_into(run, "space") == "sky"
