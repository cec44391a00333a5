"""Saves a small community as this release stores it, for every later release to open.

python -m tests.released.sample 0.2.0
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from functions.api.http.calls import Site
from newsvane.backup.saving import back_up
from newsvane.runner import run_jobs
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR
from shared.runtime.jobs import Run
from shared.services.lists import Lists
from shared.services.personal.stars import upload_stars
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.feed_server import FeedServer, rss
from tests.support.http import serving
from tests.support.samples import about, publish

FOLDER = Path(__file__).parent
NAME, PASSWORD = "founder", "a long enough phrase"

# Their answers are what was stored, or follow from it whatever becomes of the models.
_ASKED = [
    "/articles?sort=new&limit=100",
    "/articles?sort=top",
    "/search?q=comet&sort=new",
    "/changes?limit=100",
    "/me/bookmarks",
    "/me/history",
    "/me/mutes",
    "/me/tokens",
    "/me/unread",
    "/admin/feeds",
    "/admin/hidden",
    "/admin/invitations",
    "/admin/readers",
    "/admin/webhooks",
]
_STAR = {"id": 1, "title": "An old favourite", "url": "https://example.org/old", "starred": True}
_STAR |= {"feed_id": 1, "hash": "1", "status": "read", "published_at": "2020-01-02T03:04:05Z"}


def save_sample(release):
    with TemporaryDirectory() as scratch, FeedServer() as feeds:
        folder, clock = Path(scratch), FakeClock()
        run = Run(open_embedded(folder / "data"), Settings(full_text=False), clock)
        reader, token = run.store.readers.add(NAME, clock(), admin=True)
        run.store.table.write(run.store.passwords.set_write(reader.id, PASSWORD))
        with serving(Site(run.store, run.settings, clock)) as stranger:
            api = stranger.with_token(token)
            _live_three_days(run, api, feeds)
            export = json.dumps({"total": 1, "entries": [_STAR]}).encode()
            upload_stars(run.store, Lists(run.store), reader, export, clock())
            answers = {path: api.get(path) for path in _ASKED}
        back_up(run, folder / "backup")
        facts = {"now": clock(), "token": token, "answers": answers}
        (folder / "facts.json").write_text(json.dumps(facts))
        shutil.make_archive(FOLDER / release, "xztar", folder)


def _live_three_days(run, api, feeds):
    def send(method, path, **body):
        assert api.request(method, path, json=body).status < 300

    item = {"title": "A comet in a loaf", "link": "https://example.org/comet"}
    send("POST", "/admin/feeds", url=feeds.serve("/feed", rss(item)), category="auto")
    send("POST", "/admin/invitations", note="waiting")
    send("PUT", "/me/mutes", words=["horoscope"])
    for day in range(3):
        numbers, now = range(5 * day, 5 * day + 5), run.clock()
        space = publish(run.store, (about("space", n, now, category="Sky") for n in numbers))
        baking = publish(run.store, (about("baking", n, now, category="Food") for n in numbers))
        run_jobs(run)
        kinds = ["like", "like", "bookmark", "open", "seen"]
        events = [
            {"id": card.id, "article": card.id, "kind": kind}
            for card, kind in zip(space, kinds, strict=True)
        ]
        send("POST", "/events", events=events)
        api.vote(baking[0].id, -1)
        send("PATCH", f"/admin/articles/{baking[1].id}", hidden=True)
        run.clock.advance(DAY)
    [feed] = api.get("/admin/feeds")["items"]
    send("PATCH", f"/admin/feeds/{feed['id']}", paused=True, name="Loaves")
    # No article matches it, so nothing is ever sent.
    send("POST", "/admin/webhooks", url=feeds.serve("/hook"), query="horoscope")
    send("POST", "/events", events=[{"id": "m", "article": baking[2].id, "kind": "mark_read"}])
    run_jobs(run)
    run.clock.advance(2 * HOUR)
    run_jobs(run)
    api.vote(space[-1].id, 1)  # so that each job has work waiting


if __name__ == "__main__":
    save_sample(sys.argv[1])
