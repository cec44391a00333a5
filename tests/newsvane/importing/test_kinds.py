"""`articles import` takes each kind of file for what it is, or refuses it in one message."""

import json
import os
from pathlib import Path
from threading import Thread

import pytest

from newsvane.commands.articles import import_
from newsvane.importing.export import export_articles
from shared.core.errors import InvalidInputError, NotFoundError
from shared.core.times import system_clock

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
STARS = CASES / "starred-inoreader.json"
ROW = {"title": "Ferry", "url": "https://example.org/ferry"}


@pytest.fixture
def stored(store, settings, monkeypatch):
    monkeypatch.setenv("NEWSVANE_DATA_DIR", str(settings.data_dir))
    return lambda: {row["title"]: row for row in export_articles(store, system_clock())}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_is_imported_with_no_options(name, stored):
    import_(CASES / name)
    rows = stored()
    assert rows.keys() == {article["title"] for article in EXPECTED[name]["articles"]}
    for expected in EXPECTED[name]["articles"]:
        row = rows[expected["title"]]
        assert (row["url"], row["published"]) == (expected["url"], expected["published"])
        assert row["votes"] == expected.get("votes", 0)
        assert all(text in row["text"] for text in expected.get("text_has", ()))
        assert not any(text in row["text"] for text in expected.get("text_lacks", ()))
    import_(CASES / name)
    assert stored() == rows


@pytest.mark.parametrize(("indent", "line_end"), [(None, "\n"), (2, "\n"), (2, "\r\n"), (2, "\r")])
def test_an_array_is_told_by_its_first_object(indent, line_end, stored, tmp_path):
    file = tmp_path / "array.json"
    for array in (json.loads(STARS.read_text())["items"], [ROW | {"text": "A row"}]):
        file.write_text(json.dumps(array, indent=indent), newline=line_end)
        import_(file)
    assert [bool(row["text"]) for row in stored().values()] == [True] * 3


def test_stars_may_come_through_a_pipe(stored, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_bytes, args=[STARS.read_bytes()], daemon=True).start()
    import_(pipe)
    assert len(stored()) == 2


def test_with_a_reader_they_are_only_that_readers(stored, store):
    ann, _ = store.readers.add("Ann", system_clock())
    with pytest.raises(NotFoundError):
        import_(STARS, reader="Bob")
    with pytest.raises(InvalidInputError, match="--reader needs"):
        import_(CASES / "history-utf16.txt", reader="Ann")
    import_(STARS, reader="Ann", dry_run=True)
    assert not store.bookmarks.of(ann.id)
    import_(STARS, reader="ann")
    assert [time for time, _ in store.bookmarks.of(ann.id)] == [1741198500, 1741081500]
    assert not stored()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"title": "Starred", "articles": [ROW]}), "not an export"),
        (json.dumps({"title": "Starred", "data": {"posts": [ROW]}}), "not an export"),
        (json.dumps({"title": "Settings", "theme": "dark"}, indent=2), "not an export"),
        (json.dumps({"title": "A feed", "url": "https://a.example", "items": [ROW]}), "not an ex"),
        (json.dumps({"title": "Starred", "items": []}), "no starred articles"),
        (json.dumps([{"name": "Ferry"}, {"name": "Choir"}]), "No row has a field named title"),
        (f"HTTP/1.1 200 OK\n\n{json.dumps(json.loads(STARS.read_text()))}", "begins in line 3"),
        (STARS.read_text()[:900], "cut short"),
        (json.dumps(json.loads(STARS.read_text()))[:900], "cut short"),
    ],
)
def test_an_unknown_shape_is_refused_in_one_message(text, cause, stored, tmp_path, capsys):
    (file := tmp_path / "starred.json").write_text(text)
    with pytest.raises(InvalidInputError, match=cause):
        import_(file)
    assert not capsys.readouterr().err
    assert not stored()


def test_an_exports_media_come_back_and_a_bad_cell_costs_only_itself(stored, tmp_path, capsys):
    files = [
        {"url": f"https://a.example/1.{kind}", "type": f"audio/{kind}", "length": 9, "duration": 6}
        for kind in ("mp3", "ogg")
    ]
    media = {"image": "https://a.example/1.png", "comments_url": "https://b.example/1"}
    row = ROW | media | {"author": "Ann Lee", "enclosures": files}
    bad = {"title": "Choir", "image": "javascript:x", "enclosures": [{"url": 1}]}
    (file := tmp_path / "rows.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(bad)}")
    import_(file)
    assert row.items() <= stored()["Ferry"].items()
    assert (stored()["Choir"]["image"], stored()["Choir"]["enclosures"]) == (None, [])
    assert capsys.readouterr().err.count("goes without it") == 2
