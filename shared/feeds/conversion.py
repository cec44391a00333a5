"""Turns an entry, from a feed or from another feed reader's export, into an article."""

import re

from msgspec.structs import replace

from shared.core.records import (
    DEFAULT_CATEGORY,
    MAX_NAME_LENGTH,
    MAX_SUMMARY_LENGTH,
    MAX_TEXT_LENGTH,
    Article,
    Body,
)
from shared.feeds.content import as_html, plain_title, read_body, shortened
from shared.feeds.entries import Document, FeedEntry
from shared.feeds.link_posts import without_byline
from shared.feeds.media import PLAYABLE, list_image, read_media, with_pictures
from shared.net.links import article_link, host_name

# Length of the title generated for an entry that has none: about that of a headline.
_MADE_TITLE_LENGTH = 100
# RSS gives an author as "ann@example.org (Ann Lee)". The address is not for showing.
_EMAIL = re.compile(r"<?(?<![\w.+@-])[\w.+-]+@[\w-]+\.[\w.-]+>?")
# A release's title, which does not say what was released. Its feed's title does.
_VERSION = re.compile(
    r"(?:version |release[ -])?v?\d+(?:\.\d+)+[\w.+-]*(?: \(.*\))?", re.IGNORECASE
)


def as_article(
    article_id: str, entry: FeedEntry, origin: Document, published: int | None, now: int
) -> tuple[Article, Body]:
    """The article has no feed yet, and the default category."""
    feed_title = shortened(origin.title, MAX_NAME_LENGTH)
    publisher = shortened(host_name(origin.home), MAX_NAME_LENGTH) if origin.home else feed_title
    entry = without_byline(entry)
    body = read_body(entry.content, entry.base)
    teaser = read_body(entry.teaser, entry.base).text if entry.teaser else ""
    body = body if body.text else replace(body, text=teaser)
    if feed_title and _VERSION.fullmatch(entry.title):
        body, teaser = _headed(f"{feed_title}:", body), ""
    enclosures, pictures = read_media(entry.attachments, entry.base)
    body = with_pictures(body, pictures)
    described = (size.description for sizes in pictures for size in sizes)
    title = entry.title or shortened(
        body.text.partition("\n")[0] or next(filter(None, described), entry.link or "Untitled"),
        _MADE_TITLE_LENGTH,
    )
    url = entry.target or entry.link
    comments = entry.link if entry.target else article_link(entry.comments, entry.base)
    article = Article(
        id=article_id,
        title=title,
        category=DEFAULT_CATEGORY,
        first_seen=now,
        published=published,
        url=url,
        source=(host_name(url) if url else publisher) or None,
        summary=shortened(teaser or body.text, MAX_SUMMARY_LENGTH),
        author=author_name(entry.author),
        image=list_image(pictures, body),
        comments_url=comments if comments != url else None,
    )
    return with_main_file(article, replace(body, enclosures=tuple(enclosures)))


def with_main_file(article: Article, body: Body) -> tuple[Article, Body]:
    """Moves the main one of the body's files to the card, where lists show it."""
    if not body.enclosures:
        return article, body
    files = (file for file in body.enclosures if not file.is_picture)
    main = tuple(sorted(files, key=lambda file: not file.type.startswith(PLAYABLE)))[:1]
    others = tuple(file for file in body.enclosures if file not in main)
    return replace(article, enclosures=main), replace(body, enclosures=others)


def _headed(heading: str, body: Body) -> Body:
    text = f"{heading}\n\n{body.text}".strip()[:MAX_TEXT_LENGTH]
    return replace(body, text=text, html=body.html and as_html(heading) + body.html)


def author_name(written: str) -> str | None:
    if not written:
        return None
    name = plain_title(written)
    if "@" in name and (rest := _EMAIL.sub("", name).strip()) != name:
        name = rest.removeprefix("(").removesuffix(")")
    return shortened(name, MAX_NAME_LENGTH) or None
