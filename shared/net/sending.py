"""One request to a destination, within the fetcher's limits of time and address."""

import time
from collections.abc import Mapping
from http.client import responses
from typing import NamedTuple

from urllib3.util import parse_url

from shared.core.errors import DeliveryError, FeedError
from shared.core.version import VERSION
from shared.net.addresses import Resolver, permitted_addresses, resolved_by, system_resolver
from shared.net.fetching import as_feed_errors, basic_auth, endpoint, exchange

MAX_SECONDS = 15
# Only chat services' answers are used, and those are small.
_MAX_ANSWER_BYTES = 64 * 1024
_HEADERS = {"user-agent": f"Newsvane/{VERSION} (notifications)", "connection": "close"}


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def failure(self) -> DeliveryError | None:
        if 200 <= self.status < 300:
            return None
        status = f"{self.status} {responses.get(self.status, '')}".strip()
        advice = " Redirects are not followed." if 300 <= self.status < 400 else ""
        asked = self.headers.get("retry-after", "").strip()
        wait = int(asked[:9]) if asked.isascii() and asked.isdigit() else 0
        return DeliveryError(f"It answered {status}.{advice}", status=self.status, wait=wait)


def send(
    method: str,
    address: str,
    headers: Mapping[str, str],
    body: bytes | None,
    *,
    may_be_private: bool,
    resolve: Resolver = system_resolver,
) -> Answer:
    """Follows no redirect. Raises DeliveryError if no answer comes."""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        with as_feed_errors(deadline, MAX_SECONDS):
            url = parse_url(address)
            addresses = permitted_addresses(
                *endpoint(url), trusted=may_be_private, resolve=resolved_by(deadline, resolve)
            )
            given = {name.lower(): value for name, value in headers.items()}
            sent = basic_auth(url, url) | given | _HEADERS
            with exchange(url, addresses, sent, deadline, method, body) as reply:
                return Answer(reply.status, reply.headers, reply.read(_MAX_ANSWER_BYTES))
    except FeedError as error:
        raise DeliveryError(str(error)) from None
