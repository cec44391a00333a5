"""The texts here are model-written."""

import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import NewerFormatError
from shared.core.records import Article
from shared.core.times import DAY, HOUR
from shared.models.features.context import Context
from shared.models.features.features import read_features
from shared.models.popularity.interface import Draft
from shared.models.stories import stories
from shared.models.stories.stories import Stories
from tests.support.clock import NOON

FERRY = (
    "Ferry runs aground off Skarvik with 200 passengers aboard",
    "The ferry Nordlys ran aground in fog near Skarvik harbour. The coast guard took all 200 "
    "passengers ashore, and nobody was hurt.",
)
FERRY_RETOLD = (
    "Coast guard rescues 200 passengers from ferry aground at Skarvik",
    "Lifeboats evacuated the Nordlys after it struck rocks in thick fog outside the harbour.",
)
FERRY_IN_FULL = (
    FERRY_RETOLD[0],
    " ".join(
        [FERRY_RETOLD[1], *(f"background{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(300))]
    ),
)
FARES = (
    "Skarvik council freezes ferry fares",
    "Commuters will pay no more next year, after councillors found savings in the roads budget.",
)


def report(source, title, text="", at=0, feed=None):
    return source, title, text, NOON + at, feed


def prepare(reports):
    articles = [
        Article(str(n), title, "general", NOON + 99 * DAY, time, source=source, feed=feed)
        for n, (source, title, _, time, feed) in enumerate(reports)
    ]
    drafts = [Draft(title, "general", time, text) for _, title, text, time, _ in reports]
    return articles, [read_features(stored) for stored in Context().observe(drafts)]


def group(*reports):
    return [int(story) for story in Stories().group(*prepare(reports))]


def unrelated(number, at, feed=None):
    words = random.Random(number).choices(range(10**6), k=8)
    return report("wire", " ".join(f"w{word}" for word in words), at=at, feed=feed)


@pytest.mark.parametrize("retold", [FERRY_RETOLD, FERRY_IN_FULL, FERRY_RETOLD[:1]])
@pytest.mark.parametrize("earlier", [0, 600])
def test_one_event_from_two_sources_is_one_story(retold, earlier):
    before = [unrelated(n, -HOUR) for n in range(earlier)]
    found = group(*before, report("a", *FERRY), report("b", *FARES), report("c", *retold, at=HOUR))

    assert found[earlier:] == [earlier, earlier + 1, earlier]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("渡轮在青岛港外搁浅 两百名乘客获救", "青岛港外一渡轮搁浅，两百名乘客全部获救"),
        ("Теплоход сел на мель у Выборга, людей спасли", "У Выборга спасли людей с теплохода"),
    ],
)
def test_other_languages_are_grouped(first, second):
    assert group(report("a", first), report("b", second)) == [0, 0]


def test_a_story_has_one_article_from_each_source():
    found = group(*(report(source, *FERRY) for source in ("a", "A", "b", "b")))

    assert found[0] != found[1]
    assert found[2] != found[3]
    assert found[2] == 0


@pytest.mark.parametrize(("hours", "story"), [(-72, 1), (-20, 0), (20, 0), (72, 1)])
def test_the_window_reaches_both_ways(hours, story):
    assert group(report("a", *FERRY), report("b", *FERRY, at=hours * HOUR)) == [0, story]


@pytest.mark.parametrize(
    "title", ["Daily briefing", "Morning news briefing: Monday 16 June 2025", "每日新闻简报"]
)
def test_columns_that_share_only_a_name_stay_apart(title):
    assert group(report("a", title), report("b", title)) == [0, 1]


def test_a_headline_that_its_source_has_used_before_stays_apart():
    title = "Stock market live: latest prices, company news and analysis, June {}"
    issues = [report(source, title.format(16 + n), at=n * DAY) for n in range(3) for source in "ab"]

    assert group(*issues)[2:] == [2, 3, 4, 5]


@pytest.mark.parametrize("earlier", [0, 600])
@pytest.mark.parametrize("between", [0, 20])
def test_a_stock_prefix_counts_for_nothing(earlier, between):
    found = group(
        *(unrelated(n, -HOUR, "hn") for n in range(earlier)),
        report("a", "Show HN: An open source synthesiser", "Comments", feed="hn"),
        *(unrelated(-n, 0, "hn") for n in range(1000, 1000 + between)),
        report("b", "Show HN: My open source budget", "Comments", feed="hn"),
    )

    assert len(set(found)) == len(found)


@pytest.mark.parametrize("earlier", [0, 600])
def test_a_feeds_footer_neither_joins_articles_nor_parts_them(earlier):
    footer = "Our members pay for independent journalism. Subscribe today for a weekly newsletter."
    titles = ["Bakery closes", "Choir wins prize", "Bridge repainted", "Otters return", FERRY[0]]
    found = group(
        *(unrelated(n, -HOUR) for n in range(earlier)),
        *(report(f"s{n}", title, footer, feed="links") for n, title in enumerate(titles)),
        report("other", FERRY_RETOLD[0]),
    )

    assert [story - earlier for story in found[earlier:]] == [0, 1, 2, 3, 4, 4]


def test_an_article_is_compared_with_the_whole_story():
    bulletin = report("a", "Ferry Nordlys aground off Skarvik")
    rescue = report("c", "Lifeboats evacuated 200 passengers after fog, coast guard says")

    assert group(bulletin, rescue) == [0, 1]
    assert group(bulletin, report("b", *FERRY), report("d", *FERRY_RETOLD), rescue) == [0] * 4


def test_remembered_articles_keep_their_stories():
    articles, features = prepare([report("a", *FERRY), report("b", *FERRY_RETOLD)])
    model = Stories()
    model.remember(articles[:1], features[:1], ["an older article"])

    assert model.group(articles[1:], features[1:]) == ["an older article"]


def test_a_chain_of_similar_articles_is_not_one_story():
    words = [f"link{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    found = group(*(report(f"s{n}", " ".join(words[n : n + 8])) for n in range(0, 18, 2)))

    assert found[1] == 0
    assert 0 not in found[-3:]


@pytest.fixture
def small_memory(monkeypatch):
    for name, value in {"KEEP_NEWEST": 8, "KEEP_LAST_ARRIVED": 4, "FORGET_EVERY": 5}.items():
        monkeypatch.setattr(stories, name, value)


def test_an_old_backlog_is_grouped_and_pushes_out_nothing_new(small_memory):
    backlog = [unrelated(n, -30 * DAY) for n in range(38)]
    old = [report(source, *FARES, at=-40 * DAY) for source in "ab"]
    found = group(report("a", *FERRY), *backlog, *old, report("b", *FERRY_RETOLD))

    assert found[-3:] == [39, 39, 0]


def test_the_memory_is_bounded(small_memory):
    def size_after(count):
        model = Stories()
        model.group(*prepare([unrelated(n, n) for n in range(count)]))
        return len(model.to_bytes())

    assert size_after(200) == size_after(900)


REPORTS = st.builds(
    lambda source, words, hours, feed: report(source, *words, at=hours * HOUR, feed=feed),
    st.sampled_from(["a", "b", "c", "d", None]),
    st.sampled_from([FERRY, FERRY_RETOLD, FERRY_IN_FULL, FARES, ("",), ("!?",), ("Live: a",)]),
    st.integers(-30, 30),
    st.sampled_from(["links", None]),
)


@settings(max_examples=60)
@given(reports=st.lists(REPORTS, max_size=30), splits=st.lists(st.integers(0, 30), max_size=5))
def test_batches_and_saving_change_nothing(small_memory, reports, splits):
    articles, features = prepare(reports)
    whole, saved, found = Stories(), Stories().to_bytes(), []
    for start, end in pairwise([0, *sorted(splits), 30]):
        model = Stories.from_bytes(saved)
        found += model.group(articles[start:end], features[start:end])
        saved = model.to_bytes()

    assert found == whole.group(articles, features)
    assert saved == whole.to_bytes()
    assert all(int(story) <= n and found[int(story)] == story for n, story in enumerate(found))


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stories, "VERSION", stories.VERSION + 1)
        stored = Stories().to_bytes()

    with pytest.raises(NewerFormatError):
        Stories.from_bytes(stored)
