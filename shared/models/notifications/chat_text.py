"""Text from feeds, made inert for chat.

The services have different markup and no escape in common, so the characters that any of them acts
on are replaced by ones that look alike.
"""

import re
import unicodedata
from urllib.parse import quote, urlsplit

_LOOK_ALIKES = str.maketrans("@<>*_~`|\\[]{}", "＠‹›∗＿∼ˋ∣∖()()")
_JOINER = "\u2060"  # invisible
# Where a joiner breaks a link, an :emoji:, a #channel, an &entity; or a Telegram /command.
_BREAKS = re.compile(r"(?<=:)(?=[^\s])|(?<=[#&])(?=[\w#])|(?<=\w\.)(?=[^\W\d]{2})|(?<=/)(?=\w)")
# Headings, lists and quotations are made by a line's first characters.
_BLOCK_START = re.compile(r"^(?=[#+=-]|\d+[.)])")
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")


def inert_text(text: str) -> str:
    """One line, which mentions nobody and holds no markup or link."""
    shown = "".join(" " if unicodedata.category(char) == "Cc" else char for char in text)
    line = " ".join(_DIRECTION_OVERRIDES.sub("", shown).translate(_LOOK_ALIKES).split())
    return _BLOCK_START.sub(_JOINER, _BREAKS.sub(_JOINER, line))


def inert_link(url: str) -> str:
    """The same address, with percent signs for whatever could be markup, and without a user."""
    scheme, authority, *_ = urlsplit(url)
    host = quote(authority.rpartition("@")[2], safe=":[]")
    rest = quote(url.partition(authority)[2], safe="%/?#&=+,;:")
    return f"{scheme}://{host}{rest.replace('_', '%5F').replace('~', '%7E')}"
