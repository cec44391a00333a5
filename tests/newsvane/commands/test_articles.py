import json

import pytest

from newsvane.importing.export import export_articles
from shared.core.times import DAY, system_clock
from tests.support.command import Command

HISTORY = """id,title,published,url,category,votes,hour_votes,text
1,Comet splits in two,2024-01-01,https://sky.example/1,science,40,3,"It broke.

Twice."
2,Vinegar diet,2024-01-02,https://sky.example/2,science,0,,
3,Tram line opens,2024-01-03,,city,,,Five stops
"""


@pytest.fixture
def newsvane(tmp_path):
    return Command(tmp_path / "data")


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text(HISTORY)
    return path


def exported(newsvane):
    rows = map(json.loads, newsvane("articles", "export").stdout.splitlines())
    return sorted(rows, key=lambda row: row["external_id"])


def test_good_rows_import_and_a_mended_file_adds_the_rest(newsvane, file):
    file.write_text(HISTORY.replace(",40,", ",forty,"))
    done = newsvane("articles", "import", file, succeeds=False)
    assert "Line 2: votes 'forty' is not a number." in done.stderr
    assert "Added 2;" in done.stderr

    file.write_text(HISTORY)
    assert "Added 1; 2 were there already." in newsvane("articles", "import", file).stderr


def test_an_ambiguous_file_and_a_dry_run_store_nothing(newsvane, file):
    file.write_text(HISTORY.replace("2024-01-03", "03/01/2024"))
    assert "Line 6" in newsvane("articles", "import", file, succeeds=False).stderr
    done = newsvane("articles", "import", file, "--date-order", "day-first", "--dry-run")
    assert "Good rows: 3, of which 2 have votes." in done.stderr
    assert exported(newsvane) == []


def test_scored_articles_are_listed(newsvane, file):
    newsvane("articles", "import", file)
    newsvane("run", "score")
    newest = newsvane.json("articles", "list", "--sort", "new", "--limit", 2)
    assert [row["title"] for row in newest] == ["Tram line opens", "Vinegar diet"]
    table = newsvane("articles", "list", "--category", "Science").stdout
    assert "Comet splits in two" in table
    assert "Tram" not in table
    assert "science" in newsvane("articles", "list", "--category", "sceince").stderr


def test_a_mistyped_option_is_not_searched_for(newsvane):
    assert "no option --limt" in newsvane("search", "comet", "--limt", 3, succeeds=False).stderr


def test_unknown_votes_do_not_become_zero_with_age(store, settings, file):
    Command(settings.data_dir)("articles", "import", file)
    rows = export_articles(store, system_clock() + 2 * DAY)
    assert {row["external_id"]: row["judged"] for row in rows} == {"1": True, "2": True, "3": False}


def test_an_export_holds_every_article_and_imports_as_the_same(newsvane, file, tmp_path):
    newsvane("articles", "import", file)
    newsvane("run", "score")
    file.write_text("id,title,text\n4,Καφές at midnight,A\x07bell\n", encoding="utf-8")
    newsvane("articles", "import", file)
    original = exported(newsvane)
    assert [row["predicted"] is None for row in original] == [False, False, False, True]
    assert [row["votes"] for row in original] == [40, 0, 0, 0]
    assert (original[0]["text"], original[0]["hour_votes"]) == ("It broke.\n\nTwice.", 3)

    file.write_text(newsvane("articles", "export").stdout, encoding="utf-8")
    assert "Added 0;" in newsvane("articles", "import", file).stderr
    elsewhere = Command(tmp_path / "elsewhere", PYTHONIOENCODING="ascii")
    said = elsewhere("articles", "import", file).stderr
    assert "of which 2 have votes" in said
    assert "Ignored" not in said
    assert exported(elsewhere) == [row | {"story": None, "predicted": None} for row in original]
