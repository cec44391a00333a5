"""Adjusts the headings, images and scrollable blocks of an article's sanitised HTML for display."""

import re

# A regex is safe here: the sanitiser writes every tag in this form, and escapes < and " elsewhere.
_TAG = re.compile(r'<(/?)(\w+)((?: [\w-]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')
_DEFAULT_ATTRIBUTES = {
    "img": {"alt": "", "loading": "lazy", "referrerpolicy": "no-referrer"},
    # These scroll sideways, so keyboard users must be able to focus them.
    "pre": {"tabindex": "0"},
    "table": {"tabindex": "0"},
}
_COLUMN_WIDTH = "min(100vw, 42rem)"
# This player refuses to start outside a frame.
_YOUTUBE_PLAYER = re.compile(
    r"^https?://(?:www\.)?youtube(?:-nocookie)?\.com/embed/([\w-]{11})\b(?<!videoseries).*"
)
_YOUTUBE_PAGE = r"https://www.youtube.com/watch?v=\1"


def over_https(addresses: str) -> str:
    """The content security policy refuses plain HTTP, and most hosts serve both."""
    return re.sub(r"(?<!\S)http:", "https:", addresses)


def fit_to_page(html: str) -> str:
    return _TAG.sub(_fit_tag, html)


def _fit_tag(tag: re.Match[str]) -> str:
    name = "h2" if tag[2] == "h1" else tag[2]  # the title is the page's one h1
    if tag[1]:
        return f"</{name}>"
    attributes = _DEFAULT_ATTRIBUTES.get(name, {}) | dict(_ATTRIBUTE.findall(tag[3]))
    for source in attributes.keys() & {"src", "srcset", "poster"}:
        attributes[source] = over_https(attributes[source])
    if name == "img" and "srcset" in attributes:
        attributes["sizes"] = _COLUMN_WIDTH
    if attributes.get("class") == "embed":
        attributes["href"] = _YOUTUBE_PLAYER.sub(_YOUTUBE_PAGE, attributes["href"])
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>"
