"""What is taken from a page, and whether it is the article. The texts are model-written."""

from io import BytesIO

import pytest

from shared.feeds.content import read_body
from shared.feeds.extraction import read_page
from shared.feeds.page_proof import agrees
from shared.net.fetching import Download

# A title, a teaser, the rest of the article, and a wall.
STORIES = {
    "en": (
        "Footbridge repairs are finished",
        "The footbridge by the mill opens again on Monday, after masons reset both of its arches.",
        "The repairs took all summer, and the engineer expects the footbridge to last a century.",
        "Get unlimited access on all your devices for two pounds a week. Cancel when you like.",
    ),
    "de": (
        "Freibad bekommt eine neue Heizung",
        "Ab der nächsten Woche ist das Wasser im Freibad wärmer, verspricht der Bürgermeister.",
        "Die alte Heizung war vierzig Jahre alt. Das Freibad bleibt während des Umbaus geöffnet.",
        "Wir und unsere Partner verwenden Cookies, um Werbung anzuzeigen. Bitte stimmen Sie zu.",
    ),
    "ja": (
        "図書館が週末も開館",
        "町の図書館は来月から土曜日と日曜日にも開館すると発表した。",
        "週末の図書館では、子ども向けの読み聞かせや映画の上映会も予定されている。",
        "お使いのブラウザを確認しています。しばらくお待ちください。自動的に移動します。",
    ),
}
PARAGRAPHS = [f"On night {n} the volunteers counted the owls of the valley." for n in range(12)]
ARTICLE = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)


def page(title, content):
    markup = (
        f'<html><head><title>{title}</title></head><body><nav><a href="/">Home</a></nav>'
        f"<article><h1>{title}</h1>{content}</article></body></html>"
    )
    kind = "text/html; charset=utf-8"
    return read_page(Download("https://example.org/a", kind, b"", BytesIO(markup.encode())))


@pytest.mark.parametrize("language", STORIES)
def test_an_article_agrees_with_its_entry_and_a_wall_does_not(language):
    title, teaser, rest, wall = STORIES[language]
    assert agrees(page(title, f"<p>{teaser}</p><p>{rest}</p>"), title, teaser)
    for content in f"<p>{wall}</p>", f"<p>{teaser}</p><p>{wall}</p>", ARTICLE:
        assert not agrees(page(title, content), title, teaser)
    assert not agrees(page(title, f"<p>{wall}</p>"), title, "")


@pytest.mark.parametrize("language", STORIES)
def test_a_long_wall_after_the_opening_does_not_agree(language):
    title, teaser, _, wall = STORIES[language]
    notice = "".join(f"<p>{number}. {wall}</p>" for number in range(40))
    assert not agrees(page(title, f"<p>{teaser}</p>{notice}"), title, teaser)


def test_a_wall_that_quotes_the_title_in_capitals_does_not_agree():
    title, teaser, _, wall = STORIES["en"]
    assert not agrees(page(title, f"<p>{teaser}</p><p>{wall} {title.upper()}</p>"), title, teaser)


def test_a_title_of_one_word_is_sought_and_a_picture_needs_no_text():
    footer = f"<p>{STORIES['en'][-1]}</p>"
    assert agrees(page("Gravity", footer), "Gravity", "")
    assert not agrees(page("Subscribe", footer), "Gravity", "")
    assert not agrees(page("Gravity", footer), "Gravity", "", has_media=True)


@pytest.mark.parametrize(
    "markup",
    [
        '<noscript><img src="/owl.jpg"></noscript>',
        '<img src="/blank.png" data-unheard-of="1"> <noscript><img src="/owl.jpg"></noscript>',
        '<img data-src="/owl.jpg"><noscript><img src="/owl.jpg"></noscript>',
        '<noscript><img src="/owl.jpg"></noscript><img data-original-src="/owl.jpg">',
        '<img src="/owl.jpg"><noscript><img src="/count?page=1"></noscript>',
    ],
)
def test_a_picture_for_browsers_without_scripts_is_shown_once(markup):
    body = read_body(markup, "https://example.org/")
    assert body.html == '<img src="https://example.org/owl.jpg">'


def test_a_page_keeps_its_pictures_and_footnotes_but_not_its_title():
    body = page(
        "Owls",
        f'{ARTICLE}<figure><img src="data:," data-src="/owl.jpg" srcset="/o-2.jpg 2x">'
        "<figcaption>A barn owl</figcaption></figure>"
        '<p>They found ninety nests in all, most in barns.<a href="#n1">1</a></p>'
        '<footer><ol><li id="n1">Two were empty.</li></ol></footer>',
    ).body
    assert 'src="https://example.org/owl.jpg"' in body.html
    assert 'srcset="https://example.org/o-2.jpg 2x"' in body.html
    assert 'href="#in-article-n1"' in body.html
    assert '<li id="in-article-n1">Two were empty.</li>' in body.html
    assert body.text.startswith(PARAGRAPHS[0])


def test_a_hidden_copy_of_the_article_is_left_out():
    copy = f'<p style="display:none">{" ".join(PARAGRAPHS)}</p>'
    assert page("Owls", ARTICLE + copy).body.text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize("tag", ["img", "source", 'source src="/a.mp4"'])
def test_a_source_set_keeps_only_web_addresses(tag):
    markup = f'<video><{tag} srcset="javascript:x 1x"></video>'
    assert "javascript" not in read_body(markup, "https://example.org/").html
