"""Adjusts the headings, images and scrollable blocks of an article's sanitised HTML for display."""

import re

# A regex is safe here: the sanitiser writes every tag in this form, and escapes < and " elsewhere.
_TAG = re.compile(r'<(/?)(\w+)((?: [\w-]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')
_DEFAULT_ATTRIBUTES = {
    "img": {"alt": "", "loading": "lazy"},
    # These scroll sideways, so keyboard users must be able to focus them.
    "pre": {"tabindex": "0"},
    "table": {"tabindex": "0"},
}


def fit_to_page(html: str) -> str:
    return _TAG.sub(_fit_tag, html)


def _fit_tag(tag: re.Match[str]) -> str:
    name = "h2" if tag[2] == "h1" else tag[2]  # the title is the page's one h1
    if tag[1]:
        return f"</{name}>"
    attributes = _DEFAULT_ATTRIBUTES.get(name, {}) | dict(_ATTRIBUTE.findall(tag[3]))
    if "src" in attributes:
        # The content security policy refuses plain HTTP, and most hosts serve both.
        attributes["src"] = re.sub("^http:", "https:", attributes["src"])
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>"
