"""A site with everything on, and a reader who has done everything, for counting round trips."""

import re
from contextlib import contextmanager
from unittest import mock
from urllib.parse import urlsplit

from functions.api.http.calls import Site
from newsvane.runner import run_jobs
from shared.core.times import DAY
from shared.models.reader.events import Event, Kind
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.services.personal import preferences
from shared.services.personal.events import record
from shared.storage.content.feeds import Subscription
from tests.functions.api.routes.test_permissions import NOBODY, TABLE
from tests.support.community import community
from tests.support.gateway import Gateway, gateway_event
from tests.support.packs import packing
from tests.support.round_trips import DistantStore
from tests.support.samples import about, publish
from tests.support.scene import Scene, quick_passwords

EVERY_ROUTE = {line: (*row, {})[1] for line, row in TABLE.items() if row[0] is not NOBODY}
# And the costlier ways to ask for some of them. <old> has left the board.
REQUESTS = EVERY_ROUTE | {
    "PUT /api/v1/articles/<old>/vote": {"value": -1},
    "POST /api/v1/events#vote": {
        "events": [{"id": "1", "article": "<article>", "kind": "dislike"}]
    },
    "GET /api/v1/articles/<old>": {},
    "GET /api/v1/articles?sort=new&limit=100": {},
    "GET /api/v1/articles?sort=new&limit=100&unread=true": {},
    "GET /api/v1/search?q=comet+telescope&limit=100&personal=true": {},
    "GET /articles/<old>": {},
    "GET /?sort=hot": {},
    "GET /?sort=new&limit=100": {},
    "GET /?sort=new&limit=100&unread=true": {},
}
_VOTE = re.compile(r".*[/#]vote")
_SEARCH = re.compile(r"GET \S*(\?q=|<query>)")
_OTHER = re.compile(r"GET (?!/api/v1/me/export)|POST /api/v1/(events|me/read|predict)")


def most_round_trips(line):
    """The target. An export and most changes have none: they take as many steps as are safe."""
    targets = {_VOTE: 4, _SEARCH: 7, _OTHER: 5}
    return next((most for pattern, most in targets.items() if pattern.match(line)), None)


def lambda_event(sent):
    address = urlsplit(sent.path)
    event = gateway_event("", sent.method, address.path)
    event["headers"] = {"host": "127.0.0.1", "x-forwarded-proto": "http"} | sent.headers
    return event | {"rawQueryString": address.query, "body": sent.body or ""}


class BusySite:
    def __init__(self, site, old):
        self._site, self._old = site, old
        self._process = self._new_process()

    def traces(self, line, *, in_new_process=False, alone=False):
        """Of two such requests to the Lambda handler, a second apart, by different readers."""
        process = self._new_process() if in_new_process or alone else self._process
        if alone:  # the site has hundreds of readers by now, so it is shown only the first
            readers = process[0].readers
            readers.all = lambda everyone=readers.all, **_: everyone(limit=1)
        return [self._trace(line, *process) for _ in range(2)]

    def _new_process(self):
        store = DistantStore(self._site.settings.data_dir)
        return store, Gateway(Site(store, self._site.settings, self._site.clock))

    def _trace(self, line, store, gateway):
        sent = self._scene().prepared(line.replace("<old>", self._old.id), REQUESTS[line], "owner")
        event = lambda_event(sent)
        self._site.clock.advance(1)
        trace = store.trace(lambda: gateway.handler(event, None))
        assert trace.result["statusCode"] < 400, (line, trace.result["body"][:300])
        return trace

    def _scene(self):
        site, scene = self._site, Scene(self._site)
        store, now, reader = site.store, site.clock(), scene.owner.id
        store.readers.change(reader, admin=True)
        preferences.mute(store, reader, ["muted.example"], ["zeppelin"], [])
        events = [
            Event(article.id, kind, now)
            for article in (self._old, site.articles[1])
            for kind in (Kind.OPEN, Kind.LIKE, Kind.BOOKMARK)
        ]
        record(store, Lists(store), reader, events, now)
        return scene


@contextmanager
def busy_site(folder):
    small_board = mock.patch("shared.models.lists.board._NEWEST_EACH", 1)
    with quick_passwords(), small_board, packing(), community(folder) as site:
        store, now = site.store, site.clock()
        run = Run(store, site.settings, site.clock)
        fields = {"category": "space", "published": now - 40 * DAY}
        old = publish(store, (about("space", 100 + n, now, **fields) for n in range(9)))
        run_jobs(run)
        for article in (*old, *site.articles[::2]):
            store.votes.cast("voter", article, 1, now)
        site.clock.advance(2 * DAY)
        for _ in range(2):
            run_jobs(run)
        board = Lists(store).current()
        assert board.board.learned
        assert old[0].id not in board.by_id
        store.feeds.add([Subscription("https://example.org/feed", "space")])
        yield BusySite(site, old[0])
