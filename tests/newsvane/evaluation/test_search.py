import pytest

from newsvane.evaluation.folder import Folder
from newsvane.evaluation.search import FILES, evaluate, quality
from newsvane.importing.dialect import Dialect
from shared.core.errors import InvalidInputError


def measured(path, queries):
    (path / "articles.csv").write_text("id,title\n1,Comet\n2,A comet and much else\n")
    (path / "articles.csv.bak").touch()
    (path / "Queries.CSV").write_text(queries)
    folder = Folder(path, FILES, Dialect())
    return evaluate(folder, lambda done, left: None), folder.sheets[1].faults


def test_queries_may_be_a_spreadsheet_and_a_bad_one_costs_only_itself(tmp_path):
    rows = ["comet;{'1': 0.5, '2': 3, '3': -1}", "comet;[1", f"{'comet ' * 999};1", "unjudged;"]

    report, faults = measured(tmp_path, "\n".join(["Our queries", "Text;Relevant", *rows]))

    assert (report.queries, [fault.line for fault in faults]) == (1, [4, 5])
    assert report.qualities["bm25"] == pytest.approx((0.7217, 1, 1), abs=1e-4)


def test_queries_about_other_articles_are_not_scored_as_zero(tmp_path):
    with pytest.raises(InvalidInputError, match="No query names the id of an article"):
        measured(tmp_path, "text,relevant\ncomet,doc-1\n")


def test_rows_that_share_an_id_earn_its_grade_once():
    assert quality(["a", "a"], {"a": 2}) == (1, 1, 1)
