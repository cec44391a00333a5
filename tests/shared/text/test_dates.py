from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.core.times import DAY, to_datetime, to_iso
from shared.feeds.parsing import parse_feed
from shared.text.dates import FeedDates, parse_date
from tests.support.clock import NOON


@pytest.mark.parametrize(
    "written",
    [
        "Tue, 04 Mar 2025 09:30:00 -0000",
        "Tue, 04 Mar 25 09:30:00 GMT",
        "2025-03-04T10:30:00.123+01:00",
        "2025-03-04T10:30:00 Europe/Paris",
        "Tue Mar 04 2025 10:30:00 GMT+0100 (Central European Time)",
        "Tue Mar 4 04:30:00 EST 2025",
        "March 4, 2025 at 4:30 am ET",
        "March, 4 2025 9:30AM",
        "4 Mar 2025 15:00 +530",
        "4 Mar 2025 06:30 UTC-3",
        "04.03.2025 09:30",
        "mar., 4 mars 2025 09:30:00 +0000",
        "Вт, 04 мар 2025 12:30:00 +0300",
        "Τρί, 04 Μαρ 2025 11:30:00 +0200",
        "2025年3月4日 09:30",
        "1741080600",
    ],
)
def test_spellings_of_one_moment(written):
    assert to_iso(parse_date(written, NOON)) == "2025-03-04T09:30:00Z"


def test_a_weekday_is_not_taken_for_a_month():
    assert to_iso(parse_date("mar, 08 abr 2025 09:30:00 +0000", NOON)) == "2025-04-08T09:30:00Z"


@pytest.mark.parametrize(
    "written",
    [
        "",
        "yesterday",
        "March 2025",
        "4 Mar 09:30",
        "03/04/2025 09:30",
        "4 Mar 2025 15:00 IST",
        "2024-13-01",
        "Tue, 31 Feb 2025 09:30:00 GMT",
        "Thu, 01 Jan 1970 00:00:00 GMT",
        "0001-01-01T00:00:00Z",
        to_iso(NOON + DAY),
    ],
)
def test_doubt_gives_none(written):
    assert parse_date(written, NOON) is None


@given(st.integers(2 * DAY, NOON))
def test_standard_forms_round_trip(moment):
    assert parse_date(to_iso(moment), NOON) == moment
    assert parse_date(format_datetime(to_datetime(moment)), NOON) == moment


@given(st.text("0123456789 :/-+.,TZGMar", max_size=30))
def test_no_text_raises_or_gives_the_future(text):
    assert (parse_date(text, NOON) or 0) < NOON + DAY


@pytest.mark.parametrize(
    "written",
    [
        "Tue, 04 Mar 2025 17:30:00 PM +0800",
        "Tue, 04 Mar 2025 09:30:00 0000",
        "Tue, 04 Mar 2025 04:30:00 Eastern Standard Time",
        "Tue, 04 Mar 2025 04:30:00 Etc/GMT+5",
        "Tue, 04 Mar 2025 11.30.00 +0200",
        "Tue, 04 Mar 2025 09:30:00:123 GMT",
        "Tue, 04 Mar 2025 04:30:00 est",
        "2025-03-04T10:30:00+0100Z",
        "2025-03-04T10:30:00+01:00[Europe/Paris]",
        "20250304093000",
    ],
)
def test_faulty_spellings_of_one_moment(written):
    assert to_iso(parse_date(written, NOON)) == "2025-03-04T09:30:00Z"


@pytest.mark.parametrize(
    ("zone", "channel", "moment"),
    [
        ("CST", "<language>en-us</language>", "2025-03-04T23:30:00Z"),
        ("CST", "<language>zh-TW</language>", "2025-03-04T09:30:00Z"),
        ("CST", "<language>en-us</language><title>山谷新闻</title>", "2025-03-04T09:30:00Z"),
        ("CST", "<link>https://example.cn/</link>", "2025-03-04T09:30:00Z"),
        ("IST", "<language>en-IN</language>", "2025-03-04T12:00:00Z"),
        ("ist", "", None),
    ],
)
def test_a_zone_name_is_read_as_the_feeds_country_means_it(zone, channel, moment):
    feed = parse_feed(f"<rss><channel>{channel}</channel></rss>".encode(), "https://example.org/")
    found = FeedDates(NOON, feed.country).parse(f"Tue, 04 Mar 2025 17:30:00 {zone}")
    assert (found and to_iso(found)) == moment


def test_once_a_feeds_time_is_spent_only_standard_dates_are_read(monkeypatch):
    monkeypatch.setattr("shared.text.dates._SECONDS_FOR_A_FEED", 0)
    dates = FeedDates(NOON, "")
    assert dates.parse("4 mars 2025") is None
    assert dates.parse(to_iso(NOON)) == NOON
