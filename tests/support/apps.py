"""Two phone apps, as far as a server can tell: their requests, and what they need of each answer.

The sequences, the spellings of ids and the required fields follow each app's published source.
"""

from urllib.parse import quote, urlencode

import msgspec
import urllib3
from msgspec import Struct

from shared.core.batches import batched

ITEM, STATE, LABEL = "tag:google.com,2005:reader/item/", "user/-/state/com.google/", "user/-/label/"
READING_LIST, READ, STARRED = f"{STATE}reading-list", f"{STATE}read", f"{STATE}starred"
_THREE_MONTHS = 92 * 86_400


class Category(Struct):
    id: str
    label: str


class Subscription(Struct, rename="camel"):
    id: str
    title: str
    categories: list[Category]
    url: str
    html_url: str
    icon_url: str


class Link(Struct):
    href: str


class Enclosure(Link):
    type: str


class Summary(Struct):
    content: str


class Origin(Struct, rename="camel"):
    stream_id: str
    title: str
    html_url: str


class Item(Struct, rename="camel"):
    id: str
    title: str
    published: int
    crawl_time_msec: str
    timestamp_usec: str
    canonical: list[Link]
    alternate: list[Link]
    categories: list[str]
    summary: Summary
    origin: Origin
    author: str | None = None
    enclosure: list[Enclosure] | None = None


class Contents(Struct):
    id: str
    updated: int
    items: list[Item]


class Reference(Struct):
    id: str


class References(Struct, rename="camel"):
    item_refs: list[Reference]
    continuation: str | None = None


def over_http(origin):
    pool = urllib3.PoolManager(retries=False, timeout=60)
    return lambda method, path, **options: pool.request(method, origin + path, **options)


class App:
    """`send` takes a method, a path, `headers` and `body`. Items are kept by their number."""

    def __init__(self, send, name, password):
        self._send, self._headers = send, {}
        self.feeds, self.items, self.unread, self.starred = {}, {}, set(), set()
        lines = self.text(self._sign_in(urlencode({"Email": name, "Passwd": password}))).split("\n")
        pairs = dict(pair for line in lines if len(pair := line.split("=")) == 2)
        self._headers = {"Authorization": f"GoogleLogin auth={pairs['Auth']}"}
        self._token = self.text(self.get("token"))

    def request(self, method, path, body=None):
        form = {} if body is None else {"Content-Type": "application/x-www-form-urlencoded"}
        return self._send(method, path, headers=self._headers | form, body=body)

    def get(self, path, **query):
        return self.request("GET", f"/reader/api/0/{path}?{urlencode(query, doseq=True)}")

    def post(self, path, **form):
        body = urlencode({"T": self._token, **form}, doseq=True)
        return self.request("POST", f"/reader/api/0/{path}", body)

    @staticmethod
    def text(response):
        assert response.status == 200, (response.status, response.data[:300])
        return response.data.decode()

    @staticmethod
    def decoded(response, kind=object):
        assert response.status == 200, (response.status, response.data[:300])
        return msgspec.json.decode(response.data, type=kind)

    def ids(self, stream=READING_LIST, **query):
        found, more = [], {}
        while True:
            answer = self.get("stream/items/ids", s=stream, output="json", **query, **more)
            page = self.decoded(answer, References)
            found += [int(reference.id) for reference in page.item_refs]
            if page.continuation is None:
                return found
            more = {"c": page.continuation}

    def titles(self, numbers):
        return {self.items[number].title for number in numbers}

    def number(self, title):
        [number] = (number for number, item in self.items.items() if item.title == title)
        return number

    def _sign_in(self, credentials):
        return self.request("POST", "/accounts/ClientLogin", credentials)

    def _refresh_feeds(self):
        kind = dict[str, list[Subscription]]
        listed = self.decoded(self.get("subscription/list", output="json"), kind)
        self.feeds = {feed.id: feed for feed in listed["subscriptions"]}

    def _keep(self, response):
        for item in self.decoded(response, Contents).items:
            assert item.origin.stream_id in self.feeds, "The app would drop this article."
            self.items[int(item.id.rpartition("/")[2], 16)] = item


class NetNewsWire(App):
    """It builds its forms by hand, so ids and states go unescaped."""

    def sync(self, now):
        tags = self.decoded(self.get("tag/list", output="json"))["tags"]
        self._refresh_feeds()
        folders = {tag["id"] for tag in tags if "/label/" in tag["id"]}
        assert {folder.id for feed in self.feeds.values() for folder in feed.categories} <= folders

        recent = self.ids(n=1000, ot=getattr(self, "_last_sync", now - _THREE_MONTHS))
        self._last_sync = now
        self.unread, self.starred = set(self.ids(n=1000, xt=READ)), set(self.ids(STARRED, n=1000))
        for some in batched({*recent, *self.unread, *self.starred} - self.items.keys(), 150):
            ids = "&".join(f"i={ITEM}{number:x}" for number in some)
            self._keep(self._post_as_written("stream/items/contents", f"output=json&{ids}"))

    def tag(self, numbers, state, *, on=True):
        for some in batched(numbers, 1000):
            ids = "&".join(f"i={ITEM}{number:016x}" for number in some)
            self.text(self._post_as_written("edit-tag", f"{ids}&{'a' if on else 'r'}={state}"))

    def subscribe(self, url, folder, name):
        added = self.decoded(
            self._post_as_written("subscription/quickadd", f"quickadd={quote(url)}")
        )
        self._refresh_feeds()
        feed = self.feeds[added["streamId"]].id
        for change in (f"a={LABEL}{quote(folder)}", f"t={quote(name)}"):
            self.text(self._post_as_written("subscription/edit", f"s={feed}&ac=edit&{change}"))
        return feed

    def _post_as_written(self, path, form):
        return self.request("POST", f"/reader/api/0/{path}", f"T={self._token}&{form}")


class CapyReader(App):
    def sync(self, now):
        self._refresh_feeds()
        tags = self.decoded(self.get("tag/list", output="json"))["tags"]
        assert all(tag.get("type") != "tag" for tag in tags)  # it would list a saved search
        self.starred = set(self.ids(STARRED, n=10_000))
        self.unread = set(self.ids(n=10_000, xt=READ))
        for some in batched((self.starred | self.unread) - self.items.keys(), 250):
            self._keep(self.post("stream/items/contents?output=json", i=self._long(some)))

    def tag(self, numbers, state, *, on=True):
        for some in batched(numbers, 1000):
            change = {"a" if on else "r": state}
            self.text(self.post("edit-tag?output=json", i=self._long(some), **change))

    def subscribe(self, url, folder, name):
        added = self.decoded(self.post("subscription/quickadd?output=json", quickadd=url))
        assert added["query"]
        feed = added["streamId"]
        self.text(self.post("subscription/edit", s=feed, ac="edit", a=LABEL + folder, t=name))
        return feed

    def _sign_in(self, credentials):
        return self.request("POST", f"/accounts/ClientLogin?{credentials}")

    @staticmethod
    def _long(numbers):
        return [f"{ITEM}{number:016x}" for number in numbers]


def check_two_phones(send, name, token, now):
    """What one app does reaches the other. The reader needs four unread articles, and no stars.

    Returns an app, and the title that is left starred.
    """
    phones = [kind(send, name, token) for kind in (NetNewsWire, CapyReader)]
    for phone in phones:
        phone.sync(now)
    assert phones[0].unread == phones[1].unread
    unread = set(phones[0].unread)
    first, second, third, fourth, *_ = sorted(unread)
    assert all(phone.items[n].summary.content for phone in phones for n in unread)

    for acting, other in (phones, phones[::-1]):
        acting.tag([first, second], READ)
        acting.tag([third, fourth], STARRED)
        other.sync(now)
        assert (other.unread, other.starred) == (unread - {first, second}, {third, fourth})
        other.tag([first, second], READ, on=False)
        other.tag([fourth], STARRED, on=False)
        acting.sync(now)
        assert (acting.unread, acting.starred) == (unread, {third})
    return phones[0], phones[0].items[third].title
