import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from shared.core.errors import FeedError, InvalidInputError
from shared.core.records import MAX_TEXT_LENGTH, Body
from shared.feeds.content import plain_title, read_body, shortened
from shared.feeds.entries import MAX_ENTRIES
from shared.feeds.parsing import MAX_PARTS, parse_feed
from shared.net.links import article_link, feed_address
from tests.support.feed_server import rss

BASE = "https://example.org/news/"
TWO = rss(*({"title": f"Fête {n}", "link": f"{BASE}{n}", "description": "Words"} for n in (1, 2)))


def entries(document, content_type=""):
    content = document.encode() if isinstance(document, str) else document
    return parse_feed(content, f"{BASE}feed?key=secret", content_type).entries


def test_rdf():
    (entry,) = entries(
        """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel/>
        <item rdf:about="a"><title>Owls</title><link>news/owls</link>
        <dc:date>2025-03-04</dc:date></item>
        </rdf:RDF>"""
    )
    assert (entry.guid, entry.link, entry.date) == ("a", f"{BASE}owls", "2025-03-04")


def test_atom_with_xhtml_and_a_base():
    (entry,) = entries(
        """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/2025/"><entry>
        <link rel="replies" href="talk"/><link href="owls"/><title type="text">&lt;/b></title>
        <content type="xhtml"><x:div xmlns:x="http://www.w3.org/1999/xhtml"><x:p>One</x:p>
        <x:img src="owl.png"/></x:div></content></entry></feed>"""
    )
    assert (entry.link, entry.title) == ("https://example.org/2025/owls", "</b>")
    assert (
        '<img src="https://example.org/2025/owl.png">' in read_body(entry.content, entry.base).html
    )


def test_json_fields_of_the_wrong_type_spoil_nothing_else():
    items = [7, {"id": 1, "title": ["x"], "content_text": "a < b \ud800", "attachments": [3]}]
    (entry,) = entries(json.dumps({"version": "https://jsonfeed.org/version/1", "items": items}))
    assert read_body(entry.content, entry.base) == Body("a < b ?")


@pytest.mark.parametrize(
    "content",
    [
        TWO.encode("utf-16"),
        TWO.encode("cp1252"),
        TWO.encode().decode("cp1252").encode(),
        f"<b>Warning</b>: no cache\n{TWO}<!-- cached --> 0.2s",
        TWO.replace("Words", "<p>Unclosed<br>\x0b & more"),
        TWO.replace("Words", "<media:thing/>"),
        TWO[: TWO.rindex("Words") + 2],
        TWO.replace("</channel></rss>", "<item><title>Half a ti"),
    ],
)
def test_damaged_documents_read_as_the_clean_one(content):
    found = [(entry.title, entry.link) for entry in entries(content)]
    assert found == [("Fête 1", f"{BASE}1"), ("Fête 2", f"{BASE}2")]


@pytest.mark.parametrize(
    ("title", "encoding", "charset"),
    [
        ("Новости", "koi8-r", "koi8-r"),
        ("The miller’s roof", "utf-8", "iso-8859-1"),
        ("The miller’s roof", "cp1252", "iso-8859-1"),
        ("山谷图书馆周末开放", "utf-8", "iso-8859-1"),
    ],
)
def test_the_servers_charset_may_be_right_or_wrong(title, encoding, charset):
    content = rss({"title": title}).encode(encoding)
    assert entries(content, f"text/xml; charset={charset}")[0].title == title


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "file").write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY a "ha"><!ENTITY b SYSTEM "{tmp_path}/file">]>'
    assert entries(doctype + TWO.replace("Fête 1", "&a; &b;"))[0].title == "&a; &b;"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(" ", "empty"), ("<html><p>Hi", "web page"), ("{}", "not a JSON Feed"), ("{", "malformed")],
)
def test_other_things_are_named(content, cause):
    with pytest.raises(FeedError, match=cause):
        entries(content)


@given(st.integers(0, len(TWO)), st.integers(0, 20), st.text("<>/&;![]\"'= item\0é", max_size=9))
def test_any_damage_gives_web_links_or_a_feed_error(start, length, noise):
    with suppress(FeedError):
        for entry in entries(TWO[:start] + noise + TWO[start + length :]):
            assert entry.link is None or entry.link.startswith("https://")


def test_a_body_keeps_paragraphs_and_loses_what_is_unsafe():
    body = read_body(
        '<h2 onclick="x()">Owls</h2><script>x()</script><p>They <a href="../b" title="a>b">hoot</a>'
        '\n&amp; <a href="javascript:x()">fly</a>.<img src="/p.gif" width="1" height="1"></p>',
        BASE,
    )
    assert body.text == "Owls\n\nThey hoot & fly."
    assert 'href="https://example.org/b"' in body.html
    assert "x()" not in body.html
    assert "img" not in body.html


def test_html_is_dropped_where_it_adds_nothing():
    assert read_body("<p>One</p><p>Two</p>", BASE) == Body("One\n\nTwo")


def test_a_long_body_is_cut():
    assert len(read_body("word " * MAX_TEXT_LENGTH, BASE).text) == MAX_TEXT_LENGTH


PIECES = ["<script>", "<svg>", "<a href=", "<img src=x ", "onerror=y", '"', ">", "<b>", "width=1 "]


@given(st.lists(st.sampled_from(PIECES)))
def test_sanitised_html_has_nothing_active(pieces):
    for element in html.fromstring(f"<div>{read_body(''.join(pieces), BASE).html}</div>").iter():
        assert element.tag in ("div", "a", "img", "b")
        assert set(element.attrib) <= {"href", "rel", "src", "width"}


@pytest.mark.parametrize(
    ("written", "title"),
    [("A <em>big</em>\n day", "A big day"), ("The <br> tag", "The <br> tag"), ("R&D", "R&D")],
)
def test_titles_are_plain(written, title):
    assert plain_title(written) == title


@given(st.text(), st.integers(2, 40))
def test_shortened_text_fits(text, length):
    assert len(shortened(text, length)) <= length


@pytest.mark.parametrize(
    ("written", "link"),
    [
        ("javascript:x()", None),
        ("http://[", None),
        ("//Example.org/a b", "https://example.org/a%20b"),
        ("https://ann:pass@example.org/?utm_source=x&p=1#xtor=RSS", "https://example.org/?p=1"),
    ],
)
def test_links(written, link):
    assert article_link(written, BASE) == link


@pytest.mark.parametrize(
    "typed", [" HTTPS://Example.org:443/f#top", "example.org/f", "feed://example.org/f"]
)
def test_an_address_has_one_spelling(typed):
    assert feed_address(typed) == "https://example.org/f"


@pytest.mark.parametrize(
    "typed", ["", "word", "two words", "/a/file.xml", "ftp://example.org", "http://"]
)
def test_other_addresses_are_refused(typed):
    with pytest.raises(InvalidInputError, match="not an http"):
        feed_address(typed)


def one_item(inside, channel=""):
    after = "<item><title>Bats</title></item>"
    return f"<rss><channel>{channel}<item>{inside}</item>{after}</channel></rss>"


OWLS = "<title>Owls</title><link>https://www.example.net/?a=1&amp;b=2</link>"


@pytest.mark.parametrize(
    "document",
    [
        one_item(OWLS).replace("item>", "ITEM>").replace("rss>", "RSS>"),
        one_item(OWLS.replace("https://", "")),
        one_item(
            OWLS.replace("https://www.example.net", ""), "<link>https://www.example.net</link>"
        ),
        one_item(OWLS.replace(".net", ".net:443")),
        one_item(OWLS.replace("&amp;", "&amp;#038;srsltid=x&amp;#038;")),
        one_item(OWLS.replace("</title>", "")),
        one_item(OWLS.replace("<link>", "<link/>").replace("</link>", "")),
        one_item(OWLS.replace("Owls", "&lt;![CDATA[Owls]]&gt;")),
        one_item(f"<guid isPermaLink=false>1</guid>{OWLS}"),
        one_item(OWLS).encode("utf-16"),
    ],
)
def test_faulty_items_read_as_the_clean_one(document):
    owls, bats = entries(document)
    assert (owls.title, owls.link, bats.title) == (
        "Owls",
        "https://www.example.net/?a=1&b=2",
        "Bats",
    )


@pytest.mark.parametrize(
    ("title", "encoding", "declared"),
    [
        ("図書館①", "cp932", "Shift_JIS"),
        ("도서관 똠", "cp949", "EUC-KR"),
        ("山谷图书馆周末开放了", "utf-8", "gb2312"),
        ("Café", "utf-8", "utf-16"),
        ("Новости", "cp1251", "windows-1251"),
    ],
)
def test_a_declared_encoding_may_be_too_narrow_or_wrong(title, encoding, declared):
    document = f'<!-- cached --><?xml version="1.0" encoding="{declared}"?>{rss({"title": title})}'
    assert entries(document.encode(encoding), "text/xml; charset=iso-8859-1")[0].title == title


def test_an_emoji_written_as_two_entities():
    assert entries(one_item("<title>&#xD83E;&#xDD89; &#55358;&#56713;</title>"))[0].title == "🦉 🦉"


def test_a_title_may_speak_of_closing_tags():
    assert plain_title("Why </div> is not <dialog>") == "Why </div> is not <dialog>"


@pytest.mark.parametrize("content", ["&lt;p&gt;Owls&lt;/p&gt;", "<![CDATA[<p>Owls</p>]]>"])
def test_content_that_is_escaped_once_too_often(content):
    assert read_body(content, BASE) == Body("Owls")


def test_a_lazily_loaded_image_gets_its_source():
    assert (
        read_body('<img src="data:,x" data-src="a.png">', BASE).html == f'<img src="{BASE}a.png">'
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_with_a_caches_comment_after_it(encoding):
    feed = json.dumps({"version": "https://jsonfeed.org/version/1", "items": [{"title": "Owls"}]})
    assert entries(f"{feed}<!-- cached -->".encode(encoding))[0].title == "Owls"


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (lambda: one_item("<a/>" * MAX_PARTS), "parts"),
        (lambda: '{"items": [' + "[]," * MAX_PARTS, "parts"),
        (lambda: one_item("</item><item>" * MAX_ENTRIES), "entries"),
    ],
)
def test_a_feed_with_too_much_in_it_is_refused(document, cause):
    with pytest.raises(FeedError, match=f"more than .* {cause}"):
        entries(document())


def atom(inside):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{inside}</entry></feed>'


@pytest.mark.parametrize("name", ["summary", "content"])
def test_atom_without_a_type_is_text(name):
    (entry,) = entries(atom(f"<{name}>Use &lt;script&gt; tags with care</{name}>"))
    assert read_body(entry.content, entry.base) == Body("Use <script> tags with care")


def test_an_atom_title_without_a_type_is_text():
    assert entries(atom("<title>On &lt;b>x&lt;/b></title>"))[0].title == "On <b>x</b>"


def test_atom_whose_publisher_forgot_the_type_is_still_html():
    (entry,) = entries(atom("<content><![CDATA[<p>One</p><p>Two</p>]]></content>"))
    assert read_body(entry.content, entry.base) == Body("One\n\nTwo")


def test_formatting_survives_the_sanitiser():
    written = '<A HREF="/b">x</A> <font size=1><em>y</em></font><img alt="<b>" src="/i">'
    link, emphasis, image = html.fragments_fromstring(read_body(written, BASE).html)
    assert dict(link.attrib) == {"href": "https://example.org/b", "rel": "noopener noreferrer"}
    assert (link.tag, emphasis.tag, image.get("alt")) == ("a", "em", "<b>")


@pytest.mark.parametrize("title", ["AT&T & R&D", "Vec<T> is 1 < 2", "Why <link> tags", "Hi <!"])
def test_a_title_that_was_not_escaped(title):
    assert entries(one_item(f"<title>{title}</title>"))[0].title == title


def test_items_that_are_never_closed():
    items = "".join(f"<item><title>{n}</title><link>{BASE}{n}" for n in range(300))
    found = entries(f"<rss><channel>{items}</channel></rss>")
    assert [(entry.title, entry.link) for entry in found] == [
        (str(n), f"{BASE}{n}") for n in range(300)
    ]


def test_a_body_that_is_an_address_or_a_file_name_is_not_followed(server, tmp_path):
    (file := tmp_path / "<rss>").write_text(TWO)
    for body in (server.serve("/feed", TWO) + "#<rss>", str(file)):
        with pytest.raises(FeedError, match="ends before its first entry"):
            entries(body)
    assert not server.requests
