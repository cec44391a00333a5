"""Turns the entries of one document into articles and popularity ratings."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from shared.core.records import MAX_NAME_LENGTH, MAX_SUMMARY_LENGTH, MAX_TEXT_LENGTH, Article, Body
from shared.feeds.content import as_html, plain_title, read_body, shortened
from shared.feeds.entries import Document
from shared.feeds.identity import Identified
from shared.feeds.link_posts import without_byline
from shared.feeds.media import list_image, read_media, with_pictures
from shared.feeds.popularity import Counted, Rating, rate
from shared.net.links import article_link, host_name
from shared.storage.content.feeds import Feed
from shared.text.dates import FeedDates

# Length of the title generated for an entry that has none: about that of a headline.
_MADE_TITLE_LENGTH = 100
# RSS gives an author as "ann@example.org (Ann Lee)". The address is not for showing.
_EMAIL = re.compile(r"<?(?<![\w.+@-])[\w.+-]+@[\w-]+\.[\w.-]+>?")
# A release's title, which does not say what was released. Its feed's title does.
_VERSION = re.compile(
    r"(?:version |release[ -])?v?\d+(?:\.\d+)+[\w.+-]*(?: \(.*\))?", re.IGNORECASE
)


class EntryConverter:
    def __init__(self, feed: Feed, document: Document, now: int) -> None:
        publisher = host_name(document.home) if document.home else document.title
        self._publisher = shortened(publisher, MAX_NAME_LENGTH)
        self._title = shortened(document.title, MAX_NAME_LENGTH)
        self._dates = FeedDates(now, document.country)
        self._feed = feed
        self._now = now

    def article(self, identified: Identified) -> tuple[Article, Body]:
        entry = without_byline(identified.entry)
        body = read_body(entry.content, entry.base)
        teaser = read_body(entry.teaser, entry.base).text if entry.teaser else ""
        body = body if body.text else replace(body, text=teaser)
        if self._title and _VERSION.fullmatch(entry.title):
            body, teaser = _headed(f"{self._title}:", body), ""
        enclosures, pictures = read_media(entry.attachments, entry.base)
        body = with_pictures(body, pictures)
        described = (size.description for sizes in pictures for size in sizes)
        title = entry.title or shortened(
            body.text.partition("\n")[0] or next(filter(None, described), entry.link or "Untitled"),
            _MADE_TITLE_LENGTH,
        )
        url = entry.target or entry.link
        comments = entry.link if entry.target else article_link(entry.comments, entry.base)
        main_file = [file for file in enclosures if not file.is_picture][:1]
        article = Article(
            id=identified.id,
            title=title,
            category=self._feed.subscription.category,
            first_seen=self._now,
            published=self._dates.parse(entry.date),
            url=url,
            source=(host_name(url) if url else self._publisher) or None,
            summary=shortened(teaser or body.text, MAX_SUMMARY_LENGTH),
            feed=self._feed.id,
            author=author_name(entry.author),
            image=list_image(pictures, body),
            enclosures=tuple(main_file),
            comments_url=comments if comments != url else None,
            is_news=bool(self._feed.state.digest),
        )
        if enclosures != main_file:
            body = replace(body, enclosures=tuple(f for f in enclosures if f not in main_file))
        return article, body

    def ratings(self, identified: Sequence[Identified]) -> dict[str, Rating]:
        ids, counted = [], []
        for item in identified:
            if item.entry.popularity is not None:
                published = self._dates.parse(item.entry.date)
                age = None if published is None else self._now - published
                ids.append(item.id)
                counted.append(Counted(item.entry.popularity, age))
        return {ids[index]: rating for index, rating in rate(counted).items()}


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
