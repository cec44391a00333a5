"""Finds the stars in an export: JSON or a bookmarks file, which may be gzipped or in a zip."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from shared.core.errors import InvalidInputError
from shared.core.records import stable_id
from shared.feeds.content import plain_title
from shared.feeds.decoding import decode
from shared.feeds.entries import Document, FeedEntry
from shared.feeds.json_feed import text_at
from shared.feeds.markup import unescape
from shared.feeds.stars.items import Star, first_time, is_item, is_starred, read_item
from shared.net.links import article_link, page_key

ZIP_MAGIC, GZIP_MAGIC = b"PK\x03\x04", b"\x1f\x8b"
BOOKMARKS_FILE = re.compile(r"\s*<!DOCTYPE NETSCAPE-Bookmark-file", re.IGNORECASE)

# FreshRSS writes a file for each feed.
_MAX_MEMBERS = 5000
# Parsed, a tiny JSON value takes 30 times its size, so they are counted first. An item has some 50.
_MAX_VALUES_PER_ITEM = 200
_ENCRYPTED = 1  # a bit of a zip member's flags
_BOOKMARK = re.compile(r"<a\s([^<>]*+)>([^<]*+)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(href|add_date)=(?:"([^"]*+)"|'([^']*+)')""", re.IGNORECASE)
# `decode` adds one to a file that it converts from an older encoding.
_XML_DECLARATION = re.compile(r"\A<\?xml[^<>]*>")
_SPACE = re.compile(r"[\s\ufeff]*")
_NO_FEED = Document("", None, ())
_UNKNOWN = (
    "The file is not an export of starred articles from Feedly, Inoreader, FreshRSS or Miniflux."
)


class Export(NamedTuple):
    stars: dict[str, Star]  # by article id, the last starred first
    unstarred: int  # articles that came along without a star
    unreadable: int  # items in another shape, or with neither a link nor any words


class Limits(NamedTuple):
    unzipped_bytes: int
    items: int


def read_export(content: bytes, now: int, limits: Limits) -> Export:
    """Raises InvalidInputError, with the one cause, unless the file has stars."""
    reader = _ExportReader(now, limits)
    for name, text in _texts(content, limits.unzipped_bytes):
        reader.read(name, text)
    if reader.stars:
        return Export(_by_id(reader.stars), reader.unstarred, reader.unreadable)
    if reader.unstarred or reader.has_empty_list:
        raise InvalidInputError("The export has no starred articles.")
    raise InvalidInputError(_UNKNOWN)


class _ExportReader:
    def __init__(self, now: int, limits: Limits) -> None:
        self._now, self._most, self._count = now, limits.items, 0
        self.stars: list[Star] = []
        self.unstarred = self.unreadable = 0
        self.has_empty_list = False

    def read(self, name: str, text: str) -> None:
        """Other files are passed over, as an export has settings and subscriptions too."""
        if BOOKMARKS_FILE.match(text):
            for anchor in _BOOKMARK.finditer(text):
                self._count_one()
                self._add(_bookmark(anchor[1], anchor[2], self._now))
        elif text.lstrip().startswith(("{", "[")):
            if sum(map(text.count, "{[,")) > _MAX_VALUES_PER_ITEM * self._most:
                raise self._too_many()
            for value in _json_values(name, text):
                self._read_list(value if isinstance(value, list) else [value], stream=None)

    def _read_list(self, values: list[object], stream: str | None) -> None:
        """Outside a stream, a value may be a page of the API's answers."""
        has_items = any(map(is_item, values))
        for value in values:
            self._count_one()
            if not isinstance(value, dict):
                self.unreadable += has_items
            elif is_item(value):
                if is_starred(value, stream or ""):
                    self._add(read_item(value, self._now))
                else:
                    self.unstarred += 1
            elif stream is None and isinstance(
                items := value.get("items", value.get("entries")), list
            ):
                self.has_empty_list |= not items
                self._read_list(items, text_at(value, "id"))
            else:
                self.unreadable += has_items

    def _add(self, star: Star) -> None:
        if star.entry.link or star.entry.title or star.entry.content:
            self.stars.append(star)
        else:
            self.unreadable += 1

    def _count_one(self) -> None:
        self._count += 1
        if self._count > self._most:
            raise self._too_many()

    def _too_many(self) -> InvalidInputError:
        return InvalidInputError(
            f"The file holds more than {self._most:,} articles would. Export only the starred ones."
        )


def _texts(content: bytes, room: int) -> Iterator[tuple[str, str]]:
    """Each file's name for messages, and its text. `room` is for all of them, in bytes."""
    too_large = f"Unzipped, the file has over {room // 2**20:,} MB. Import it in parts."
    try:
        for name, file in _files(content):
            unzipped = file.read(room + 1)
            if (room := room - len(unzipped)) < 0:
                raise InvalidInputError(too_large)
            yield name, _XML_DECLARATION.sub("", decode(unzipped))
    except (BadZipFile, EOFError, OSError, ValueError, NotImplementedError, zlib.error) as error:
        raise InvalidInputError(f"The archive is damaged or cut short: {error}.") from None


def _files(content: bytes) -> Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]:
    file = BytesIO(content)
    if not content.startswith(ZIP_MAGIC):
        yield "The file", gzip.GzipFile(fileobj=file) if content.startswith(GZIP_MAGIC) else file
        return
    archive = ZipFile(file)
    members = [member for member in archive.infolist() if _may_have_stars(member.filename)]
    if len(members) > _MAX_MEMBERS:
        raise InvalidInputError(f"The archive has over {_MAX_MEMBERS:,} files.")
    for member in members:
        if member.flag_bits & _ENCRYPTED:
            raise InvalidInputError("The archive has a password. Unzip it first.")
        # Python inflates other methods without a limit, which a small file could exploit.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InvalidInputError("The archive is compressed in an unusual way. Unzip it first.")
        yield repr(member.filename[-100:]), archive.open(member)


def _may_have_stars(name: str) -> bool:
    path = PurePosixPath(name.lower().replace("\\", "/"))
    is_history = "read" in path.parts[:-1]  # Feedly's folder of all that was ever opened
    is_metadata = path.name.startswith(".")  # as macOS adds for each file
    return path.suffix in (".json", ".jsonl", ".html", ".htm") and not (is_history or is_metadata)


def _json_values(name: str, text: str) -> Iterator[object]:
    """There are several in JSON Lines, or where a script saved page after page."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InvalidInputError(
                f"{name} is damaged or cut short: its JSON breaks in line {error.lineno}, "
                f"at character {error.colno}."
            ) from None
        except (ValueError, RecursionError):
            raise InvalidInputError(_UNKNOWN) from None
        yield value


def _bookmark(attributes: str, title: str, now: int) -> Star:
    given = {name.lower(): one or other for name, one, other in _ATTRIBUTE.findall(attributes)}
    link = article_link(unescape(given.get("href", "")), "")
    entry = FeedEntry("", link, plain_title(title) if link else "", "", "", "", link or "")
    return Star(entry, _NO_FEED, None, first_time([given.get("add_date", "")], now))


def _by_id(stars: list[Star]) -> dict[str, Star]:
    """Gives each the id that a feed would, so that the two are one article, and drops repeats."""
    found: dict[str, Star] = {}
    for star in sorted(stars, key=lambda star: star.starred_at or star.published or 0):
        entry, home = star.entry, star.origin.home
        link = entry.target or entry.link
        page = page_key(link) if link else ""
        article_id = stable_id(page)
        is_taken = article_id in found and found[article_id].entry.title != entry.title
        # Some feeds give all their entries one link, such as a changelog's or their home page.
        if not link or is_taken or (home and page == page_key(home)):
            article_id = stable_id("star", page, entry.title or entry.content, str(star.published))
        found.setdefault(article_id, star)
    return dict(reversed(found.items()))
