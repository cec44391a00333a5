import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.core.errors import InvalidInputError
from shared.feeds.conversion import as_article
from shared.feeds.stars.files import Limits, read_export
from tests.support.stars import MARCH, STARRED, export_of, star, zipped

NOW, LINK, TITLE = MARCH + 10**6, "https://example.org/ferry", "Café & ferry"
FERRY, CHOIR = star(TITLE, LINK), star("Choir", "https://example.org/choir")
READ = "user/-/state/com.google/read"
FEEDLY = {
    "title": TITLE,
    "originId": LINK,
    "crawled": MARCH * 1000,
    "tags": [{"id": "user/1/tag/Boats", "label": "Boats"}],
    "visual": {"url": "none"},
}
MINIFLUX = {
    "title": TITLE,
    "url": LINK,
    "hash": "aa",
    "starred": True,
    "published_at": "2025-03-04T10:30:00.5+01:00",
    "enclosures": None,
}
BOOKMARKS = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p>
<DT><A HREF="{LINK}" ADD_DATE="{MARCH}">Café &amp; ferry</A></DL>""".encode()


def read(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return read_export(content, NOW, Limits(2**20, 100))


@pytest.mark.parametrize(
    "content",
    [
        [FERRY],
        [FEEDLY],
        [MINIFLUX],
        [{"items": [FEEDLY]}, {"items": [FEEDLY]}],
        {"total": 2, "entries": [MINIFLUX, MINIFLUX | {"url": f"{LINK}2", "starred": False}]},
        export_of(FERRY) + b"\n" + export_of(FERRY),
        export_of(FERRY | {"title": "Café &amp; ferry", "published": str(MARCH * 10**6)}),
        export_of(FERRY | {"alternate": [{"href": f"{LINK}?utm_source=rss"}], "categories": []}),
        export_of(FERRY, CHOIR | {"categories": [READ]}, stream="user/a/state/org.freshrss/feed/3"),
        export_of(
            FERRY,
            CHOIR | {"categories": [READ, "user/-/label/Town"]},
            stream="user/a/state/org.freshrss/starred",
        ),
        *(
            json.dumps([FERRY], ensure_ascii=False).encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "cp1252")
        ),
        gzip.compress(export_of(FERRY), mtime=0),
        BOOKMARKS,
        zipped(
            {
                "starred-2.json": export_of(FERRY),
                "subscriptions.xml": "<opml/>",
                "profile.json": '{"title": "Me"}',
                "__MACOSX/._starred-2.json": "{\0",
                "read/2025.html": BOOKMARKS.replace(b"/ferry", b"/opened"),
                "my boards/saved.html": BOOKMARKS,
            }
        ),
    ],
    ids=lambda _: "",
)
def test_every_spelling_gives_the_same_star(content):
    [(article_id, found)] = read(content).stars.items()
    assert [article_id] == list(read(export_of(FERRY)).stars)
    assert (found.entry.title, found.entry.link) == (TITLE, LINK)
    assert (found.published or found.starred_at) == MARCH


def test_entries_that_share_a_link_stay_apart_and_the_last_starred_is_first():
    later = star("Release 2", LINK, starred=MARCH + 5)
    stars = read(export_of(FERRY, later, 7, {"categories": [STARRED]}))
    assert [found.entry.title for found in stars.stars.values()] == ["Release 2", TITLE]
    assert stars.unreadable == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"title,url\nFerry,https://example.org", "not an export"),
        (b"[" * 19_000, "not an export"),
        (zipped({"feeds.opml": "<opml/>"}), "not an export"),
        (zipped({"a.json": export_of(FERRY), "b.json": export_of(CHOIR)[:-9]}), "'b.json' is dam"),
        (zipped({"a.json": export_of(FERRY)})[:-30], "damaged or cut short"),
        (zipped({"a.json": " " * 600_000, "b.json": " " * 600_000}), "over 1 MB"),
        (gzip.compress(b" " * 2**21), "over 1 MB"),
        (export_of(*[FERRY] * 101), "more than 100 articles"),
        (export_of(FERRY | {"tags": [{}] * 20_000}), "more than 100 articles"),
        (export_of(FERRY | {"categories": [READ]}, stream="feed/3"), "no starred articles"),
    ],
    ids=lambda _: "",
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


NAMES = st.sampled_from(
    [*FERRY, *FEEDLY, *MINIFLUX, "href", "content", "origin", "feed", "category", "enclosure", "id"]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=9) | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.sampled_from([FERRY, FEEDLY, MINIFLUX]), st.dictionaries(NAMES, VALUES, max_size=4))
def test_a_field_of_any_type_gives_an_article_or_a_refusal(item, odd):
    with suppress(InvalidInputError):
        for id_, found in read([item | odd]).stars.items():
            article, _ = as_article(id_, found.entry, found.origin, found.published, NOW)
            assert article.title.encode()
