"""Serves a Chalice app over WSGI, so that waitress and API Gateway's HTTP API run the same code."""

import gzip
import re
import threading
from collections.abc import Collection, Iterable
from functools import cache
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment

from chalice.app import Chalice, Request

from functions.api.http.headers import (
    PREFLIGHT,
    SECURITY,
    accepts_gzip,
    cors,
    etag,
    etag_matches,
    may_compress,
)
from functions.api.http.problems import HttpError, problem_response
from functions.api.http.routing import API_ROOT

# Far above any vote, event batch or draft, and under Lambda's 6 MB once in base 64.
MAX_BODY_BYTES = 4 * 1024 * 1024

# Higher gzip levels take three times as long, and save only a tenth more of the bytes.
_GZIP_LEVEL = 1
_CATCH_ALL = "/{rest}"
_PARAMETER = re.compile(r"\\{(\w+)\\}")


class ThreadSafeChalice(Chalice):
    """Keeps the current request per thread. Plain Chalice shares it between threads."""

    def __init__(self, name: str) -> None:
        self._thread = threading.local()
        super().__init__(name, configure_logs=False)
        self.api.binary_types = []  # WSGI carries bytes as they are

    @property
    def current_request(self) -> Request:
        request: Request = self._thread.request
        return request

    @current_request.setter
    def current_request(self, request: Request | None) -> None:
        self._thread.request = request


class WsgiBridge:
    def __init__(
        self, app: ThreadSafeChalice, cors_origins: Collection[str], *, compresses: bool
    ) -> None:
        self._app = app
        self._cors_origins = cors_origins
        self._compresses = compresses
        # Tried in order: fixed paths, then paths with parameters, then the catch-all {rest}.
        resources = sorted(app.routes, key=lambda path: ("{rest}" in path, path.count("{")))
        self._prefixes = {resource: resource.partition("{")[0] for resource in resources}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        method = environ["REQUEST_METHOD"]
        origins = self._cors_origins if environ["PATH_INFO"].startswith(API_ROOT) else ()
        headers = SECURITY | cors(environ.get("HTTP_ORIGIN"), origins)
        if method == "OPTIONS" and "Access-Control-Allow-Origin" in headers:
            start_response("204 No Content", list((headers | PREFLIGHT).items()))
            return []

        try:
            reply = self._app(self._event(environ), None)
        except HttpError as error:
            reply = self._refusal(environ, error)
        status, headers = HTTPStatus(reply["statusCode"]), headers | reply["headers"]
        body = reply["body"].encode() if isinstance(reply["body"], str) else reply["body"]
        if status is HTTPStatus.OK:
            is_fresh = False
            if method in ("GET", "HEAD"):
                headers["ETag"] = etag(body)
                is_fresh = etag_matches(headers["ETag"], environ.get("HTTP_IF_NONE_MATCH", ""))
            is_gzipped = self._negotiate(environ, headers, body)
            if is_fresh:
                status, body = HTTPStatus.NOT_MODIFIED, b""
            elif is_gzipped:
                headers["Content-Encoding"] = "gzip"
                body = gzip.compress(body, _GZIP_LEVEL, mtime=0)
        if status not in (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED):
            headers["Content-Length"] = str(len(body))
        start_response(f"{status.value} {status.phrase}", list(headers.items()))
        return [b"" if method == "HEAD" else body]

    def _negotiate(self, environ: WSGIEnvironment, headers: dict[str, str], body: bytes) -> bool:
        """Whether to compress the body. Updates Vary and ETag in `headers` to match."""
        content_type, cookie = headers.get("Content-Type", ""), environ.get("HTTP_COOKIE", "")
        if not (self._compresses and may_compress(body, content_type, cookie)):
            return False
        headers["Vary"] = ", ".join(filter(None, [headers.get("Vary"), "Accept-Encoding"]))
        is_wanted = accepts_gzip(environ.get("HTTP_ACCEPT_ENCODING", ""))
        if is_wanted and "ETag" in headers:
            headers["ETag"] = f"W/{headers['ETag']}"  # weak: same content, different bytes
        return is_wanted

    def _refusal(self, environ: WSGIEnvironment, error: HttpError) -> Any:
        """The API answers in JSON. Anywhere else, the catch-all page explains."""
        if environ["PATH_INFO"].startswith(API_ROOT) or _CATCH_ALL not in self._app.routes:
            return problem_response(error).to_dict()
        as_get = {**environ, "REQUEST_METHOD": "GET", "CONTENT_LENGTH": "0"}
        event = self._event(as_get, (_CATCH_ALL, {"rest": ""}))
        event["requestContext"] |= {"refusal": error, "refused": environ["REQUEST_METHOD"]}
        return self._app(event, None)

    def _event(
        self, environ: WSGIEnvironment, route: tuple[str, dict[str, str]] | None = None
    ) -> dict[str, Any]:
        """The request as an API Gateway REST event, the only format that Chalice reads."""
        method = environ["REQUEST_METHOD"]
        resource, parameters = route or self._match(method, environ["PATH_INFO"])
        headers = {
            name.removeprefix("HTTP_").replace("_", "-"): value
            for name, value in environ.items()
            if name.startswith("HTTP_") or name == "CONTENT_TYPE"
        }
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if length > MAX_BODY_BYTES:
            detail = f"A request's body may have {MAX_BODY_BYTES:,} bytes."
            raise HttpError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
        return {
            "requestContext": {
                "resourcePath": resource,
                "httpMethod": method,
                "path": environ["PATH_INFO"],
                "query": environ.get("QUERY_STRING", ""),
                "scheme": environ["wsgi.url_scheme"],
                "address": environ.get("REMOTE_ADDR", ""),
            },
            "pathParameters": parameters,
            "multiValueQueryStringParameters": parse_qs(environ.get("QUERY_STRING", "")),
            "headers": headers,
            "body": environ["wsgi.input"].read(length),
            "stageVariables": None,
        }

    def _match(self, method: str, path: str) -> tuple[str, dict[str, str]]:
        # WSGI hands over the path's bytes as Latin-1.
        path = path.encode("latin-1").decode(errors="replace")
        for resource, prefix in self._prefixes.items():
            if path.startswith(prefix) and (match := _pattern(resource).fullmatch(path)):
                allowed = self._app.routes[resource]
                if method not in allowed:
                    raise HttpError(
                        HTTPStatus.METHOD_NOT_ALLOWED,
                        f"This address takes {', '.join(allowed)}.",
                        {"Allow": ", ".join(allowed)},
                    )
                return resource, match.groupdict()
        raise HttpError(HTTPStatus.NOT_FOUND, "Nothing is served here. /docs lists the routes.")


@cache
def _pattern(resource: str) -> re.Pattern[str]:
    """Compiled on first use, as a cold start needs few of them."""
    return re.compile(_PARAMETER.sub(_parameter_pattern, re.escape(resource)))


def _parameter_pattern(parameter: re.Match[str]) -> str:
    if parameter[1] == "rest":
        return f"(?!{API_ROOT[1:]})(?P<rest>.*)"  # the API answers unknown addresses in JSON
    return f"(?P<{parameter[1]}>[^/]+)"
