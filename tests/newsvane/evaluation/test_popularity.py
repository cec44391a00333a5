import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from functions.adapt.job import adapt
from functions.score.job import score
from newsvane.evaluation.popularity.measures import discordance, measure
from newsvane.evaluation.popularity.replay import in_time_order, replay
from newsvane.evaluation.popularity.results import assess
from newsvane.importing.articles import read_articles
from shared.core.times import DAY, HOUR, last_midnight, to_iso
from shared.models.popularity.metrics import spearman
from shared.models.popularity.rankers import RANKERS, open_ranker
from tests.shared.models.popularity.newsroom import TOPICS, Newsroom
from tests.support.command import Command

START = 1_600_000_000 - 1_600_000_000 % DAY
NOW = START + 1000 * DAY


def history(count, each_day=48):
    """Two rows share each moment, and some fall exactly on midnight."""
    newsroom, choose = Newsroom(seed=0), random.Random(0)
    rows = []
    for number in range(count):
        topic = choose.choice(TOPICS)
        draft = newsroom.draft(topic, START + number // 2 * 2 * DAY // each_day)
        rows.append(
            {
                "id": f"row {number}",
                "title": draft.title,
                "url": draft.url,
                "published": to_iso(draft.time),
                "category": ["odd", "even"][topic % 2 == 0],
                "votes": int(choose.lognormvariate(2 + topic / 4, 0.5)),
            }
        )
    return rows


@pytest.fixture
def write(tmp_path):
    def write(rows):
        path = tmp_path / "history.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def newsvane(tmp_path):
    return Command(tmp_path / "data")


def replayed(path, ranker="vane"):
    with read_articles(path, NOW) as rows:
        return list(replay(in_time_order(rows), open_ranker(ranker, {})))


def by_id(scored):
    return {row.article.external_id: row.score for row in scored}


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("changed", [0, 99_999, None])
def test_votes_that_are_not_yet_revealed_change_no_score(write, ranker, changed):
    rows = history(300)
    before = replayed(write(rows), ranker)
    # The first row after a midnight, and so the first that the next but one reveals.
    first = 2 * 48 + 2
    after = by_id(
        replayed(write(rows[:first] + [r | {"votes": changed} for r in rows[first:]]), ranker)
    )
    moved = [article.listed_at for article, was in before if after[article.external_id] != was]
    assert last_midnight(min(moved)) == START + 4 * DAY


def test_real_votes_are_predicted_and_shuffled_ones_are_not(write):
    rows = history(3000)
    votes = [row["votes"] for row in rows]
    random.Random(0).shuffle(votes)
    shuffled = [row | {"votes": count} for row, count in zip(rows, votes, strict=True)]
    real, chance = (
        assess(replayed(write(each)), "vane", "day").overall.rankers["vane"]["spearman"]
        for each in (rows, shuffled)
    )
    assert real.mean > 0.6
    assert abs(chance.mean) < 3 * chance.standard_error < 0.1


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_replay_gives_the_scores_of_the_real_jobs(write, run, clock, ranker):
    path = write(history(84, each_day=12))
    run = replace(run, settings=run.settings.model_copy(update={"ranker": ranker}))
    with read_articles(path, NOW) as file:
        rows = list(file)
    for clock.now in range(START, START + 7 * DAY, 4 * HOUR):
        if clock.now == last_midnight(clock.now):
            adapt(run)
        run.store.articles.add([row for row in rows if row[0].listed_at == clock.now])
        score(run)

    arrivals = run.store.articles.arrivals(article.id for article, _ in rows)
    scores = {article.id: predicted for article, predicted in replayed(path, ranker)}
    assert scores == {key: arrival.predicted for key, arrival in arrivals.items()}
    assert len(set(scores.values())) > 30


def test_the_order_of_the_rows_does_not_matter(write):
    rows = history(200)
    assert by_id(replayed(write(rows))) == by_id(replayed(write(rows[::-1])))


def test_measures_of_a_perfect_a_reversed_and_a_constant_order():
    votes = np.arange(100.0)
    perfect, backwards, constant = (measure(s, votes) for s in (votes, -votes, np.zeros(100)))
    assert perfect == pytest.approx(
        {"spearman": 1, "ndcg": 1, "lift": 94.5 / 49.5, "discordance": 0}
    )
    assert (backwards["spearman"], backwards["lift"]) == pytest.approx((-1, 4.5 / 49.5))
    assert (constant["spearman"], constant["lift"]) == pytest.approx((0, 1))
    assert measure(votes, np.zeros(100)).keys() == {"discordance"}


def test_discordance_follows_the_papers_formula():
    # The gaps of the three pairs are 1/2, 1 and 1/2, against 1, 1/2 and -1/2.
    found = discordance(np.array([2.0, 1, 0]), np.array([20.0, 0, 10]))
    assert found == pytest.approx((1 / 2 - 3 / 8) * 2 + 3 / 8 * 2)


def test_spearman_shares_tied_ranks():
    assert spearman([1, 2, 3, 4], [0, 0, 5, 9]) == pytest.approx(4.5 / (5 * 4.5) ** 0.5)
    assert spearman([1, 2], [3, 3]) is spearman([], []) is None


def test_the_command_reports_and_scores_every_row(write, newsvane, tmp_path):
    rows = [row | {"category": f"<b>{row['category']}"} for row in history(500)]
    rows += [rows[0], rows[300] | {"id": "unvoted", "votes": None, "hour_votes": 2}]
    rows += [rows[301] | {"id": 0, "url": "/r/relative", "votes": None}]
    out, page = tmp_path / "out.jsonl", tmp_path / "report.html"

    found = newsvane.json("eval", "popularity", write(rows), "--out", out, "--report", page)

    assert found["overall"]["rankers"].keys() == {"vane", "by date", "constant"}
    assert found["overall"]["rankers"]["vane"]["spearman"]["mean"] > 0.4
    assert (found["warm_up"], len(found["halves"]), len(found["categories"])) == (250, 2, 2)
    written = [json.loads(line)["id"] for line in out.read_text().splitlines()]
    assert Counter(written) == Counter(row["id"] for row in rows)
    assert page.read_text().count("<svg") == 5
    assert "&lt;b&gt;odd" in page.read_text()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (history(39), [], "needs 40 rows with votes"),
        ([row | {"published": None} for row in history(50)], [], "published"),
        (history(50), ["--feedback", "hour"], "hour_votes"),
        (history(50), ["--feedback", "week"], "day, hour, initial, gain"),
    ],
)
def test_what_cannot_be_measured_is_named(write, newsvane, rows, options, message):
    assert message in newsvane("eval", "popularity", write(rows), *options, succeeds=False).stderr
