"""From the bytes of a feed or a list to text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress

_DECLARED = re.compile(rb"""<\?xml[^<>]*encoding\s*=\s*["']([\w-]+)""")
# Charset labels, and the supersets that the WHATWG Encoding Standard decodes them as.
_SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "iso-8859-1": "cp1252"}
_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)
# Each takes some 30 µs. A long feed that is encoded twice needs about 10,000.
_MAX_REPAIRS = 50_000
_RUN_ENDS = '<>"'
_REST_OF_RUN = re.compile(f"[^{_RUN_ENDS}]*")
# How UTF-8 in the common scripts begins when it is misread as Windows-1252 or Latin-1.
_MOJIBAKE_SIGNS = "Ã", "Â", "Ð", "Î", "â€", "â\x80", "ã€", "ï¼", "Ø§"
# The first two bytes of a misread UTF-8 character: in a Western encoding, and in any other.
_WESTERN_PAIR = re.compile("[Â-ô][^\x00-\x1f!-\x7fÀ-ÿ]")
_ANY_PAIR = re.compile("[^\x00-\x7f]{2}")
_WESTERN = "utf-8", "windows-1252", "cp1252"


def decode(content: bytes, content_type: str = "") -> str:
    text, encoding = _as_text(content.lstrip(), content_type)
    # Publishers mix encodings, or encode twice. Repair is slow, so look for signs of it first.
    signs = (sign[0] in text and sign in text for sign in _MOJIBAKE_SIGNS)
    is_suspect = encoding != "utf-8" or any(signs)
    pair = _WESTERN_PAIR if encoding in _WESTERN else _ANY_PAIR
    return "".join(_without_mojibake(text, pair)) if is_suspect else text


def charset_of(content_type: str) -> str:
    return found[1] if (found := _CHARSET.search(content_type)) else ""


def _as_text(content: bytes, content_type: str) -> tuple[str, str]:
    """The text and its encoding. Charset labels are often wrong, so valid UTF-8 wins over them."""
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace"), "utf-16"
    with suppress(UnicodeDecodeError):
        if b"\0" not in content[:4] and b"\x1b$" not in content:  # UTF-16; ISO-2022
            return content.decode("utf-8-sig"), "utf-8"
    from feedparser.encodings import convert_to_utf8  # slow to load, and few feeds need it

    declared = _DECLARED.search(content, 0, 1024)
    labels = declared[1].decode() if declared else "", charset_of(content_type)
    label = next((name for name in map(str.lower, labels) if name not in ("", "utf-8")), "utf-8")
    headers = {"content-type": f"application/xml; charset={_SUPERSETS.get(label, label)}"}
    found: dict[str, str] = {}
    return convert_to_utf8(headers, content, found).decode(errors="replace"), found["encoding"]


def _without_mojibake(text: str, pair: re.Pattern[str]) -> Iterator[str]:
    """Repairs each run of text between tags separately, as each may be mis-encoded differently."""
    done = 0
    for _ in range(_MAX_REPAIRS):
        if not (found := pair.search(text, done)):
            break
        from ftfy import fix_encoding  # slow to load, and few feeds need it

        start = max(done, *(text.rfind(end, done, found.start()) + 1 for end in _RUN_ENDS))
        run = next(_REST_OF_RUN.finditer(text, start))[0]
        yield text[done:start] + fix_encoding(run)
        done = start + len(run)
    yield text[done:]
