import json

import pytest

from newsvane.evaluation.topics import Text, measure, predict, read_split
from newsvane.importing.dialect import Dialect
from shared.core.errors import InvalidInputError
from tests.support.command import Command

ROWS = """id,title,category,split
1,Comet seen by telescope,sky,train
2,Rocket reaches orbit,Sky,TRAIN
3,Sourdough loaf recipe,food,train
4,Unlabelled notes,,train
a,A comet in orbit,SKY,test
b,The perfect loaf,food,Test
c,Sourdough again,,test
"""


def split_of(tmp_path, content):
    path = tmp_path / "rows.csv"
    path.write_text(content)
    return read_split(path, Dialect())


def test_the_command_reports_every_model_and_writes_every_test_row(tmp_path):
    path, out = tmp_path / "rows.csv", tmp_path / "out.jsonl"
    path.write_text(ROWS)
    newsvane = Command(tmp_path / "data")

    report = newsvane.json("eval", "topics", path, "--out", out)

    assert report["rows"] == {"train": 3, "test": 3, "scored": 2}
    accuracies = {name: model["accuracy"] for name, model in report["models"].items()}
    assert accuracies == {"margins": 1, "naive-bayes": 1, "majority": 0.5}
    assert [json.loads(line) for line in out.read_text().splitlines()] == [
        {"id": "a", "category": "sky"},
        {"id": "b", "category": "food"},
        {"id": "c", "category": "food"},
    ]
    assert (
        "By category: naive-bayes"
        in newsvane("eval", "topics", path, "--model", "naive-bayes").stdout
    )
    assert "being read" in newsvane("eval", "topics", path, "--out", path, succeeds=False).stderr
    assert path.read_text() == ROWS


def test_the_test_rows_labels_change_no_choice(tmp_path):
    swapped = ROWS.replace("SKY,test", "food,test").replace("food,Test", "other,test")

    chosen = [predict(split_of(tmp_path, rows), ["margins"]) for rows in (ROWS, swapped)]

    assert chosen[0] == chosen[1]


def test_no_test_row_decides_a_categorys_spelling(tmp_path):
    split = split_of(tmp_path, ROWS.replace("split\n", "split\nz,Comet,SKY,test\n"))

    assert predict(split, ["margins"])["margins"][0] == split.test[0].category == "sky"


def test_measures_leave_out_unlabelled_rows():
    test = [Text("", {}, category) for category in ("x", "x", "x", "y", None)]

    result = measure(test, ["x", "x", "y", "y", "x"])

    assert result.accuracy == 0.75
    assert result.standard_error == pytest.approx(0.2165, abs=1e-4)
    assert (result.categories["x"].precision, result.categories["y"].precision) == (1, 0.5)
    assert (result.categories["x"].recall, result.categories["y"].recall) == (2 / 3, 1)
    assert measure(test[-1:], ["x"]) is None


def test_without_a_split_copies_stay_together_and_unlabelled_rows_are_tested(tmp_path):
    rows = "".join(f"Story {n},{'xy'[n % 2]}\n" for n in range(200))

    split = split_of(tmp_path, f"title,category\n{rows}{rows}Mystery,\n")

    assert 80 < len(split.test) < 160
    assert not any(text.counts == row.counts for text in split.test for row in split.train)
    assert split.test[-1].id == "402"


def test_an_unknown_split_is_named_with_its_line(tmp_path):
    [fault] = split_of(tmp_path, f"{ROWS}d,Yeast,food,tset\n").sheet.faults

    assert str(fault) == "Line 9: split 'tset' is neither train nor test."


@pytest.mark.parametrize(
    ("content", "cause"),
    [("title\nComet\n", "categories, and have 0"), (ROWS.split("a,A")[0], "No row is left")],
)
def test_a_file_that_cannot_be_measured_says_why(tmp_path, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        predict(split_of(tmp_path, content), ["margins"])
