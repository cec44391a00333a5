"""From a publisher's HTML to plain titles, plain text and HTML that is safe to show."""

import html
import re
from collections import Counter
from contextvars import ContextVar

import nh3

from shared.core.records import MAX_TEXT_LENGTH, MAX_TITLE_LENGTH, Body
from shared.feeds.elements import (
    ATTRIBUTES,
    EMBED,
    LAZY_SOURCES,
    SOURCE_SETS,
    mark_embeds,
    unwrap_fallbacks,
    with_embeds_as_links,
    with_footnotes,
    with_real_pictures,
)
from shared.feeds.markup import unescape
from shared.net.links import article_link

# The longest articles have 5,000 tags.
_MAX_TAGS = 12_000
_MAX_HTML_LENGTH = 3 * MAX_TEXT_LENGTH
# HTML parsers take time quadratic in the depth of nesting, and in the attributes of one tag.
_MAX_DEPTH, _MAX_WORDS_IN_TAG = 500, 2000
# Below both of these, neither can matter.
_FEW_TAGS, _SHORT_HTML_LENGTH = 1000, 50_000
_WRITTEN_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+>")
_NEED_NO_END = {"br", "dd", "dt", "hr", "img", "li", "p", "path", "source", "td", "th", "tr", "wbr"}

_BLOCKS = (
    "p|div|h1|h2|h3|h4|h5|h6|ul|ol|li|dl|dt|dd|blockquote|pre|hr|table|caption|tr|figure"
    "|figcaption|details|summary|section|article|header|footer|aside|center"
)
_INLINE = "a|abbr|b|cite|code|del|em|i|ins|kbd|mark|q|rp|rt|ruby|s|small|strong|sub|sup|u"
_OTHER = f"br|bdi|bdo|img|audio|video|source|thead|tbody|tfoot|td|th|{EMBED}"

# An HTML parser copies each unclosed formatting element into every block that follows, so 2,000 of
# each make four million elements. It does not copy unknown ones, so these pass through it renamed.
# So do <html> and <body>, whose attributes it would gather on one element.
_TO_RENAME = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u|html|body"
_RENAMED = "newsvane-"
_RENAMINGS = {
    opening: re.compile(rf"{opening}(?=(?:{_TO_RENAME})[\s/>])", re.IGNORECASE | re.ASCII)
    for opening in ("<", "</")
}
# The "<" before it is escaped in an attribute or a <textarea>. Looking back makes a search quick.
_OPENINGS = "|".join(f"(?<={opening}{_RENAMED})" for opening in ("<", "</", "&lt;", "&lt;/"))
_RENAMED_PREFIX = re.compile(f"{_RENAMED}(?:{_OPENINGS})")

_base: ContextVar[str] = ContextVar("base")


def _cleaner(*, keeps_ids: bool) -> nh3.Cleaner:
    player = {"controls": "", "preload": "none"}
    return nh3.Cleaner(
        tags={
            _RENAMED + tag if tag in _TO_RENAME.split("|") else tag
            for tag in f"{_BLOCKS}|{_INLINE}|{_OTHER}".split("|")
        },
        clean_content_tags={"script", "style", "iframe", "svg", "template", "title", "noscript"},
        attributes={
            "*": {"dir", "id"} if keeps_ids else {"dir"},
            f"{_RENAMED}a": {"href", "name"} if keeps_ids else {"href"},
            "img": {"src", "alt", "title", "width", "height", *LAZY_SOURCES, *SOURCE_SETS},
            "audio": {"src"},
            "video": {"src", "poster"},
            "source": {"src", "type", "srcset"},
            EMBED: {"src"},
            "ol": {"start"},
            "td": {"colspan", "rowspan"},
            "th": {"colspan", "rowspan"},
        },
        set_tag_attribute_values={
            f"{_RENAMED}a": {"rel": "noopener noreferrer"},
            "audio": player,
            "video": player,
        },
        url_schemes={"http", "https", "mailto"},
        url_relative=lambda written: article_link(written, _base.get()),
    )


_CLEANER, _CLEANER_WITH_IDS = _cleaner(keeps_ids=False), _cleaner(keeps_ids=True)

# Patterns for sanitised HTML, where every "<" opens a tag and every value is in double quotes.
_PLAYER = re.compile(r"<(audio|video)\b.*?</\1>", re.DOTALL)
_CAPTION = re.compile(r"<figcaption\b.*?</figcaption>", re.DOTALL)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS}){ATTRIBUTES}>|<br>\s*<br>")
_SPACING_TAG = re.compile("<(?:/td|/th|br)>")
_TAG = re.compile(rf"<[/a-z\d]+{ATTRIBUTES}>")
_MORE_THAN_PARAGRAPHS = re.compile(r"<(?!/|p>|div>)")

_BLANK_LINE = re.compile(r"\n\s*\n")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\ufeff]")
# Detects HTML in a title: a pair of known tags, an <img> or a <br>. "Vec<T>" does not match.
_TITLE_MARKUP = re.compile(
    rf"<({_INLINE}|span|font|div|p|h\d)(?:\s[^<>]*)?>[^<]*+</\1>|<img\s+\w+=|\S<br ?/?>",
    re.I | re.S,
)
_ESCAPED_MARKUP = re.compile(r"\s*&lt;(?:p|div|img|a|span|h\d|figure)(?:&gt;|\s)")


def read_body(markup: str, base: str, *, has_captions_in_text: bool = True) -> Body:
    markup = _unwrapped(markup)
    if _ESCAPED_MARKUP.match(markup) and "<" not in markup:
        markup = unescape(markup)  # it was escaped twice
    if "<" not in markup:
        paragraphs = _BLANK_LINE.split(html.unescape(markup[:_MAX_HTML_LENGTH]))
        return Body(_joined(paragraphs))
    safe = _sanitised(markup, base)
    text = _text_of(safe if has_captions_in_text else _CAPTION.sub("", safe))
    return Body(text, with_embeds_as_links(safe) if _MORE_THAN_PARAGRAPHS.search(safe) else "")


def plain_title(written: str, *, is_text: bool = False) -> str:
    title = _unwrapped(written[: 10 * MAX_TITLE_LENGTH].strip())
    if "<" in title and not is_text and _TITLE_MARKUP.search(title):
        title = _text_of(_sanitised(title, ""))
    # Twice, as many publishers escape what was already escaped.
    return shortened(_CONTROLS.sub("", unescape(unescape(title))), MAX_TITLE_LENGTH)


def as_html(text: str, *, has_line_breaks: bool = False) -> str:
    """Escapes plain text so that read_body gives it back unchanged.

    If it `has_line_breaks` that are meant, and are not mere wrapping, each ends a paragraph.
    """
    text = text.replace("\n", "\n\n") if has_line_breaks else text
    return html.escape(unescape(text), quote=False).replace("&lt;", "&#60;")


def markup_of(body: Body) -> str:
    """The body as HTML, even if it came as plain text."""
    paragraphs = filter(None, body.text.split("\n\n"))
    return body.html or "".join(f"<p>{html.escape(text, quote=False)}</p>" for text in paragraphs)


def shortened(text: str, length: int) -> str:
    """The text on one line of at most `length` characters, cut between words if possible."""
    line = text.strip()
    if not _is_tidy(line):
        line = " ".join(line.split(maxsplit=length)[:length])
    if len(line) <= length:
        return line
    whole_words = line[:length].rpartition(" ")[0]
    return (whole_words if len(whole_words) > length // 2 else line[: length - 1]) + "…"


def _unwrapped(text: str) -> str:
    """Strips the CDATA markers that some publishers escape along with the content."""
    is_wrapped = text.startswith("<![CDATA[") and text.endswith("]]>")
    return text[len("<![CDATA[") : -len("]]>")] if is_wrapped else text


def _sanitised(markup: str, base: str) -> str:
    markup = markup[:_MAX_HTML_LENGTH]
    if len(markup) > _SHORT_HTML_LENGTH or markup.count("<") > _FEW_TAGS:
        markup = _within_limits(markup)
    markup = unwrap_fallbacks(mark_embeds(markup))
    # Few articles link within themselves, and the rest are spared the search for ids.
    starts = ('href="', "href='", base) if "#" in markup else ()
    has_footnotes = any(f"{start}#" in markup for start in starts)
    _base.set(base)
    for opening, pattern in _RENAMINGS.items():
        markup = pattern.sub(opening + _RENAMED, markup)
    safe = (_CLEANER_WITH_IDS if has_footnotes else _CLEANER).clean(markup)
    safe = with_real_pictures(_RENAMED_PREFIX.sub("", safe), base).strip()
    return with_footnotes(safe, base) if has_footnotes else safe


def _within_limits(markup: str) -> str:
    """Cuts the markup at _MAX_TAGS, and drops tags that are too deep or too long but not text."""
    if markup.count("<") > _MAX_TAGS:
        markup = "<".join(markup.split("<", _MAX_TAGS)[:-1])
    unclosed: Counter[str] = Counter()
    depth = 0

    def kept(tag: re.Match[str]) -> str:
        nonlocal depth
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if len(tag[0].split()) > _MAX_WORDS_IN_TAG:
            return f"<{tag[1]}{name}>"
        if name not in _NEED_NO_END and unclosed[name] + step >= 0:
            if depth + step > _MAX_DEPTH:
                return " "
            unclosed[name] += step
            depth += step
        return tag[0]

    return _WRITTEN_TAG.sub(kept, markup)


def _text_of(safe: str) -> str:
    if "controls=" in safe:
        safe = _PLAYER.sub("", safe)  # its text is for browsers that cannot play it
    # Sanitised HTML contains no NUL, so NUL can mark paragraph breaks.
    text = _TAG.sub("", _SPACING_TAG.sub(" ", _BLOCK_TAG.sub("\0", safe)))
    return _joined(html.unescape(text).split("\0"))


def _joined(paragraphs: list[str]) -> str:
    lines = (_on_one_line(paragraph) for paragraph in map(str.strip, paragraphs) if paragraph)
    return "\n\n".join(filter(None, lines))[:MAX_TEXT_LENGTH]


def _is_tidy(text: str) -> bool:
    """The common case. Checking for it is ten times faster than splitting."""
    return text.isprintable() and "  " not in text


def _on_one_line(text: str) -> str:
    if _is_tidy(text):
        return text
    line = " ".join(text.split())
    return line if line.isprintable() else _CONTROLS.sub("", line)
