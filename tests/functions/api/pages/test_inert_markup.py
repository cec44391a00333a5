"""Markup and javascript: links in every field of a feed or a reader stay text on every page."""

import re
from urllib.parse import urlencode, urlsplit

import lxml.html
from hypothesis import given
from hypothesis import strategies as st

from functions.api.pages.article_html import fit_to_page
from shared.core.times import DAY
from shared.feeds.content import read_body
from tests.support.feed_server import FeedServer, rss
from tests.support.samples import article, publish

MARKUP = """'"></textarea></title><blink onclick=x>zap</blink>{{7*7}}"""
ESCAPED = MARKUP.replace("<", "&lt;")
# The site's own script link, which holds nothing but its address.
BOOKMARKLET = re.compile(
    r'javascript:void\(location="http://127\.0\.0\.1:\d+/submit\?"'
    + re.escape("+new URLSearchParams({url:location.href,title:document.title}))")
)
BODY = (
    f'<p onclick="x">zap {ESCAPED}</p><script>x</script><a href="javascript:x">link</a>'
    '<img src="http://img.example/a" alt="<img src=x onerror=x>" onerror="x">'
    '<form action="javascript:x"><button>go</button></form><p style="color:red">red</p>'
)


def assert_inert(tree, where):
    assert not tree.xpath("//blink | //iframe | //style | //script[not(@src)]"), where
    assert not tree.xpath("//@*[starts-with(name(), 'on')] | //@style"), where
    for address in tree.xpath(
        "//@href | //@src | //@srcset | //@poster | //@action | //@formaction"
    ):
        scheme = urlsplit(address.strip()).scheme
        assert scheme in ("", "http", "https", "mailto") or BOOKMARKLET.fullmatch(address), where


def test_markup_stays_text_on_every_page(join, store, clock, tick):
    admin = join(MARKUP, admin=True)
    hostile = rss(
        {"title": ESCAPED, "link": "javascript:x", "description": BODY, "guid": "1"},
        {"title": f"{ESCAPED} too", "link": f"https://a.example/{MARKUP}", "description": BODY},
        title=ESCAPED,
    )
    # Imported history puts it into what is learned, and into a story's other sources.
    voted = {"category": MARKUP, "source": MARKUP, "summary": MARKUP, "text": MARKUP}
    history = publish(
        store,
        (
            article(f"{MARKUP} {n}" if n % 2 else f"Dull {n}", clock() - DAY, votes=n % 2, **voted)
            for n in range(12)
        ),
    )
    with FeedServer() as server:
        url = server.serve("/feed", hostile)
        pages = [admin.open("/admin/feeds").press("Add the feed", url=url, category=MARKUP)]
        tick()
    opml = f'<opml><body><outline xmlUrl="javascript:{ESCAPED[2:]}"/></body></opml>'
    search = f"/search?{urlencode({'q': f'zap {MARKUP}'})}"
    pages += [
        admin.open("/admin/feeds").press("Import", opml=(MARKUP, opml)),
        admin.open("/admin/feeds").press("Add the feed", url=f"javascript:{MARKUP}"),
        admin.open("/admin/readers").press("Make an invitation", note=MARKUP),
        admin.open("/account").press("Make an API token", label=MARKUP),
        admin.open("/interests").press("Save interests", examples=MARKUP),
        admin.open("/draft").press("Predict", title=MARKUP, text=MARKUP),
        admin.open(f"/submit?{urlencode({'url': MARKUP, 'title': MARKUP})}"),
        admin.open("/submit").press("Submit", url=f"javascript:{MARKUP}", title=MARKUP),
        admin.open("/searches").press("Follow", q=MARKUP),
        admin.open(f"/articles/{history[3].id}").press("Save"),
        admin.open(f"/articles/{history[1].id}").press("Hide it from everyone"),
        admin.open(search),
        admin.open(search).follow("Follow in a feed reader").press("Make a private address"),
        admin.open(f"/articles/{history[3].id}/why"),
        admin.open(f"/?{urlencode({'done': MARKUP, 'category': f'no {MARKUP}'})}"),
    ]

    # Then everything that can be reached by links.
    visited, waiting = set(), ["/"]
    while waiting:
        if (path := waiting.pop()) not in visited:
            visited.add(path)
            pages.append(page := admin.open(path))
            assert page.status == 200, path
            links = (link.partition("#")[0] for link in page.all("//a/@href"))
            waiting += [link for link in links if link[:1] == "/" and link[:5] != "/api/"]
    pages.append(admin.open("/interests").press("Save mutes", words=MARKUP, sources=MARKUP))
    pages.append(admin.open("/").press("Sign out").press("Sign in", name=MARKUP, password="no"))

    for page in pages:
        assert page.status < 500, page.path
        assert_inert(page.tree, page.path)
    shown_on = {page.path.split("?")[0].split("/")[1] for page in pages if "&lt;blink" in page.html}
    assert shown_on >= {"", "articles", "search", "saved", "for-you", "admin", "sign-in"}


_PIECES = ["<img ", "<h1>", "</h1>", "<pre>", "<table>", "<a ", "alt=", "href=", "src=", '"', "'"]
_PIECES += [">", "<", " onerror=x ", "http://a.example/", "&quot;", "text", "\n"]
_PIECES += ["<video ", "<source ", "<iframe src=//a.example/", "<embedded ", "javascript:x", "<p "]
_PIECES += [" srcset=", " data-src=", " poster=", " id=x ", '<a href="#x">', " 2x,", " dir="]


@given(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join))
def test_fitting_sanitised_html_changes_no_text_and_wakes_nothing(written):
    body = read_body(written, "https://a.example/")
    before, after = (
        lxml.html.fromstring(f"<div>{x}</div>") for x in (body.html, fit_to_page(body.html))
    )
    assert_inert(after, written)
    assert after.text_content() == before.text_content()
    assert not after.xpath("//h1 | //img[not(@alt)] | //img[starts-with(@src, 'http:')]")
