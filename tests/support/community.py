"""A small site with one of everything, for tests that try every route."""

import socket
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

from functions.api.http.calls import Site
from functions.score.job import score
from functions.search.job import index
from shared.core.settings import Settings
from shared.net import fetching, sending
from shared.net.addresses import is_private_by_name, permitted_addresses
from shared.runtime.jobs import Run
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.http import serving
from tests.support.reading import two_subjects
from tests.support.samples import publish

MAIL = {"smtp_url": "smtp://127.0.0.1", "mail_from": "news@example.org"}


@contextmanager
def community(folder, clock=None, **settings):
    """No host name resolves while it lasts, so nothing is fetched or sent, and mail is dropped."""
    settings |= MAIL
    settings, clock = Settings(data_dir=folder, full_text=False, **settings), clock or FakeClock()
    store = open_embedded(folder)
    articles = publish(store, two_subjects(clock()))
    for job in (score, index):
        job(Run(store, settings, clock))
    with without_hosts() as asked, serving(Site(store, settings, clock)) as stranger:
        yield SimpleNamespace(
            settings=settings,
            store=store,
            clock=clock,
            articles=articles,
            stranger=stranger,
            hosts_asked=asked,
        )


@contextmanager
def without_hosts():
    asked = []

    def resolve(host, port):
        asked.append(host)
        raise socket.gaierror

    def permitted(host, port, *, trusted, **_):
        return permitted_addresses(host, port, trusted=trusted, resolve=resolve)

    with (
        mock.patch.object(fetching, "permitted_addresses", permitted),
        mock.patch.object(sending, "permitted_addresses", permitted),
        mock.patch("shared.services.notifications.rules.is_private_now", is_private_by_name),
        mock.patch("shared.services.notifications.letters.send_mail"),
    ):
        yield asked
