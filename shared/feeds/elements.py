"""Pictures, embeds and footnotes, rewritten to work away from the publisher's page and scripts.

Except for `mark_embeds` and `unwrap_fallbacks`, these take sanitised HTML, where every "<" opens a
tag and every value is in double quotes.
"""

import html
import re
from collections.abc import Mapping

from shared.net.links import article_link

ATTRIBUTES = r'(?: [a-z-]+="[^"]*")*+'
# Where lazy loaders keep a picture's real address and sizes.
LAZY_SOURCES = (
    *("data-lazy-src", "data-src", "data-original", "data-lazy", "data-url", "data-lazyload"),
    *("data-original-src", "data-orig-src", "data-actualsrc", "data-cfsrc", "data-echo"),
)
SOURCE_SETS = "data-lazy-srcset", "data-srcset", "srcset"
# Stands in for a frame while the markup is sanitised, so that no real frame is ever let through.
EMBED = "embedded"
# Keeps an article's ids apart from those of the page around it.
_ID_PREFIX = "in-article-"
# Some publishers offer twenty sizes. The widest few are enough.
_MAX_SIZES = 6

_ATTRIBUTE = re.compile(r' ([a-z-]+)="([^"]*)"')
_PICTURE = re.compile(rf"<(?:source({ATTRIBUTES})>\s*+<)?img({ATTRIBUTES})>")
# The sanitiser does not check a srcset's addresses, so no <source> may keep one.
_PICTURE_SOURCE = re.compile(rf'<source(?=[^>]* srcset="){ATTRIBUTES}>')
# An address ends at white space, so it may hold commas (HTML, "Parsing a srcset attribute").
_SIZE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s++(\d{1,5}(?:\.\d{1,3})?)([wx])|\s*+(?=,|$)|)")
# A picture for browsers without scripts, between any pictures that stand right beside it.
_FALLBACK = re.compile(
    r"(<img\s[^<>]*+>\s*+)?<noscript>\s*+(<img\s[^<>]*+>)\s*+</noscript>(?=(\s*+<img\s[^<>]*+>)?)"
)
_IS_LAZY = re.compile(rf"\s(?:{'|'.join([*LAZY_SOURCES, *SOURCE_SETS[:-1]])})=")
_FRAME = re.compile(r"<(?:iframe|embed)\s([^<>]*+)>", re.IGNORECASE)
_FRAME_SOURCE = re.compile(r"""src=["']?((?:https?:)?/[^\s"']++)""", re.IGNORECASE)
_INVISIBLE = re.compile(r"""(?:width|height)=["']?[01]\b(?!%)|display:\s*none""", re.IGNORECASE)
_EMBED = re.compile(rf'<{EMBED}(?=[^>]* src="([^"]*)"){ATTRIBUTES}>|</?{EMBED}{ATTRIBUTES}>')
_LINK_OR_TARGET = re.compile(rf'<([a-z\d]+)(?=[^>]* (?:id|name|href)=")({ATTRIBUTES})>')


def attributes_of(written: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(written)}


def start_tag(name: str, attributes: Mapping[str, str]) -> str:
    written = "".join(f' {key}="{_escaped(value)}"' for key, value in attributes.items())
    return f"<{name}{written}>"


def mark_embeds(markup: str) -> str:
    def marked(frame: re.Match[str]) -> str:
        source = _FRAME_SOURCE.search(frame[1])
        if not source or _INVISIBLE.search(frame[1]):
            return frame[0]
        return f'<{EMBED} src="{source[1]}"></{EMBED}>{frame[0]}'

    return _FRAME.sub(marked, markup)


def unwrap_fallbacks(markup: str) -> str:
    """Puts a <noscript>'s picture in its placeholder's place, unless that has the address too."""

    def unwrapped(found: re.Match[str]) -> str:
        before, fallback, after = found.groups("")
        # Counters hide in <noscript> too, but are not photographs.
        is_wanted = re.search(r"\.(?:jpe?g|png|webp|avif)\b", fallback, re.IGNORECASE)
        return fallback if is_wanted and not _IS_LAZY.search(before + after) else found[0]

    return _FALLBACK.sub(unwrapped, markup) if "<noscript>" in markup else markup


def with_embeds_as_links(safe: str) -> str:
    def link(embed: re.Match[str]) -> str:
        address = embed[1]
        written = f'<a href="{address}" rel="noopener noreferrer" class="embed">{address}</a>'
        return written if address else ""

    return _EMBED.sub(link, safe) if f"<{EMBED}" in safe else safe


def with_real_pictures(safe: str, base: str) -> str:
    """Gives each picture its real, absolute addresses, and drops tracking pixels."""
    safe = _PICTURE.sub(lambda found: _picture(found[2], found[1] or "", base), safe)
    return _PICTURE_SOURCE.sub("", safe) if "<source" in safe else safe


def with_footnotes(safe: str, base: str) -> str:
    """Keeps links within the article on the page, and drops the ids that nothing links to."""
    tags = [attributes_of(tag[2]) for tag in _LINK_OR_TARGET.finditer(safe)]
    own_page = base.partition("#")[0] + "#"
    ids = {own_page + name: name for tag in tags if (name := tag.get("id") or tag.get("name"))}
    linked = {ids[tag["href"]] for tag in tags if tag.get("href") in ids}

    def rewritten(tag: re.Match[str]) -> str:
        values = attributes_of(tag[2])
        names = values.pop("id", ""), values.pop("name", "")
        if (name := names[0] or names[1]) in linked:
            values["id"] = _ID_PREFIX + name
        if values.get("href") in ids:
            values["href"] = f"#{_ID_PREFIX}{ids[values['href']]}"
        return start_tag(tag[1], values)

    return _LINK_OR_TARGET.sub(rewritten, safe)


def _picture(written: str, alternative: str, base: str) -> str:
    if "srcset=" not in written and " data-" not in written and ' src="' in written:
        is_pixel = re.search(' (?:width|height)="[01]"', written)
        return "" if is_pixel else f"<img{written}>"
    values = attributes_of(written)
    lazy = [article_link(values.pop(name), base) for name in LAZY_SOURCES if name in values]
    sets = [values.pop(name) for name in SOURCE_SETS if name in values]
    source = next(filter(None, lazy), values.get("src"))
    if not source:
        sets.append(attributes_of(alternative).get("srcset", ""))
    sizes = next(filter(None, (_sizes(written_set, base) for written_set in sets)), [])
    if not (source or sizes):
        return ""
    if {values.get("width"), values.get("height")} & {"0", "1"}:  # the placeholder's size
        values = {name: value for name, value in values.items() if name not in ("width", "height")}
    values["src"] = source or sizes[-1][0]
    if sizes:
        values["srcset"] = ", ".join(map(" ".join, sizes))
    return start_tag("img", values)


def _sizes(source_set: str, base: str) -> list[tuple[str, str]]:
    """The addresses of a srcset, each with its width or density, the largest last."""
    sizes = sorted(_SIZE.findall(source_set), key=lambda size: float(size[1] or 1))[-_MAX_SIZES:]
    return [
        (url, amount + unit or "1x")
        for written, amount, unit in sizes
        if (url := article_link(written.rstrip(","), base))
    ]


def _escaped(value: str) -> str:
    return html.escape(value, quote=False).replace('"', "&quot;")
