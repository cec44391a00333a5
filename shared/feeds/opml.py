"""Subscription lists.

Most real ones are not well-formed: titles hold bare ampersands, quotes and HTML. An XML parser in
recovery mode drops feeds from those silently, so outlines are picked out by pattern.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from shared.core.errors import InvalidInputError
from shared.core.records import DEFAULT_CATEGORY, MAX_NAME_LENGTH, category_key
from shared.feeds.content import plain_title, shortened
from shared.feeds.decoding import decode
from shared.feeds.markup import unescape
from shared.net.links import feed_address, host_name
from shared.storage.content.feeds import Subscription

# Room for some 50,000 feeds.
MAX_BYTES = 16 * 1024 * 1024
# Of nested folders, only the innermost this many can be part of a category's name.
_MOST_LEVELS = 3

_Path = tuple[str, ...]

_OUTLINE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<end>/)?outline\b"
    # An atomic group: before 3.11.5, Python matches a possessive repeat of a group wrongly.
    r"(?P<rest>(?>(?:[^<]++|<(?!/?outline\b|/body>|!--))*))",
    re.DOTALL | re.IGNORECASE,
)
# A quote ends a value only if another attribute, or the tag's end, comes next.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:])(\w++)\s*+=\s*+(?:(["'])(.*?)(?:\2(?=\s*+(?:[\w:]++\s*+=|/?>))|\Z)|([^\s>]+))""",
    re.DOTALL,
)


class SubscriptionList(NamedTuple):
    subscriptions: list[Subscription]
    faults: list[str]  # one for each outline that was left out


def read_opml(content: bytes) -> SubscriptionList:
    """Parses an OPML file. Each feed's category is named after its innermost folder."""
    if len(content) > MAX_BYTES:
        raise InvalidInputError(f"A subscription list may have {MAX_BYTES // 2**20} MB.")
    text = decode(content)
    if not re.search(r"<(?:opml|outline)\b", text, re.IGNORECASE):
        raise InvalidInputError("This is not an OPML subscription list.")
    found = SubscriptionList([], [])
    outlines = list(_feed_outlines(text))
    categories = _categories({path for _, path in outlines})
    for attributes, path in outlines:
        try:
            url = feed_address(attributes["xmlurl"])
        except InvalidInputError as error:
            found.faults.append(str(error))
        else:
            found.subscriptions.append(Subscription(url, categories[path], _label(attributes)))
    return found


def write_opml(subscriptions: Iterable[Subscription]) -> bytes:
    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "Newsvane feeds"
    body = etree.SubElement(root, "body")
    folders = {}
    for feed in sorted(subscriptions, key=lambda feed: (category_key(feed.category), feed.url)):
        if feed.category not in folders:
            folders[feed.category] = etree.SubElement(body, "outline", text=feed.category)
        label = feed.title or host_name(feed.url)
        etree.SubElement(folders[feed.category], "outline", type="rss", text=label, xmlUrl=feed.url)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _categories(paths: set[_Path]) -> dict[_Path, str]:
    """Folders that share a name are told apart by the folders above them: Sport/News."""

    def ending(path: _Path, depth: int) -> str:
        return "/".join(path[-depth:]) or DEFAULT_CATEGORY

    names: dict[_Path, str] = {}
    for depth in range(1, _MOST_LEVELS + 1):
        distinct = {tuple(map(category_key, path)) for path in paths - names.keys()}
        uses = Counter(ending(path, depth) for path in distinct)
        for path in paths - names.keys():
            if uses[category_key(name := ending(path, depth))] == 1 or depth == _MOST_LEVELS:
                names[path] = shortened(name, MAX_NAME_LENGTH)
    return names


def _feed_outlines(text: str) -> Iterator[tuple[dict[str, str], _Path]]:
    folders: list[_Path] = [()]
    for outline in _OUTLINE.finditer(text):
        if outline["end"]:
            del folders[max(1, len(folders) - 1) :]
        elif rest := outline["rest"]:
            attributes = {
                name.lower(): unescape(quoted or bare)
                for name, _, quoted, bare in reversed(_ATTRIBUTE.findall(rest))
            }
            if attributes.get("type", "").lower() in ("rss", "atom") and "url" in attributes:
                attributes.setdefault("xmlurl", attributes["url"])
            is_feed = bool(attributes.get("xmlurl", "").strip())
            if is_feed:
                yield attributes, folders[-1]
            if not rest.rstrip().endswith("/>"):
                name = "" if is_feed else _label(attributes)
                folders.append((*folders[-1], name)[-_MOST_LEVELS:] if name else folders[-1])


def _label(attributes: dict[str, str]) -> str:
    written = attributes.get("text", "").strip() or attributes.get("title", "")
    return shortened(unicodedata.normalize("NFC", plain_title(written)), MAX_NAME_LENGTH)
