"""What people type, on model-written articles."""

import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from functions.search.query import Order, Ranking
from shared.core.errors import InvalidInputError
from shared.core.times import DAY
from shared.models.reader.marks import ReaderView
from shared.models.reader.mutes import Mutes
from tests.support.clock import NOON
from tests.support.samples import article

MAY_2024 = 1_714_521_600
TEXTS = {
    "Compilers": "C++ templates slow the build, say U.S. teams at AT&T.",
    "Plain C": "A kernel in C needs no templates & no <b>runtime</b>.",
    "Vaccines": "COVID-19 cases fell. The state of the art in vaccines moves fast.",
    "Galleries": "Art of the state: 19 paintings hang in the café's gallery.",
    "Εκλογές": "Οι βουλευτές ψήφισαν για την κυβέρνηση και τους νόμους της χώρας.",
    "Wohnen": "Die Häuser in der Stadt sind nicht mehr für alle bezahlbar.",
    "Школы": "Новые учебники для школьников уже в продаже, но не во всех городах.",
    "北京新闻": "北京大学的学生养了一只猫。",
    "東京の天気": "今日は東京で雨が降りました。",
}


@pytest.fixture(autouse=True)
def library(indexed):
    special = {
        "Compilers": {
            "url": "https://www.blog.example.com/2024/slow-builds/",
            "category": "Dev Tools",
        },
        "Plain C": {"url": "https://example.org/watch?v=7", "source": "The Kernel"},
        "Vaccines": {"published": MAY_2024},
        "Galleries": {"published": MAY_2024 - 1},
    }
    indexed(
        *(
            article(title, NOON, text=text, **special.get(title, {}))
            for title, text in TEXTS.items()
        )
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("c++", ["Compilers"]),
        ("U.S.", ["Compilers"]),
        ("at&t", ["Compilers"]),
        ("covid-19", ["Vaccines", "Galleries"]),
        ("+covid19", ["Vaccines"]),
        ("covid-19 OR kernel", {"Vaccines", "Plain C"}),
        ('"state of the art"', ["Vaccines"]),
        ("“art of the state”", ["Galleries"]),
        ('"vaccines covid"', []),
        ('"kernel', ["Plain C"]),
        ('kernel" - + OR', ["Plain C"]),
        ("what is the kernel?", ["Plain C"]),
        ("templates -kernel", ["Compilers"]),
        ('art -"state of the art"', ["Galleries"]),
        ("+kernel templates", ["Plain C"]),
        ('"no templates" OR "cases fell"', {"Plain C", "Vaccines"}),
        ("title:vaccine", ["Vaccines"]),
        ("title:kernel", []),
        ('TITLE:"plain c"', ["Plain C"]),
        ("site:example.com", ["Compilers"]),
        ("site:https://www.Example.org/ templates", ["Plain C"]),
        ("site:example.org vaccines", []),
        ('site:"the kernel"', ["Plain C"]),
        ("site:example.com site:example.org", {"Compilers", "Plain C"}),
        ("templates -site:example.com", ["Plain C"]),
        ('category:"dev tools"', ["Compilers"]),
        ("art after:2024-05-01", ["Vaccines"]),
        ("art before:2024/5", ["Galleries"]),
        ('after:2024 before:"2 May 2024"', ["Vaccines", "Galleries"]),
        ("before:kernel", ["Plain C"]),
        ("http://blog.example.com/2024/slow-builds?utm_source=x#top", ["Compilers"]),
        ("example.org/watch?v=7&t=10", ["Plain C"]),
        ("https://elsewhere.example/kernel-news", ["Plain C"]),
        ("example.org", ["Plain C"]),
        ("building site: kernel", {"Plain C", "Compilers"}),
        ("site: example.org", ["Plain C"]),
        ("paintings -19", ["Galleries", "Vaccines"]),
        ('a 27" kernel or a 32" one', ["Plain C"]),
        ("CAFE", ["Galleries"]),
        ("ΚΥΒΕΡΝΗΣΕΙΣ", ["Εκλογές"]),
        ("νομος", ["Εκλογές"]),
        ("Haus", ["Wohnen"]),
        ("städte", ["Wohnen"]),
        ("учебник", ["Школы"]),
        ("北京大学", ["北京新闻"]),
        ('"大学北京"', []),
        ("猫", ["北京新闻"]),
        ("title:猫", []),
        ("東京", ["東京の天気"]),
        ("", []),
        ("?!", []),
    ],
)
def test_a_query_finds_what_it_means(titles, query, expected):
    assert type(expected)(titles(query)) == expected


def test_a_stem_counts_only_in_its_own_language(indexed, titles):
    # German's stem of "corner" is "corn".
    indexed(article("Harvest", NOON, text="The corn is in."))
    assert titles("corner") == []


@pytest.mark.parametrize("ranking", Ranking)
def test_articles_with_every_word_lead(indexed, titles, ranking):
    indexed(
        article("Comet comet", NOON, text="comet " * 5),
        article("Diary", NOON, text="comet " + "and so on " * 200 + "templates"),
    )
    assert titles("comet templates", ranking=ranking)[:2] == ["Diary", "Comet comet"]


@pytest.mark.parametrize("ranking", [Ranking.BM25, Ranking.TF_IDF_PROXIMITY])
def test_closer_words_rank_higher(indexed, titles, ranking):
    filler = "and so on " * 4
    indexed(
        article("Adjacent", NOON - 2, text=f"solar wind {filler}"),
        article("Near", NOON - 1, text=f"wind solar {filler}"),
        article("Apart", NOON, text=f"solar {filler} wind"),
    )
    assert titles("solar wind", ranking=ranking) == ["Adjacent", "Near", "Apart"]
    assert titles("solar wind", ranking=Ranking.TF_IDF) == ["Apart", "Near", "Adjacent"]
    assert titles("solar wind", order=Order.NEW) == ["Apart", "Near", "Adjacent"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("template runtime", "<mark>templates</mark> &amp; no &lt;b&gt;<mark>runtime</mark>&lt;/b"),
        ("cafe", "the <mark>café&#x27;s</mark> gallery"),
        ("κυβερνηση", "την <mark>κυβέρνηση</mark> και"),
        ("北京大学", "<mark>北京大学</mark>的"),
        ("猫", "一只<mark>猫</mark>。"),
    ],
)
def test_snippets_mark_the_words_and_escape_the_rest(find, query, expected):
    assert expected in find(query).hits[0].snippet


def test_a_snippet_shows_where_the_words_meet(indexed, find):
    filler = "Nothing happens here. " * 40
    indexed(article("Long", NOON, text=f"A comet. {filler}Then “comets” hit Jupiter. {filler}"))
    snippet = find("comet jupiter").hits[0].snippet
    assert snippet.startswith("…Then “<mark>comets</mark>” hit <mark>Jupiter</mark>. Nothing")
    assert snippet.endswith("…")
    assert len(snippet) < 300


def test_a_pasted_paragraph_finds_its_article_and_a_longer_one_is_refused(titles):
    paragraph = TEXTS["Vaccines"] + "".join(f" filler{n}x" for n in range(500))
    assert titles(paragraph[:4096])[0] == "Vaccines"
    with pytest.raises(InvalidInputError, match="4,096 characters"):
        titles(paragraph[:4097])


def test_a_paragraph_full_of_quotations_is_no_error_but_endless_operators_are(indexed, titles):
    speech = " ".join(f"“point{n}x was made, and well made,” she said." for n in range(80))
    indexed(article("Speech", NOON, text=speech))
    assert titles(speech) == ["Speech"]
    with pytest.raises(InvalidInputError, match="128 words"):
        titles(" ".join(f"-w{n}x" for n in range(129)))


PIECES = [
    *'"+- ',
    " OR ",
    "title:",
    "site:",
    "after:",
    "http://",
    "[",
    "art",
    "猫",
    "2024",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_no_text_fails_and_snippets_hold_only_the_articles_words(find, text):
    for hit in find(text).hits:
        bare = re.sub("</?mark>", "", hit.snippet)
        assert "<" not in bare
        assert unescape(bare) == TEXTS[hit.listing.article.title]


def test_a_repeated_word_counts_each_time(indexed, titles):
    indexed(article("Comet", NOON), article("Meteor", NOON))
    assert titles("comet meteor comet") == ["Comet", "Meteor"]
    assert titles("meteor comet meteor") == ["Meteor", "Comet"]


def test_a_sentence_loses_its_filler_but_not_its_names(indexed, titles):
    indexed(article("Anyone", NOON, text="WHO"))
    assert titles("anyone") == ["Anyone"]
    assert titles("does anyone know who wrote a kernel?") == ["Plain C"]
    assert titles("what is it that the WHO wrote?") == ["Anyone"]


def test_quotation_marks_in_pasted_prose_require_nothing(titles):
    prose = f'{TEXTS["Vaccines"]} It was "a small miracle" for the doctors, a nurse said.'
    assert titles(prose)[0] == "Vaccines"


def test_a_paragraph_that_is_mostly_speech_is_prose_but_phrases_stay_exact(indexed, titles):
    indexed(article("Ferry", NOON, text="The ferry will leave the harbour earlier from April."))
    speech = "We hope that the first ferry of the day can leave our harbour far earlier in April"
    for prose in (f"“{speech},” she said.", f'She said "{speech}".', f'"{speech}." "Yes."'):
        assert titles(prose) == ["Ferry"], prose
    for phrases in (f'"{speech}."', f'"{speech}" ferry', " OR ".join(['"ferry harbour"'] * 17)):
        assert titles(phrases) == [], phrases


def test_dates_may_be_relative_and_a_bad_one_is_noted(find):
    def total(text, days):
        return find(text, now=MAY_2024 + days * DAY + 5).total

    assert [total("art after:yesterday", days) for days in (0, 1, 2)] == [2, 1, 0]
    assert [total("art before:2w", days) for days in (13, 14, 15)] == [0, 1, 2]
    results = find("kernel after:2027-02-19x")
    assert results.total == 1
    assert "“2027-02-19x” is not a date" in results.notes[0]
    assert find("kernel after:2027-02-30").notes
    assert not find("kernel after:2020").notes


@pytest.mark.parametrize("written", ["in the United States", "In thé “United State"])
def test_a_snippet_shows_and_marks_the_whole_phrase(indexed, find, written):
    decoys = "The states united in the end. " * 30
    indexed(article("Long", NOON, text=f"{decoys}It rained {written}, twice. {decoys}"))
    snippet = find('"in the United States"').hits[0].snippet
    assert f"rained <mark>{written}</mark>, twice" in snippet
    assert snippet.count("<mark>") == 1


def test_the_total_leaves_out_what_is_muted(indexed, find):
    indexed(
        *(article(f"Comet {n}", NOON, category="space") for n in range(30)),
        article("Comet sale", NOON),
        article("Comet shop", NOON, summary="A sale."),
        article("Comet blog", NOON, url="https://a.spam.example/1"),
        *(article(f"Comet seen from hill {n}", NOON) for n in range(3)),
    )
    mutes = Mutes(sources=["spam.example"], words=["sales"], topics=["space"])
    first = find(
        "comet", view=ReaderView(mutes=mutes), limit=2, ranking=Ranking.TF_IDF, order=Order.NEW
    )
    assert (len(first.hits), bool(first.next_cursor)) == (2, True)
    whole = find("comet", view=ReaderView(mutes=mutes))
    assert (len(whole.hits), whole.total, whole.muted) == (3, 3, 33)
