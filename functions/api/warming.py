"""Loads, while the server starts, what would otherwise slow the first request of each kind."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Event, Thread

from functions.api.http.calls import Site
from functions.api.pages.templating import environment
from shared.core.errors import NewsvaneError

logger = logging.getLogger(__name__)

_MODULES = "functions.search.query", "shared.services.related", "shared.services.personal.start"
_PAGES = "front", "for_you", "article", "search", "base", "parts/articles", "parts/controls"


@contextmanager
def warming(site: Site) -> Iterator[None]:
    stopping = Event()

    def warm() -> None:
        try:
            for _ in warm_up(site):
                if stopping.is_set():
                    return
        except NewsvaneError as error:  # a request will meet it too, and report it
            logger.debug("Stopped warming up: %s", error)

    thread = Thread(target=warm, name="warming")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def warm_up(site: Site) -> Iterator[object]:
    """Yields after each step, so that a server that is stopped need not wait for them all."""
    yield (snapshot := site.lists.current())
    yield site.lists.selection(site.lists.view(None))
    for page in _PAGES:
        yield environment().get_template(f"{page}.html")
    if not snapshot.board.listings:
        return  # the models are large, and a site without articles has no use for them
    yield from map(import_module, _MODULES)

    from shared.models.features.embedding import embed
    from shared.services.personal.for_you import candidates_of

    yield embed("The embedding loads with its first words")
    yield candidates_of(snapshot)
    yield site.predictor.interests(None)
