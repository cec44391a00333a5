"""The real API on a real loopback socket."""

import threading
from contextlib import contextmanager, suppress

import urllib3
from waitress import wasyncore

from newsvane.listening import listen


class Client:
    def __init__(self, origin, token=None):
        self.origin = origin
        self._pool = urllib3.PoolManager(retries=False, timeout=60)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def with_token(self, token):
        return Client(self.origin, token)

    def request(self, method, path, *, headers=None, **options):
        url = f"{self.origin}/api/v1{path}"
        return self._pool.request(method, url, headers=self._headers | (headers or {}), **options)

    def get(self, path, **query):
        response = self.request("GET", path, fields=query)
        assert response.status == 200, response.data
        return response.json()

    def vote(self, article_id, value):
        path = f"/articles/{article_id}/vote"
        if value:
            response = self.request("PUT", path, json={"value": value})
        else:
            response = self.request("DELETE", path)
        assert response.status == 200, response.data
        return response.json()

    def every(self, path="/articles", **query):
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(path, cursor=cursor, **query)
            items += page["items"]
            cursor = page["next_cursor"]
        return items


@contextmanager
def serving(site):
    server = listen(site, 0)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield Client(f"http://127.0.0.1:{server.effective_port}")
    finally:
        server.task_dispatcher.shutdown()
        # The loop may be awake already, and close the trigger before it is pulled.
        with suppress(OSError):
            server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
        thread.join()


def problem(response, status):
    """The detail of a well-formed problem document."""
    assert response.status == status, response.data
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
