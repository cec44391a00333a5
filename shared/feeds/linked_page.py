"""Reads the page that a submitted link leads to."""

from typing import NamedTuple

from shared.core.records import MAX_NAME_LENGTH, MAX_SUMMARY_LENGTH, Body
from shared.feeds.content import plain_title, shortened
from shared.feeds.extraction import read_page
from shared.feeds.full_text import MAX_PAGE_BYTES, PAGE_SECONDS
from shared.net.fetching import fetch
from shared.net.links import article_link, page_key


class LinkedPage(NamedTuple):
    url: str  # after permanent redirects, as a temporary one may lead to a page for signing in
    title: str = ""
    summary: str = ""
    author: str | None = None
    image: str | None = None
    body: Body = Body()


def read_link(link: str) -> LinkedPage:
    """Fetches from public addresses only. Raises FeedError.

    One request that a person asked for is not crawling, so robots.txt is not consulted.
    """
    response = fetch(
        link, given="", seconds=PAGE_SECONDS, max_bytes=MAX_PAGE_BYTES, only_pages=True
    )
    assert response.download is not None
    page = read_page(response.download)
    lasting = article_link(response.lasting_url, link) or link
    has_moved = page_key(lasting) != page_key(link.partition("#")[0])
    return LinkedPage(
        url=lasting if has_moved else link,
        title=next(filter(None, map(_plain, page.headings)), ""),
        summary=shortened(_plain(page.summary) or page.body.text, MAX_SUMMARY_LENGTH),
        author=shortened(_plain(page.author), MAX_NAME_LENGTH) or None,
        image=page.image,
        body=page.body,
    )


def _plain(text: str) -> str:
    return plain_title(text, is_text=True)
