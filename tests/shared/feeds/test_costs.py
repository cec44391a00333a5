"""No input costs more than its size warrants. Costs are counted in what is built, never timed."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from functions.search.syntax import parse as parse_query
from shared.core.errors import FeedError, InvalidInputError
from shared.feeds import malformed
from shared.feeds.content import read_body
from shared.feeds.opml import read_opml
from shared.feeds.parsing import parse_feed

URL = "https://example.org/feed"


def numbered(piece, times):
    return "".join(piece.replace("%", str(number)) for number in range(times))


def entries(document):
    return parse_feed(document.encode(), URL).entries


@pytest.mark.parametrize(
    "unclosed",
    [numbered('<b class="%">', 300), f'<a href="https://example.org/{"x" * 2000}">'],
    ids=["many", "long"],
)
def test_unclosed_formatting_is_not_copied_into_each_paragraph(unclosed):
    markup = f"<p>{unclosed}" + "<p>x" * 300
    body = read_body(markup, URL)
    assert body.text.count("x") == 300
    assert len(body.html) < 3 * len(markup)


def test_deep_nesting_is_flattened_and_keeps_its_text():
    body = read_body("<blockquote>" * 5000 + "Owls", URL)
    assert (body.text, body.html.count("<blockquote>")) == ("Owls", 500)


def test_a_tag_with_thousands_of_attributes_loses_them():
    assert read_body(f'<ol start="3"{numbered(" a%", 10_000)}>Owls', URL).html == "<ol>Owls</ol>"


def test_namespaces_are_not_repeated_in_each_inline_element():
    declarations = numbered(' xmlns:a%="urn:%"', 100)
    item = f"<item><description>{'<br/>' * 100}</description></item>"
    assert entries(f"<rss{declarations}>{item}</rss>")[0].content == "<br>" * 100


def test_entries_inside_content_are_not_read_again():
    opening, closing = "<item><description><channel>", "</channel></description></item>"
    assert len(entries(f"<rss>{opening * 50}Owls{closing * 50}</rss>")) == 1


def test_a_malformed_feed_with_too_many_parts_is_refused(monkeypatch):
    monkeypatch.setattr(malformed, "MAX_PARTS", 100)
    with pytest.raises(FeedError, match="more than 100 parts"):
        entries(f"<rss>&<item{numbered(' a%', 100)}/></rss>")


MARKUP = [
    *("<item>", "</item>", "<title>", "</title>", "<link>", "<description>", "</description>"),
    *("<p>", "<b a=%>", "<a href='/%'>", "<table>", "<x:y/>", "<a:>", "<z xmlns='", "<z xml:base="),
    *("<outline text='%'>", "<outline xmlUrl='a.example/%'/>", "</outline>", "<![CDATA[", "]]>"),
    *("&#xD800;", "&#12;"),
    *("<!--", "<?", "<!", "<", ">", "/", "'", '"', "&", "&lt;", " ", "\n", "é"),
]
QUERY = ['"', "-", " ", "(", ")", " OR ", "site:", "after:", "title:", "owl%", "山", "*", "9", "/"]


def repetitive(pieces):
    """A few runs, each of a few pieces repeated: the shape of inputs that cost too much."""
    unit = st.lists(st.sampled_from(pieces), min_size=1, max_size=3).map("".join)
    runs = st.builds(numbered, unit, st.sampled_from([1, 1, 100]))
    return st.lists(runs, max_size=5).map("".join)


@settings(max_examples=150)
@given(repetitive(MARKUP))
def test_any_markup_gives_a_result_in_proportion_or_a_clear_error(markup):
    assert len(read_body(markup, URL).html) <= 10 * len(markup)
    assert len(read_opml(f"<opml>{markup}".encode()).subscriptions) <= markup.count("xmlUrl")
    with suppress(FeedError):
        found = entries(f"<rss><item><link>/a</link>{markup}</item></rss>")
        assert sum(len(entry.content) for entry in found) <= 5 * len(markup)


@given(repetitive(QUERY))
def test_any_query_gives_a_bounded_result_or_a_clear_error(text):
    with suppress(InvalidInputError):
        assert len(parse_query(text).clauses) <= min(len(text), 256)
