"""Forums' link posts, whose entries lead to the discussion and name the article in their text."""

import re

from msgspec.structs import replace

from shared.feeds.entries import FeedEntry
from shared.feeds.markup import unescape
from shared.net.links import article_link, host_name, page_key

_ANCHOR = r"<a [^<>]*+>[^<>]*+</a>"
_LABELLED = r"""(?:<span>)?<a href=["']([^"'<>]++)["'][^<>]*+>\[[^<>\]]++\]</a>(?:</span>)?"""
# Reddit ends a post with two links in square brackets: to its target, then to its comments.
_FOOTER = re.compile(rf"{_LABELLED}[^<>]{{0,20}}{_LABELLED}")
# Before them, or at the start of Lemmy's posts: who submitted it and, perhaps, to which community.
_BYLINE = rf"[^<>]{{1,60}}+<a [^<>]*+>([^<>]*+)</a>(?:[^<>]{{1,20}}{_ANCHOR})?\s*+<br ?/?>\s*+"
_CLOSING_BYLINE = re.compile(rf"(?:^|(?<=>)){_BYLINE}\Z")
# Lemmy's next line is the points, which have been taken out. Then comes the target's address.
_HEADER = re.compile(rf'{_BYLINE}(?:<br ?/?>)?(?:<a href="([^"<>]++)">\2</a>)?')
_ENDING_LENGTH = 2 * 2048


def with_target(entry: FeedEntry) -> FeedEntry:
    """Sets a link post's `target`. Its link and content stay, as they identify the entry."""
    if "]</a>" not in entry.content and not _is_lemmy(entry):
        return entry
    _, written, _ = _parts(entry)
    target = article_link(unescape(written), entry.base)
    is_elsewhere = target and host_name(target) != host_name(entry.link or "")
    return replace(entry, target=target) if is_elsewhere else entry


def without_byline(entry: FeedEntry) -> FeedEntry:
    """The entry less the forum's own words, with the submitter as its author."""
    if "]</a>" not in entry.content and not _is_lemmy(entry):
        return entry
    content, _, submitter = _parts(entry)
    return replace(entry, content=content, author=entry.author or submitter)


def _is_lemmy(entry: FeedEntry) -> bool:
    return entry.popularity is not None and entry.content.startswith("submitted by <a")


def _parts(entry: FeedEntry) -> tuple[str, str, str]:
    """The post's own words, its target as written, and its submitter."""
    content = entry.content
    if _is_lemmy(entry) and (header := _HEADER.match(content)):
        return content[header.end() :], header[2] or "", header[1]
    ending = max(len(content) - _ENDING_LENGTH, 0)
    footer = _FOOTER.search(content, ending)
    discussion = footer and article_link(unescape(footer[2]), entry.base)
    if not (footer and discussion and page_key(discussion) == page_key(entry.link or "")):
        return content, "", ""
    byline = _CLOSING_BYLINE.search(content, ending, footer.start())
    words = content[: (byline or footer).start()] + content[footer.end() :]
    return words, footer[1], byline[1] if byline else ""
