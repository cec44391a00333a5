"""An entry's pictures, audio, video and other files, and which picture stands for it in lists."""

import html
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from mimetypes import MimeTypes
from typing import NamedTuple

from msgspec.structs import replace

from shared.core.records import Body, Enclosure
from shared.feeds.content import markup_of, shortened
from shared.feeds.elements import ATTRIBUTES, attributes_of, start_tag
from shared.feeds.entries import Attachment
from shared.net.links import article_link

# Of one entry. Galleries have a few dozen pictures.
MAX_ATTACHMENTS = 100
# A longer address is shown on the article's page only, as it would double the size of the card.
_MAX_IMAGE_URL_LENGTH = 600
_MAX_DESCRIPTION_LENGTH = 1500  # Mastodon's limit
# In pixels. A picture with a shorter side is an icon, an emoji or a button.
_MIN_SIDE = 100
_SIZE = re.compile(r"-\d{2,4}x\d{2,4}(?=\.)")
PLAYABLE = "audio/", "video/"
_UNKNOWN_TYPE = "application/octet-stream"
# Python's own table, not the machine's, so that every host gives the same types.
_TYPES = MimeTypes().types_map[True] | {
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".m4v": "video/mp4",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".ogv": "video/ogg",
    ".webp": "image/webp",
}
_MEDIA_TYPE = re.compile(r"[a-z]{1,20}/[a-z\d.+-]{1,80}")
_DURATION = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,7})(?:\.\d*)?")
_IMAGE = re.compile(rf"<img({ATTRIBUTES})>")
# Emoji, avatars and share buttons, which seldom state their size.
_ORNAMENT = re.compile(r"/emoji/|/smilies/|avatar|/~ff/|/~r/|/1\.0/|badge|button|\.(?:svg|gif)\b")


class Media(NamedTuple):
    enclosures: list[Enclosure]
    pictures: list[list[Attachment]]  # each picture in all of its sizes, the widest first


def read_media(attachments: Sequence[Attachment], base: str) -> Media:
    enclosures: dict[str, Enclosure] = {}
    pictures: dict[str, dict[str, Attachment]] = {}
    thumbnails: dict[str, Attachment] = {}
    for written in attachments[:MAX_ATTACHMENTS]:
        if not (url := article_link(written.url, base)):
            continue
        attachment = replace(written, url=url)
        if attachment.is_thumbnail:
            thumbnails.setdefault(url, attachment)
            continue
        kind = _media_type(attachment)
        length, duration = whole_number(attachment.length), _seconds(attachment.duration)
        enclosures.setdefault(url, Enclosure(url, kind, length, duration))
        if kind.startswith("image/"):
            # Resizing services take the width as a parameter.
            picture = url.partition("?")[0] if attachment.width else url
            pictures.setdefault(picture, {}).setdefault(url, attachment)
    # A thumbnail is a small copy of the picture, if there is one.
    sizes = list(pictures.values()) or ([{}] if thumbnails else [])
    if len(sizes) == 1:
        sizes[0].update({url: small for url, small in thumbnails.items() if url not in sizes[0]})
    return Media(list(enclosures.values()), [_widest_first(group.values()) for group in sizes])


def with_pictures(body: Body, pictures: Iterable[Sequence[Attachment]]) -> Body:
    """Adds the pictures that the body lacks: a single one above the text, a gallery below it."""
    absent = [sizes for sizes in pictures if not any(is_shown(size.url, body) for size in sizes)]
    if not absent:
        return body
    figures, text = "".join(map(_figure, absent)), markup_of(body)
    return replace(body, html=figures + text if len(absent) == 1 else text + figures)


def is_shown(url: str, body: Body) -> bool:
    """Whether the body has this file or, as WordPress names them, another size of it."""
    return _SIZE.sub("", html.escape(url, quote=False)) in _without_sizes(body.html)


@lru_cache(1)  # one body is asked about many files
def _without_sizes(markup: str) -> str:
    return _SIZE.sub("", markup)


def pictures_in(body: Body) -> Iterable[Attachment]:
    """The body's pictures, less icons and buttons."""
    for tag in _IMAGE.finditer(body.html):
        values = attributes_of(tag[1])
        sides = (whole_number(values.get(side, "")) or _MIN_SIDE for side in ("width", "height"))
        if "src" in values and min(sides) >= _MIN_SIDE and not _ORNAMENT.search(values["src"]):
            yield Attachment(values["src"], description=values.get("alt", ""))


def lead_image(pictures: Iterable[Attachment]) -> str | None:
    urls = (picture.url for picture in pictures)
    return next((url for url in urls if len(url) <= _MAX_IMAGE_URL_LENGTH), None)


def list_image(pictures: Sequence[Sequence[Attachment]], body: Body) -> str | None:
    """A thumbnail that the body has no use for, or else the first picture."""
    offered = list(chain(*pictures))
    spare = (size for size in offered if size.is_thumbnail and not is_shown(size.url, body))
    return lead_image(chain(spare, offered, pictures_in(body)))


def whole_number(written: str) -> int | None:
    """None for 0 too, which publishers write when they do not know."""
    digits = written.strip()
    return (int(digits) or None) if digits.isdecimal() and len(digits) < 16 else None


def _widest_first(sizes: Iterable[Attachment]) -> list[Attachment]:
    return sorted(sizes, key=lambda size: (size.is_thumbnail, -(whole_number(size.width) or 0)))


def _figure(sizes: Sequence[Attachment]) -> str:
    description = next(filter(None, (size.description for size in sizes)), "")
    values = {"src": sizes[0].url, "alt": shortened(description, _MAX_DESCRIPTION_LENGTH)}
    widths = {whole_number(size.width): size.url for size in reversed(sizes)}
    if len(widths) > 1 and None not in widths:
        values["srcset"] = ", ".join(f"{url} {width}w" for width, url in widths.items())
        values["width"] = sizes[0].width.strip()  # or the browser stretches it to the window
    return f"<figure>{start_tag('img', values)}</figure>"


def _media_type(attachment: Attachment) -> str:
    """The stated type or, where that is missing or hides a recording, that of the suffix."""
    stated = attachment.type.partition(";")[0].strip().lower()
    suffix = "." + re.split("[?#]", attachment.url)[0].rpartition(".")[2].lower()
    medium = stated.partition("/")[0]  # Media RSS may give no more than this
    is_known, by_suffix = medium in ("image", "audio", "video"), _TYPES.get(suffix, "")
    is_mislabelled = not is_known and by_suffix.startswith(PLAYABLE)
    if stated != _UNKNOWN_TYPE and _MEDIA_TYPE.fullmatch(stated) and not is_mislabelled:
        return stated
    return by_suffix or (f"{medium}/*" if is_known else _UNKNOWN_TYPE)


def _seconds(duration: str) -> int | None:
    """Reads "1870", "31:10" or "0:31:10"."""
    if not (parts := _DURATION.fullmatch(duration.strip())):
        return None
    hours, minutes, seconds = map(int, parts.groups("0"))
    return (hours * 60 + minutes) * 60 + seconds or None
