import pytest

from tests.support.command import Command
from tests.support.feed_server import FeedServer, rss


@pytest.fixture
def newsvane(tmp_path):
    return Command(tmp_path / "data")


def test_a_reader_is_added_once_and_listed(newsvane):
    added = newsvane.json("readers", "add", "Night desk", "--admin")

    assert added.keys() == {"name", "token"}
    assert "already" in newsvane("readers", "add", "night desk", succeeds=False).stderr
    assert [(r["name"], r["admin"]) for r in newsvane.json("readers", "list")] == [
        ("Night desk", True)
    ]


def test_a_name_is_shown_as_text(newsvane):
    newsvane("readers", "add", "[bold]desk[/bold]")
    assert "[bold]desk[/bold]" in newsvane("readers", "list").stdout
    assert "control" in newsvane("readers", "add", "\x1b[2Jdesk", succeeds=False).stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [("NEWSVANE_PUBLIC", "maybe"), ("NEWSVANE_RANKER", "magic"), ("NEWSVANE_BASE_URL", "news")],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    failed = Command(tmp_path, **{name: value})("readers", "list", succeeds=False)
    assert f"{name}='{value}'" in failed.stderr


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    failed = Command(tmp_path / "file" / "data")("readers", "add", "ann", succeeds=False)
    assert "Cannot keep data in" in failed.stderr


def test_no_message_repeats_an_address_that_may_hold_a_key(newsvane, tmp_path):
    def answer_with_a_bad_header(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nno colon here\r\n\r\n" + rss().encode())

    with FeedServer() as feeds:
        newsvane("feeds", "add", feeds.route("/feed?key=s3cret", answer_with_a_bad_header))
        polled = newsvane("run", "aggregate").stderr
    mistyped = Command(tmp_path, NEWSVANE_SEARCH_URL="https://example.org/?key=s3cret")

    assert "feeds polled: 1" in polled
    assert "s3cret" not in polled + mistyped("readers", "list", succeeds=False).stderr
