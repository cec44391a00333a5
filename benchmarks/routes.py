"""Times every route on an archive, over HTTP and through the Lambda handler."""

import json
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from benchmarks.archive import newest_ids
from benchmarks.connection import Connection
from benchmarks.measuring import milliseconds, report
from functions.api.http.calls import Site
from shared.core.settings import Settings
from shared.core.times import system_clock
from shared.storage.store import open_embedded
from tests.support.busy_site import EVERY_ROUTE, lambda_event
from tests.support.community import MAIL, without_hosts
from tests.support.gateway import Gateway
from tests.support.http import serving
from tests.support.scene import Prepared, Scene, quick_passwords

_REPEATS = 3


def time_routes(folder: Path, size: int, query: str, only: str) -> None:
    """Those whose names contain `only`. Nothing is fetched or sent, and passwords hash quickly."""
    store = open_embedded(folder)
    site = Site(store, Settings(data_dir=folder, full_text=False, **MAIL))
    articles = [*store.articles.get_many(newest_ids(store, 1)).values()]
    community = SimpleNamespace(store=store, clock=system_clock, articles=articles)

    def new_scene() -> Scene:
        scene = Scene(community)
        store.readers.change(scene.owner.id, admin=True)
        return scene

    rows = []
    with quick_passwords(), without_hosts(), serving(site) as server:
        connection, gateway, unchanged = Connection(server.origin), Gateway(site), new_scene()

        def prepared(line: str) -> Prepared:
            scene = unchanged if line.startswith("GET") else new_scene()
            asked = line.replace("=comet", f"={query}").replace(
                "=space", f"={articles[0].category}"
            )
            return scene.prepared(asked, _body(line, articles[0].category), "owner")

        def through_handler(event: dict[str, object]) -> None:
            answer = gateway.handler(event, None)
            assert answer["statusCode"] < 400, answer

        for line in filter(lambda line: only in line, EVERY_ROUTE):
            first, *times = (
                milliseconds(connection.send, *prepared(line)) for _ in range(_REPEATS + 1)
            )
            events = (lambda_event(prepared(line)) for _ in range(_REPEATS))
            handled = median(milliseconds(through_handler, event) for event in events)
            rows.append((line, median(times), handled, first))
    rows.sort(key=lambda row: -row[1])
    report(f"Routes at {size:,} articles", ["ms", "HTTP", "Lambda handler", "First"], rows)


def _body(line: str, category: str) -> object:
    """The table's requests name a category that the archive lacks."""
    body = EVERY_ROUTE[line]
    if not isinstance(body, dict):
        return body
    return json.loads(json.dumps(body).replace("space", category))
