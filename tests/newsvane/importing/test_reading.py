import csv
import gzip
import io
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsvane.importing import rows
from newsvane.importing.articles import read_articles
from newsvane.importing.dialect import DateOrder, DecimalMark, Dialect
from shared.core.errors import InvalidInputError
from shared.core.records import MAX_SUMMARY_LENGTH, MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, History
from shared.core.times import to_iso
from tests.support.clock import NOON

CLEAN = 'title,published,votes\n"Trams, buses",2024-01-05,1234\nCafé,2024-02-17,-4\n'
OBJECTS = [
    {"title": "Trams, buses", "published": "2024-01-05", "votes": 1234},
    {"title": "Café", "published": "2024-02-17", "votes": -4},
]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)


class Read:
    def __init__(self, path, content, **dialect):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with read_articles(path, NOON, Dialect(**dialect)) as file:
            pairs = list(file)
        self.articles = [article for article, _ in pairs]
        self.texts = [body.text for _, body in pairs]
        self.titles = [article.title for article in self.articles]
        self.faults = dict(sorted(file.sheet.faults))
        self.ignored = file.sheet.ignored_columns


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "articles"
    return lambda content, **dialect: Read(path, content, **dialect)


def column(name, *values):
    return f"title\t{name}\n" + "".join(f"Row {n}\t{value}\n" for n, value in enumerate(values))


def test_a_row_becomes_an_article(read):
    file = read(
        "id,title,published,text,url,category,votes,initial_votes,hour_votes,split\n"
        "007,  A   comet ,2024-01-05T10:00:00+02:00,It split.,HTTPS://www.Sky.example/a,Space,9,1,4,x"
    )
    [article] = file.articles
    assert (article.external_id, article.title, article.category) == ("007", "A comet", "Space")
    assert (article.url, article.source) == ("https://www.sky.example/a", "sky.example")
    assert (to_iso(article.published), article.first_seen) == ("2024-01-05T08:00:00Z", NOON)
    assert article.history == History(9, 1, 4)
    assert (article.summary, file.texts, file.ignored) == ("It split.", ["It split."], ["split"])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        gzip.compress(CLEAN.encode(), mtime=0),
        "sep=;\nVotes; TITLE ;Published\n1.234,0;Trams, buses;05.01.2024\n−4;Café;17.02.2024\n",
        "title\tpublished\tvotes\nTrams, buses\t1/5/24\t1,234\nCafé\t2/17/24\t(4)\n",
        'title, published, votes\n"Trams, buses", "Jan 5, 2024", 1 234\nCafé, 17 Feb 2024, -4.0\n',
        "Title\nOur best links,,\n\n" + CLEAN + ",,\n\ntitle,published,votes\n",
        "\n" + JSON_LINES.replace("title", "Title") + "\n",
        json.dumps(OBJECTS),
        json.dumps(OBJECTS, indent=2),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_articles(read, content):
    expected = read(CLEAN).articles
    assert [article.history.votes for article in expected] == [1234, -4]
    file = read(content)
    assert (file.articles, file.faults) == (expected, {})


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31 14:00",
        "2024/01/31 14:00:00",
        "2024-01-31 14:00:00 UTC",
        "31/01/2024 14:00",
        "14:00 31.1.2024",
        "1/31/24 2:00 PM",
        "31-Jan-24 14:00",
        "Jan 31, 2024, 2:00 PM",
        "31/01/2024 15:00 +01:00",
        "Wed, 31 Jan 2024 09:00:00 EST",
        "Wed Jan 31 2024 16:00:00 GMT+0200",
        "January 31st, 2024 at 2pm",
        "31. Januar 2024 14:00",
        "1706709600",
        "1706709600000",
        "45322.58333333",
    ],
)
def test_date_spellings(read, written):
    [article] = read(column("published", written)).articles
    assert to_iso(article.published) == "2024-01-31T14:00:00Z"


@given(st.dates(datetime(1990, 1, 1, tzinfo=UTC).date(), datetime(2025, 1, 1, tzinfo=UTC).date()))
def test_a_later_row_settles_the_date_order(read, day):
    for pattern, proof in ("%d/%m/%Y", "25/12/2020"), ("%m-%d-%y", "12-25-20"):
        first, _ = read(column("published", day.strftime(pattern), proof)).articles
        assert to_iso(first.published)[:10] == day.isoformat()


@pytest.mark.parametrize("others", [[], ["13/01/2024", "01/13/2024"]])
def test_an_unsettled_date_stops_and_names_the_fix(read, others):
    content = column("published", "01/02/2024", *others)
    with pytest.raises(InvalidInputError, match=r"Line 2: published '01/02/2024'.*--date-order"):
        read(content)
    article = read(content, date_order=DateOrder.DAY_FIRST).articles[0]
    assert to_iso(article.published).startswith("2024-02-01")


def test_an_unsettled_number_stops_and_names_the_fix(read):
    content = column("votes", "7", "2.000")
    with pytest.raises(InvalidInputError, match=r"Line 3: votes '2.000'.*--decimal-mark"):
        read(content)
    assert read(content, decimal_mark=DecimalMark.COMMA).articles[1].history == History(2000)
    assert read(content, decimal_mark=DecimalMark.POINT).articles[1].history == History(2)
    assert read(content + "More\t1.000.000\n").articles[1].history == History(2000)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("published", "soon"),
        ("published", "March 5"),
        ("published", "2024"),
        ("published", "30/02/2024"),
        ("published", "2024-13-01"),
        ("published", "2204-01-01"),
        ("published", "2024-01-31 14:00 QQQ"),
        ("votes", "many"),
        ("votes", "2.5"),
        ("votes", "1e30"),
        ("hour_votes", "3"),
        ("url", "javascript:alert(1)"),
        ("url", "https://[broken"),
        ("category", "x" * 65),
    ],
)
def test_a_bad_cell_costs_only_its_row(read, name, value):
    file = read(column(name, "", value, ""))
    assert file.titles == ["Row 0", "Row 2"]
    assert list(file.faults) == [3]
    assert name in file.faults[3]


def test_faults_give_the_line_in_the_file(read):
    file = read('Links\ntitle,text\nOne,"a\nb"\n,no title\nTwo,a,b\nThree,c\nFour,"open\nFive,d\n')
    assert file.titles == ["One", "Three"]
    assert list(file.faults) == [5, 6, 8]
    assert "up to 9" in file.faults[8]

    file = read('{"title": "One"}\n\n{"title": \n[1]\n{"title": {}}\n' + "[" * 100_000)
    assert (file.titles, list(file.faults)) == (["One"], [3, 4, 5, 6])
    assert list(read('[\n{"title": "One"},\n{"votes": 1}\n]').faults) == [3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("headline,votes\nOne,1\n", "--column title="),
        ("title,Votes,votes\nOne,1,2\n", "two columns are named votes"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16-le") + b"\xe9\0", "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        ('[\n{"title": "One"},\n{"title"', "Line 3"),
        ('[{"title": "One"}]\n[{"title": "Two"}]', "goes on after"),
    ],
)
def test_an_unusable_file_names_its_cause(read, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


def test_encodings_and_headings_can_be_named(read):
    expected = read(CLEAN).articles
    assert read(CLEAN.encode("utf-16-le"), encoding="utf-16-le").articles == expected
    for marked in (CLEAN.encode("utf-16"), f"\ufeff{CLEAN}".encode("utf-16-be")):
        assert read(marked).articles == read(gzip.compress(marked)).articles == expected
    assert read(CLEAN.replace("votes", "Points"), columns={"votes": "points"}).articles == expected
    with pytest.raises(InvalidInputError, match="no column named Points"):
        read(CLEAN, columns={"votes": "Points"})


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_ROW_LENGTH", "MAX_FILE_LENGTH"])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(rows, limit, 20)
    with pytest.raises(InvalidInputError, match="over 20"):
        read(CLEAN + "More,,\n" * 20)


def test_links_are_read_as_a_browser_would(read):
    links = column("url", "http:////a.example/x", "a.example/x y", "https://me:secret@a.example/x")
    assert [article.url for article in read(links).articles] == [
        "http://a.example/x",
        "https://a.example/x%20y",
        "https://a.example/x",
    ]


def test_a_row_of_sums_is_not_learned(read):
    file = read(CLEAN + "Total,,1230\nTotal,2024-03-01,5\n")
    assert (list(file.faults), len(file.articles)) == ([4], 3)


def test_long_cells_are_cut(read):
    file = read(f"title,text\n{'t' * 600},{'w' * 300_000}\n")
    [article] = file.articles
    assert (len(article.title), len(file.texts[0])) == (MAX_TITLE_LENGTH, MAX_TEXT_LENGTH)
    assert 0 < len(article.summary) <= MAX_SUMMARY_LENGTH


def test_history_comes_first_in_time_order(read):
    file = read(
        "title,published,votes,text\nPlain,2020-01-01,,p\nLate,2024-03-01,0,l\n"
        "Tie B,2024-01-01,1,b\nTie A,2024-01-01,2,a\n"
    )
    assert file.titles == ["Tie B", "Tie A", "Late", "Plain"]
    assert file.texts == ["b", "a", "l", "p"]


def test_only_true_copies_share_an_id(read):
    lines = ["1,Same,,a,1", "2,Same,,a,1", "1,Other,,a,1", ",Same,,a,1", ",Same,,b,1", ",Same,,a,2"]
    lines += [",One,https://a.example,,1", ",Two,https://a.example,,1"]
    ids = [
        article.id for article in read("\n".join(["id,title,url,text,votes", *lines * 2])).articles
    ]
    assert len(set(ids)) == len(lines)
    assert ids[: len(lines)] == ids[len(lines) :]


@given(
    st.lists(st.text(',;\t|"\n ab', min_size=1).map(lambda text: f"<{text}>"), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_csv(read, texts, separator):
    sheet = io.StringIO()
    csv.writer(sheet, delimiter=separator).writerows(
        [("title", "text"), *(("Row", text) for text in texts)]
    )
    assert read(sheet.getvalue()).texts == texts


@given(st.sampled_from(["published", "votes", "url", "id", "text"]), st.text() | st.floats())
def test_any_cell_gives_an_article_or_a_fault(read, name, value):
    file = read(
        json.dumps({"title": "Row", name: value}),
        date_order=DateOrder.DAY_FIRST,
        decimal_mark=DecimalMark.POINT,
    )
    assert len(file.articles) + len(file.faults) == 1
