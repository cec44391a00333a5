"""The texts here are model-written."""

import json

import pytest

from newsvane.evaluation.stories import measure
from tests.support.command import Command

ROWS = """id,title,published,source,story
c,Coast guard rescues 200 passengers from ferry aground at Skarvik,2025-06-16 12:00,post,\uff26erry
a,Ferry runs aground off Skarvik with 200 passengers aboard,2025-06-16 09:00,herald,ferry
b,Council freezes parking charges,2025-06-16 10:00,post,NA
d,Nordlys towed into port,2025-06-16 15:00,times,ferry
e,Orchestra names its new conductor,2025-06-16 16:00,times,NA
"""


@pytest.fixture
def newsvane(tmp_path):
    return Command(tmp_path / "data")


@pytest.mark.parametrize("rows", [ROWS, ROWS.replace("source", "unread")])
def test_rows_are_grouped_in_time_order_and_their_pairs_counted(tmp_path, newsvane, rows):
    path, out = tmp_path / "rows.csv", tmp_path / "out.jsonl"
    path.write_text(rows)

    assert newsvane.json("eval", "stories", path, "--out", out) == {
        "articles": 5,
        "true_pairs": 3,
        "grouped_pairs": 1,
        "correct_pairs": 1,
        "precision": 1,
        "recall": 1 / 3,
    }
    written = [json.loads(line) for line in out.read_text().splitlines()]
    assert [row["id"] + row["story"] for row in written] == ["aa", "bb", "ca", "dd", "ee"]


def test_a_file_without_stories_is_told_how_to_name_the_column(tmp_path, newsvane):
    path = tmp_path / "rows.csv"
    path.write_text(ROWS.replace("story", "event"))

    assert "--column story=" in newsvane("eval", "stories", path, succeeds=False).stderr
    assert newsvane.json("eval", "stories", path, "--column", "story=event")["true_pairs"] == 3


def test_grouping_articles_that_stand_alone_costs_precision():
    labels = {"a": "ferry", "b": "ferry", "c": "", "d": ""}

    quality = measure(labels, {"a": "a", "b": "a", "c": "c", "d": "c"})

    assert (quality.precision, quality.recall) == (0.5, 1)
