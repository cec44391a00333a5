"""From what publishers call XML to a tree."""

import html
import re
from html.entities import html5

from lxml import etree

from shared.net.errors import FeedError

# Each takes time and memory. A long feed of careless prose needs some ten thousand.
_MAX_MENDS = 500_000

# Each pattern may end at the end of the text, which keeps its time linear where nothing is closed.
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<((?:\w+:)?(?:rss|feed|RDF))[\s>]", re.DOTALL | re.I)
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_PROSE = re.compile(
    rf"{_CDATA}|(<(title|description|content:encoded|summary|content)(?:\s[^<>]*)?(?<!/)>)"
    r"(.*?)(</\2>|(?=</item>|</entry>)|\Z)",
    re.DOTALL,
)
_STRAY = re.compile(rf"{_CDATA}|&(?!(?:amp|lt|gt|quot);)(?:#?\w+;)?|<(?![\w/!?])", re.DOTALL)
_TAG_WITH_BARE_VALUE = re.compile(rf"{_CDATA}|(<[\w:]++ [\w:]++=)([\w.-]++)(?=[ />])", re.DOTALL)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w+));")
# Programs that think in UTF-16 write an emoji as two entities.
_SURROGATE_PAIR = re.compile(
    r"&#(x[dD][89abAB][\da-fA-F]{2}|5[56]\d{3});&#(x[dD][c-fC-F][\da-fA-F]{2}|5[67]\d{3});"
)
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def unescape(text: str) -> str:
    """Unlike html.unescape, leaves `&copy=1` alone: only whole entities count."""
    return _ENTITY.sub(_character, _with_pairs_joined(text)) if "&" in text else text


def feed_tree(text: str) -> etree._Element:
    root = next((found for found in _ROOT.finditer(text) if found[1]), None)
    if root is None:
        is_page = re.search(r"<html|<!doctype html", text[:2000], re.IGNORECASE)
        raise FeedError("It is a web page, not a feed." if is_page else "It is not a feed.")
    # Any DOCTYPE goes with the rest of the prologue, so no entity is ever declared or expanded.
    text = text[root.start() :]
    try:
        return _parse(text, recover=False)
    except etree.XMLSyntaxError:
        tree = _parse(_mended(text, root[1]), recover=True)
    if tree is None:
        raise FeedError("Its XML is damaged beyond repair.")
    return tree


def _parse(text: str, *, recover: bool) -> etree._Element:
    parser = etree.XMLParser(
        recover=recover, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(text.encode(), parser)


def _mended(text: str, root: str) -> str:
    if f"</{root}>" not in text:
        text = _whole_part(text)
    text = _PROSE.sub(_quoted, _with_pairs_joined(_ILLEGAL.sub(" ", text)))
    text = _TAG_WITH_BARE_VALUE.sub(lambda tag: f'{tag[1]}"{tag[2]}"' if tag[1] else tag[0], text)
    text, mends = _STRAY.subn(_escaped, text, _MAX_MENDS)
    if mends == _MAX_MENDS:
        raise FeedError("Its XML is damaged beyond repair.")
    return text


def _whole_part(cut_short: str) -> str:
    """Half a title or link would make a wrong article, so the last entry needs both in full."""
    end = max(cut_short.rfind("</item>"), cut_short.rfind("</entry>"))
    if end < 0:
        raise FeedError("It ends before its first entry does.")
    last = cut_short[end:]
    is_usable = "</title>" in last and "</link>" in last
    return cut_short[: (cut_short.rindex(">") if is_usable else cut_short.index(">", end)) + 1]


def _quoted(element: re.Match[str]) -> str:
    """HTML pasted in unescaped need not balance, and would swallow the fields after it."""
    opening, name, inside, closing = element.groups("")
    if name == "title" and not closing and "<link" in inside:
        return opening + inside.replace("<", "</title><", 1)  # it was never closed
    if not closing or "<" not in inside or "]]>" in inside:
        return element[0]
    return f"{opening}<![CDATA[{inside}]]></{name}>"


def _escaped(stray: re.Match[str]) -> str:
    if stray[0].startswith("<!["):
        return stray[0]
    return html.escape(_ILLEGAL.sub(" ", unescape(stray[0])))


def _with_pairs_joined(text: str) -> str:
    def joined(pair: re.Match[str]) -> str:
        halves = (int(half[1:], 16) if half[0] == "x" else int(half) for half in pair.groups())
        return (
            "".join(map(chr, halves)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )

    return _SURROGATE_PAIR.sub(joined, text)


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])
