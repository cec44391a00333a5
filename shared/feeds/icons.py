"""Finds a site's icon: one that its home page names, or else /favicon.ico."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lxml import etree, html
from urllib3.util import parse_url

from shared.core.errors import FeedError
from shared.feeds.full_text import PageFetcher
from shared.net.fetching import fetch
from shared.net.links import article_link
from shared.storage.content.icons import Icon

MAX_ICON_BYTES = 64 * 1024
# In pixels: lists show 16, which is 32 on most screens.
_BEST_SIZE = 32
_MOST_TRIED = 2
_SECONDS = 5
_HEAD_BYTES = 256 * 1024
# Servers often misname the type, so the bytes tell it. SVG is left out, as it can hold scripts.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/x-icon": rb"\x00\x00\x01\x00",
    "image/gif": rb"GIF8[79]a",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
}


def find_icon(home: str, pages: PageFetcher, given: str) -> Icon | None:
    """Only the feed's own host (`given`) may be private."""
    named: list[str] = []
    with suppress(FeedError):
        page = pages.fetch(home, given=given)
        with page.file as file:
            named = _named_icons(page.url, file.read(_HEAD_BYTES))
    trusted = given and parse_url(given)._replace(auth=None).url  # the password is the feed's alone
    for address in dict.fromkeys([*named[:_MOST_TRIED], urljoin(home, "/favicon.ico")]):
        with suppress(FeedError):
            got = fetch(address, given=trusted, seconds=_SECONDS, max_bytes=MAX_ICON_BYTES).download
            assert got is not None
            with got.file as file:
                content = file.read()
            for media_type, signature in _SIGNATURES.items():
                if re.match(signature, content, re.DOTALL):
                    return Icon(media_type, content)
    return None


def _named_icons(url: str, page: bytes) -> list[str]:
    """The addresses of a page's icons, the best size first."""
    try:
        links = html.document_fromstring(page).iter("link")
    except (etree.LxmlError, ValueError):
        return []
    found = []
    for link in links:
        address = article_link(link.get("href", ""), url)
        is_icon = {"icon", "apple-touch-icon"} & set(link.get("rel", "").lower().split())
        if address and is_icon and "svg" not in link.get("type", "") + address[-4:]:
            width = re.match(r"[0-9]{1,4}", link.get("sizes", ""))
            size = int(width[0]) if width else _BEST_SIZE if "icon" in is_icon else 180
            found.append((size < _BEST_SIZE, abs(size - _BEST_SIZE), address))
    return [address for *_, address in sorted(found)]
