"""Which machines Newsvane may connect to."""

import re
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from shared.core.errors import FeedError, PrivateAddressError

Resolver = Callable[[str, int], list[str]]

# AWS's instance metadata and DNS over IPv6, which unlike their IPv4 addresses are not link-local.
_AWS_LOCAL_SERVICES = ip_network("fd00:ec2::/32")
_NAT64 = ip_network("64:ff9b::/96")
# Names that nobody can register: a single word, or one under a suffix kept for private networks.
_LOCAL_NAME = re.compile(r"[^.]+|.+\.(?:localhost|local|internal|lan|home|corp|home\.arpa)")
_LOOKUP_SECONDS = 5


def system_resolver(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def resolved_by(deadline: float, resolve: Resolver) -> Resolver:
    """Adds a deadline. A DNS lookup cannot be interrupted, so it runs on a daemon thread."""

    def in_time(host: str, port: int) -> list[str]:
        answer: Future[list[str]] = Future()

        def look_up() -> None:
            try:
                answer.set_result(resolve(host, port))
            except Exception as error:  # noqa: BLE001 - it is raised again below
                answer.set_exception(error)

        threading.Thread(target=look_up, daemon=True).start()
        return answer.result(deadline - time.monotonic())

    return in_time


def permitted_addresses(host: str, port: int, *, trusted: bool, resolve: Resolver) -> list[str]:
    """The IP addresses to connect to. Resolving the name again would allow DNS rebinding."""
    resolved = resolve(host, port)
    permitted = [address for address in resolved if _is_permitted(_destination(address), trusted)]
    if permitted:
        return permitted
    if trusted:
        raise FeedError(f"{host} has a link-local or reserved address, which is never fetched.")
    raise PrivateAddressError(f"It leads to {host}:{port}, which is not a public address.")


def is_private_by_name(url: str) -> bool:
    """Whether the host is private on its face, like 10.0.0.2 or nas.local. Looks nothing up."""
    host = urlsplit(url).hostname or ""
    try:
        return not _is_permitted(_destination(host), trusted=False)
    except ValueError:
        return _LOCAL_NAME.fullmatch(host) is not None


def is_private_now(url: str) -> bool | None:
    """Whether the host is private at present. None if its name cannot be looked up."""
    if is_private_by_name(url):
        return True
    resolve = resolved_by(time.monotonic() + _LOOKUP_SECONDS, system_resolver)
    try:
        addresses = resolve(urlsplit(url).hostname or "", 0)
    except (OSError, ValueError):
        return None
    return not any(_is_permitted(_destination(address), trusted=False) for address in addresses)


def _destination(numeric: str) -> IPv4Address | IPv6Address:
    """Parses an IP address, unwrapping IPv4 that is embedded in IPv6 (NAT64, mapped or 6to4)."""
    address = ip_address(numeric)
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_permitted(address: IPv4Address | IPv6Address, trusted: bool) -> bool:
    if address.is_link_local or address.is_multicast or address in _AWS_LOCAL_SERVICES:
        return False
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return trusted or (address.is_global and not address.is_reserved and not site_local)
