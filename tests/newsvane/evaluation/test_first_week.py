import json
from itertools import islice
from random import Random

import pytest
from typer.testing import CliRunner

from newsvane.cli import app
from newsvane.evaluation.first_week.protocol import play
from newsvane.evaluation.first_week.results import measure
from newsvane.evaluation.first_week.weeks import DAYS, Labelled, Week, read_weeks, tastes
from shared.core.errors import InvalidInputError
from shared.core.settings import Settings

VOCABULARIES = {
    "space": "rocket orbit telescope galaxy astronaut comet nebula satellite lunar launch planet",
    "baking": "flour dough oven yeast butter pastry crust sourdough recipe whisk sugar",
    "football": "striker goalkeeper league penalty midfield stadium referee derby coach pitch",
    "courts": "judge verdict appeal jury lawsuit attorney plaintiff ruling trial testimony",
    "markets": "stocks bonds inflation investor dividend currency earnings trader index merger",
    "health": "vaccine hospital nurse surgery diagnosis patient clinic virus therapy doctor",
}
WEEK = Week(first=0, liked=["space"], disliked=["courts"], per_day=60)


def labelled(count=DAYS * WEEK.per_day):
    random = Random(1)
    for row in range(count):
        category = random.choice(list(VOCABULARIES))
        words = random.sample(VOCABULARIES[category].split(), 4)
        words += (f"name{random.randrange(10_000)}" for _ in range(4))
        source, title = f"paper{row % 7}.example", " ".join(words[::2])
        yield Labelled(title, " ".join(words), f"https://{source}/{row}", source, category)


@pytest.fixture(scope="module")
def visits():
    return list(play(WEEK, list(labelled()), 1, Settings()))


def test_for_you_finds_the_liked_subject_within_the_week(visits):
    result = measure(visits)
    assert result.chance == pytest.approx(0.12, abs=0.05)
    assert result.precision["for-you"] > 2.5 * result.chance


def test_no_list_knows_the_taste_before_the_first_vote(visits):
    other = next(play(Week(0, ["baking"], per_day=60), list(labelled()), 1, Settings()))
    for name, page in visits[0].pages.items():
        assert [shown.title for shown in page] == [shown.title for shown in other.pages[name]]


def test_an_old_article_does_not_count_even_if_it_is_liked(visits):
    for visit in visits:
        for name, page in visit.pages.items():
            hits = [shown for shown in page if shown.category == "space" and shown.hours_old < 48]
            assert visit.precision(name) == len(hits) / 20


def test_several_readers_share_a_part_of_the_weeks_taste():
    week = Week(0, ["space", "baking"], ["courts"])
    articles = [Labelled("", "", "", "", category) for category in VOCABULARIES]
    drawn = tastes(week, articles, 30)
    assert len(set(drawn)) > 3
    for taste in drawn:
        assert len(taste.liked) == 2
        assert len(taste.liked & {"space", "baking"}) == 1
        assert taste.liked.isdisjoint(taste.disliked)


def test_the_command_prints_figures_beside_chance_and_pages_with_reasons(tmp_path):
    articles, weeks = tmp_path / "articles.jsonl", tmp_path / "weeks.jsonl"
    articles.write_text("\n".join(json.dumps(row._asdict()) for row in labelled(40)))
    weeks.write_text(
        '{"first": 900, "liked": ["x"]}\n{"first": 0, "liked": ["Space"], "per_day": 5}'
    )
    command = ["eval", "first-week", str(articles), "--weeks", str(weeks), "--readers", "2"]

    answer = json.loads(CliRunner().invoke(app, [*command, "--week=2", "--pages", "--json"]).stdout)
    (week,) = answer["weeks"]
    assert (week["week"], week["chance"]) == (2, answer["chance"])
    assert answer["precision"].keys() == {"hot", "predicted", "for-you"}
    assert [page["day"] for page in week["pages"]] == list(range(1, DAYS + 1))
    assert all(shown["reasons"] for shown in week["pages"][-1]["for-you"])
    assert "need 2,500 rows" in str(CliRunner().invoke(app, command).exception)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no week 1"), ("[1]", "a week on each line"), ('{"first": 0}', "liked")],
)
def test_a_bad_file_of_weeks_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "weeks.jsonl").write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        read_weeks(tmp_path / "weeks.jsonl", ())


def test_votes_that_have_nothing_to_do_with_the_articles_give_chance():
    articles = list(labelled())
    categories = Random(2).sample([article.category for article in articles], len(articles))
    shuffled = [row._replace(category=name) for row, name in zip(articles, categories, strict=True)]
    result = measure(list(play(WEEK, shuffled, 1, Settings())))
    assert result.precision["for-you"] == pytest.approx(result.chance, abs=0.07)


def test_later_articles_change_no_earlier_page(visits):
    articles, known = list(labelled()), 3 * WEEK.per_day
    other = list(
        islice(play(WEEK, articles[:known] + articles[: known - 1 : -1], 1, Settings()), 4)
    )
    assert other[:3] == visits[:3]
    assert other[3].pages != visits[3].pages
