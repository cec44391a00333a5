"""One GET, within limits of time, size, redirects and address."""

import hashlib
import http.client
import socket
import ssl
import string
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException, responses
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote, unquote, urljoin

import certifi
from urllib3 import HTTPResponse, exceptions
from urllib3.connection import HTTPConnection
from urllib3.util import Url, make_headers, parse_url

from shared.core.errors import FeedError, StatusError
from shared.core.records import MAX_URL_LENGTH
from shared.core.version import VERSION
from shared.net.addresses import Resolver, permitted_addresses, resolved_by, system_resolver
from shared.net.cookies import Cookies
from shared.net.links import DEFAULT_PORTS, normalised

MAX_SECONDS = 20
MAX_REDIRECTS = 5
# After decompression. A podcast's whole archive, the largest kind of feed, nears 15 MB.
MAX_BYTES = 16 * 1024 * 1024

# A larger body waits on disk, so that many fetches at once need little memory.
_IN_MEMORY_BYTES = 1024 * 1024
_CHUNK_BYTES = 64 * 1024
# Leaves time for a host's next address when its first is unreachable.
_CONNECT_SECONDS = 7
# Real validators have under 100 characters; they are stored with the feed.
_MAX_VALIDATOR_LENGTH = 256

# Loading root certificates takes tens of milliseconds. The lock makes only one thread do it.
_LOADING_ROOTS = threading.Lock()

_HEADERS = {
    **make_headers(accept_encoding=True, user_agent=f"Newsvane/{VERSION} (feed reader)"),
    "accept": "application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8",
    "connection": "close",
}
_PAGE_HEADERS = {**_HEADERS, "accept": "text/html, application/xhtml+xml"}
_PERMANENT = 301, 308


@dataclass(frozen=True)
class Download:
    url: str  # where redirects ended
    content_type: str
    digest: bytes
    file: IO[bytes]  # the receiver closes it


@dataclass(frozen=True)
class Response:
    etag: str | None
    last_modified: str | None
    download: Download | None  # None if the server says that nothing has changed
    lasting_url: str  # the address for the next poll, after any permanent redirects
    is_discovered: bool = False  # the address gave a web page, and the feed was found from it


class _FinalResponse(http.client.HTTPResponse):
    """Skips every interim answer, such as 103 Early Hints. http.client skips only 100 Continue."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, http.client.CONTINUE if status < 200 else status, reason


def fetch(
    address: str,
    *,
    given: str | None = None,
    may_be_private: bool = True,
    etag: str | None = None,
    last_modified: str | None = None,
    seconds: float = MAX_SECONDS,
    max_bytes: int = MAX_BYTES,
    only_pages: bool = False,
    check: Callable[[str], None] = lambda url: None,
    resolve: Resolver = system_resolver,
) -> Response:
    """GETs `address`. Raises FeedError, as may `check`, which is called before each request.

    `given` is the address that an administrator gave, whose host and port alone `may_be_private`.
    It is `address` itself unless stated; an empty one trusts nothing.
    """
    deadline = time.monotonic() + seconds
    validators = {"if-none-match": etag, "if-modified-since": last_modified}
    conditions = {name: value for name, value in validators.items() if value}
    with as_feed_errors(deadline, seconds):
        url, home = parse_url(address), parse_url(address if given is None else given)
        lasting, is_permanent, cookies = address, True, Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            trusted = may_be_private and bool(home.host) and endpoint(url) == endpoint(home)
            addresses = permitted_addresses(
                *endpoint(url), trusted=trusted, resolve=resolved_by(deadline, resolve)
            )
            check(url.url)
            credentials = basic_auth(home, url)
            headers = (_PAGE_HEADERS if only_pages else _HEADERS) | conditions | credentials
            with exchange(url, addresses, headers | cookies.header(url), deadline) as reply:
                if location := reply.get_redirect_location():
                    cookies.take(url, reply)
                    url = _redirected(url, location)
                    is_permanent &= reply.status in _PERMANENT and len(url.url) <= MAX_URL_LENGTH
                    if is_permanent:
                        # Drop the validators: only a body shows that the new address is a feed.
                        lasting, conditions = _as_saved(home, url), {}
                    continue
                new_etag, modified = _validator(reply, "etag"), _validator(reply, "last-modified")
                if reply.status == 304 and conditions:
                    return Response(new_etag or etag, modified or last_modified, None, lasting)
                _check_answer(reply, only_pages)
                return Response(new_etag, modified, _download(url, reply, max_bytes), lasting)
        raise FeedError(f"It redirects more than {MAX_REDIRECTS} times.")


def _as_saved(given: Url, url: Url) -> str:
    """The address to store. It keeps a password that applies there, so an exported list works."""
    auth = given.auth if basic_auth(given, url) else None
    return normalised(url._replace(auth=auth))


def endpoint(url: Url) -> tuple[str, int]:
    return str(url.host).strip("[]"), url.port or DEFAULT_PORTS[str(url.scheme)]


def basic_auth(given: Url, url: Url) -> dict[str, str]:
    """The basic auth header, only if `url` is on the server of `given` or is its https upgrade."""
    if not given.auth:
        return {}
    same = (url.scheme, endpoint(url)) == (given.scheme, endpoint(given))
    upgraded = url.scheme == "https" and url.host == given.host and not (url.port or given.port)
    if not (same or upgraded):
        return {}
    user, _, password = given.auth.partition(":")
    return make_headers(basic_auth=f"{unquote(user, 'latin-1')}:{unquote(password, 'latin-1')}")


def _redirected(url: Url, location: str) -> Url:
    # http.client decodes headers as Latin-1, so encoding as Latin-1 restores the original bytes.
    escaped = quote(location, safe=string.punctuation, encoding="latin-1")
    target = parse_url(urljoin(url.url, escaped))
    if target.scheme not in DEFAULT_PORTS or not target.host:
        raise FeedError("It redirects to something other than an http or https address.")
    return target


@contextmanager
def exchange(
    url: Url,
    addresses: list[str],
    headers: dict[str, str],
    deadline: float,
    method: str = "GET",
    body: bytes | None = None,
) -> Iterator[HTTPResponse]:
    """One request to one of the addresses, which is cut off at the deadline."""
    host, port = endpoint(url)
    with closing(HTTPConnection(host, port, timeout=MAX_SECONDS)) as connection:
        connection.default_port = DEFAULT_PORTS[str(url.scheme)]  # type: ignore[misc]
        connection.response_class = _FinalResponse
        connection.sock = plain = _connect(addresses, port, deadline)
        with _shut_down_at(plain, deadline):
            if url.scheme == "https":
                with _LOADING_ROOTS:
                    context = tls_context()
                connection.sock = context.wrap_socket(plain, server_hostname=host.rstrip("."))
            connection.request(method, url.request_uri, body, headers, preload_content=False)
            with connection.getresponse() as reply:
                yield reply


def _connect(addresses: list[str], port: int, deadline: float) -> socket.socket:
    failure: OSError = TimeoutError()
    for address in addresses:
        if (left := deadline - time.monotonic()) > 0:
            try:
                return socket.create_connection((address, port), min(left, _CONNECT_SECONDS))
            except OSError as error:
                failure = error
    raise failure


@contextmanager
def _shut_down_at(connected: socket.socket, deadline: float) -> Iterator[None]:
    """Shuts the socket at the deadline. Its own timeout restarts with every byte received."""

    def cut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    with connected.dup() as handle:  # a duplicate, as wrap_socket() detaches the original
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
    if time.monotonic() >= deadline:
        raise TimeoutError  # a body with no stated length looks complete when it is cut


@cache
def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # some Pythons come with no roots
    # Python 3.13 sets this flag, which refuses certificates that browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _check_answer(reply: HTTPResponse, only_pages: bool) -> None:
    if not 200 <= reply.status < 300:
        status = f"{reply.status} {responses.get(reply.status, '')}".strip()
        retry_after = reply.headers.get("retry-after", "").strip()
        raise StatusError(f"The server answered {status}.", reply.status, retry_after)
    if only_pages and "html" not in reply.headers.get("content-type", "html").lower():
        raise FeedError("It is not a web page.")


def _download(url: Url, reply: HTTPResponse, max_bytes: int) -> Download:
    digest = hashlib.sha256()
    with ExitStack() as on_failure:
        file = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        for chunk in reply.stream(_CHUNK_BYTES):
            digest.update(chunk)
            file.write(chunk)
            if file.tell() > max_bytes:
                raise FeedError(f"It is larger than {max_bytes // 2**20} MB.")
        file.seek(0)
        on_failure.pop_all()
    return Download(url.url, reply.headers.get("content-type", ""), digest.digest()[:16], file)


def _validator(reply: HTTPResponse, header: str) -> str | None:
    value = reply.headers.get(header, "").strip()
    return value if 0 < len(value) <= _MAX_VALIDATOR_LENGTH and value.isprintable() else None


@contextmanager
def as_feed_errors(deadline: float, seconds: float) -> Iterator[None]:
    """Turns network errors into FeedErrors, dropping messages that could quote a secret URL."""
    try:
        yield
    except (OSError, HTTPException, exceptions.HTTPError, ValueError) as error:
        if time.monotonic() >= deadline:
            raise FeedError(f"It did not arrive within {seconds:g} seconds.") from None
        raise FeedError(_describe(error)) from None


def _describe(error: Exception) -> str:
    match error:
        case socket.gaierror():
            return "Its host name could not be found."
        case ssl.SSLCertVerificationError():
            return f"Its certificate is not valid: {error.verify_message.rstrip('.')}."
        case ssl.SSLError() | exceptions.SSLError():
            return "A secure connection could not be made."
        case TimeoutError():
            return "The server did not answer in time."
        case OSError(strerror=str(reason)):
            return f"The connection failed: {reason}."
        case exceptions.DecodeError():
            return "Its compression is damaged."
        case ValueError():
            return "It leads to a malformed address."
    return "The server's answer was cut short or was not HTTP."
