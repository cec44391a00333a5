"""An HTTP client that is light enough not to be what is measured."""

import http.client
import json
from collections.abc import Mapping, Sequence
from itertools import cycle
from urllib.parse import urlencode, urlsplit

Request = tuple[str, str, object]  # method, path and JSON body


class Connection:
    """Kept alive. Its requests take turns with the given sets of headers."""

    def __init__(self, origin: str, headers: Sequence[Mapping[str, str]] = ({},)) -> None:
        self._http = http.client.HTTPConnection(urlsplit(origin).netloc)
        self._headers = cycle(headers)

    @classmethod
    def of_readers(cls, origin: str, tokens: Sequence[str]) -> "Connection":
        return cls(origin, [{"Authorization": f"Bearer {token}"} for token in tokens])

    def ask(self, method: str, path: str, body: object = None) -> bytes:
        sent = None if body is None else json.dumps(body)
        return self.send(method, path, next(self._headers), sent)

    def search(self, query: str) -> bytes:
        return self.ask("GET", f"/api/v1/search?{urlencode({'q': query})}")

    def send(self, method: str, path: str, headers: Mapping[str, str], body: str | None) -> bytes:
        self._http.request(method, path, body and body.encode(), dict(headers))
        response = self._http.getresponse()
        answer = response.read()
        assert response.status < http.HTTPStatus.BAD_REQUEST, (method, path, answer[:500])
        return answer
