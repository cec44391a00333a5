"""Finds the article in a web page.

trafilatura decides which words belong to it. Its own markup loses pictures, code and footnotes, so
the page's markup is cut down to those words instead.
"""

import re
import warnings
from collections import Counter
from copy import deepcopy
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from shared.core.records import MAX_TEXT_LENGTH, Body
from shared.feeds.content import as_html, read_body
from shared.feeds.decoding import charset_of, decode
from shared.net.fetching import Download
from shared.net.links import article_link

# Nearly all news pages have under 10,000 tags.
_MAX_PAGE_TAGS = 50_000
# Share of the article's text that the markup that is kept must hold.
_MIN_COVERAGE = 0.9
# In characters. Shorter passages, such as "Share", are found in the article's text by chance.
_MIN_PASSAGE = 25
_MAX_NOTE_LENGTH = 3000
_MAX_CAPTION_LENGTH = 500

_NEVER_TEXT = "script", "style", "template", "svg", "button", "select", "textarea", "nav"
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "big", "br", "cite", "code", "del", "dfn", "em", "font", "i"}
    | {"img", "ins", "kbd", "mark", "noscript", "picture", "q", "rp", "rt", "ruby", "s", "samp"}
    | {"small", "source", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_MEDIA = "img", "iframe", "video", "audio"
_NOTE_MARK = re.compile(r"\W*(?:\d{1,3}|[a-z*†‡])\W*")
_NOT_LETTERS = re.compile(r"\W+")
_PAYWALL = re.compile(rb"""isAccessibleForFree["']?\s*:\s*["']?false""", re.IGNORECASE)


class Page(NamedTuple):
    body: Body = Body()
    headings: tuple[str, ...] = ()  # what the page calls itself
    description: str = ""
    author: str = ""
    image: str | None = None
    is_paywalled: bool = False  # by its own account, in schema.org's terms
    summary: str = ""  # one of the texts that `description` joins


def read_page(download: Download) -> Page:
    """The page's body is empty if no article is found."""
    # Imported late: it takes 0.2 s and most polls need no page. It warns that PySocks is absent.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract, load_html

    with download.file as file:
        content = file.read()
    if content.count(b"<") > _MAX_PAGE_TAGS:
        return Page()
    # Without a charset in the header, trafilatura looks for one in the page.
    kind = download.content_type
    tree = load_html(decode(content, kind) if charset_of(kind) else content)
    if tree is None:
        return Page()
    meta = {
        (tag.get("property") or tag.get("name", "")).lower(): tag.get("content", "")
        for tag in reversed(list(tree.iter("meta")))
    }
    headings = meta.get("og:title", ""), *map(_text, tree.iter("title", "h1"))
    text = extract(deepcopy(tree), fast=True, include_comments=False) or ""
    markup = _cut_down(tree, _letters(text), _letters("".join(headings[:2]))) or as_html(
        text, has_line_breaks=True
    )
    return Page(
        body=read_body(markup, download.url, has_captions_in_text=False),
        headings=headings,
        description=f"{meta.get('description', '')} {meta.get('og:description', '')}",
        author=meta.get("author", ""),
        image=article_link(meta.get("og:image") or meta.get("twitter:image", ""), download.url),
        is_paywalled=_PAYWALL.search(content) is not None,
        summary=meta.get("og:description") or meta.get("description", ""),
    )


def _cut_down(tree: Element, article: str, title: str) -> str | None:
    """The markup that holds the article's letters, less the title's. None if the blocks differ."""
    if len(article) > MAX_TEXT_LENGTH:  # every block is looked for in it
        return None
    etree.strip_elements(tree, *_NEVER_TEXT, with_tail=False)
    passages = {block: _letters(_own_text(block)) for block in tree.iter() if _is_block(block)}
    kept = {block: text for block, text in passages.items() if text and text in article}
    container = _container(kept)
    if container is None:
        return None
    kept = _without_repeats({b: kept[b] for b in container.iter() if b in kept}, article)
    if _length(kept) < _MIN_COVERAGE * len(article):
        return None
    kept = {b: text for b, text in kept.items() if b.tag not in ("h1", "h2") or text not in title}
    notes = _footnotes(tree, list(kept))
    container.extend([note for note in notes if container not in note.iterancestors()])
    whole = {*notes, *container.iter("pre")}
    needed = {above for block in (*kept, *whole) for above in (block, *block.iterancestors())}
    _prune(container, needed, whole)
    for block in container.iter():
        if passages.get(block) and block in needed and block not in kept and block not in whole:
            _drop_own_text(block)
    return etree.tostring(container, encoding="unicode", method="html", with_tail=False)


def _container(kept: dict[Element, str]) -> Element | None:
    """The innermost element that holds the article's passages, each counted once."""
    holds: Counter[Element] = Counter()
    passages = {text: block for block, text in kept.items() if len(text) >= _MIN_PASSAGE}
    for text, block in passages.items():
        for above in block.iterancestors():
            holds[above] += len(text)
    # Each block's ancestors were counted from the inside out, so the first is the innermost.
    total = sum(map(len, passages))
    return next((element for element, held in holds.items() if held == total), None)


def _without_repeats(kept: dict[Element, str], article: str) -> dict[Element, str]:
    """Pages repeat passages in pull quotes, and in copies for small screens or search engines."""

    def each_part_once(blocks: list[Element]) -> dict[Element, str]:
        left, taken = article, {}
        for block in blocks:
            if kept[block] in left:
                left, taken[block] = left.replace(kept[block], " ", 1), kept[block]
        return taken

    # Taken in order, a pull quote may shut out its paragraph. Taken by length, a copy may.
    in_order = sorted(kept, key=lambda block: len(kept[block]) < _MIN_PASSAGE)
    longest_first = sorted(kept, key=lambda block: -len(kept[block]))
    return max(each_part_once(in_order), each_part_once(longest_first), key=_length)


def _length(passages: dict[Element, str]) -> int:
    return sum(map(len, passages.values()))


def _footnotes(tree: Element, blocks: list[Element]) -> list[Element]:
    marks = (link for block in blocks for link in block.iter("a") if "#" in link.get("href", ""))
    ids = {a.get("href", "").partition("#")[2] for a in marks if _NOTE_MARK.fullmatch(_text(a))}
    targets = (element for element in tree.iterfind(".//*[@id]") if element.get("id") in ids)
    notes = (next(filter(_is_block, (target, *target.iterancestors()))) for target in targets)
    return [note for note in dict.fromkeys(notes) if len(_text(note)) <= _MAX_NOTE_LENGTH]


def _prune(parent: Element, needed: set[Element], whole: set[Element]) -> None:
    for child in list(parent):
        if child in needed:
            if child not in whole:
                _prune(child, needed, whole)
        elif _is_block(child) and not _is_illustration(child):
            tail = child.tail or ""
            child.clear()
            child.tag, child.tail = "br" if tail.strip() else "span", tail


def _is_illustration(block: Element) -> bool:
    """A picture or a player with at most a caption, unlike a card that leads to another page."""
    media = next(block.iter(*_MEDIA), None)
    if media is None:
        return block.tag in ("hr", "td", "th") and not _text(block).strip()
    caption = _text(block).strip()
    links = (link.get("href", "") for link in media.iterancestors("a"))
    if any(not re.search(r"\.(?:jpe?g|png|webp|gif)\b", link, re.IGNORECASE) for link in links):
        return False
    captions = "".join(map(_text, block.iter("figcaption")))
    return len(caption) <= _MAX_CAPTION_LENGTH and _letters(caption) == _letters(captions)


def _drop_own_text(block: Element) -> None:
    block.text = None
    for child in block:
        child.tail = None
        if not _is_block(child):
            _drop_own_text(child)


def _is_block(element: Element) -> bool:
    return element.tag not in _INLINE


def _own_text(block: Element) -> str:
    """Its text, less that of the blocks inside it."""
    inner = ((_own_text(c) if c.tag in _INLINE else "") + (c.tail or "") for c in block)
    return (block.text or "") + "".join(inner)


def _text(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", method="text", with_tail=False)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
