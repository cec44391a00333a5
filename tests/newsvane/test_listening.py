"""The local server under a crowd."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import urllib3

from functions.api.http.calls import Site
from shared.storage.readers import passwords
from tests.support.http import serving


@pytest.fixture
def site(store, settings, clock, monkeypatch):
    # Lowered, as both ends of each connection count towards this process's open files.
    monkeypatch.setattr("newsvane.listening._MAX_CONNECTIONS", 200)
    with serving(Site(store, settings, clock)) as client:
        yield urllib3.util.parse_url(client.origin)


def health(site):
    return urllib3.request("GET", f"{site}/api/v1/health", timeout=20, retries=False).status


def test_idle_connections_keep_nobody_out(site):
    with ExitStack() as idle:
        for _ in range(300):
            connection = idle.enter_context(socket.create_connection((site.host, site.port)))
            connection.sendall(b"GET / HT")
        assert health(site) == 200


def test_sign_ins_wait_only_for_each_other(site, monkeypatch):
    hashing, may_finish, sent = threading.Event(), threading.Event(), threading.Semaphore(0)

    def slow_hash(*_):
        hashing.set()
        may_finish.wait()
        return b"another password's"

    def sign_in(number):
        connection = urllib3.connection.HTTPConnection(site.host, site.port)
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST", "/sign-in", f"name={number}&password=guess", form)
        sent.release()
        return connection.getresponse().status

    monkeypatch.setattr(passwords, "_scrypt", slow_hash)
    with ThreadPoolExecutor(30) as crowd:
        statuses = crowd.map(sign_in, range(30))
        try:
            assert hashing.wait(20)
            assert all(sent.acquire(timeout=20) for _ in range(30))
            assert [health(site) for _ in range(3)] == [200] * 3
        finally:
            may_finish.set()
        assert set(statuses) == {401}
