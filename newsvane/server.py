"""Serves the site and the API, with the scheduler beside them."""

import gc
import signal
from collections.abc import Callable
from contextlib import nullcontext
from ipaddress import IPv4Address, IPv6Address, ip_address

from functions.api.http.calls import Site
from functions.api.warming import warming
from newsvane import DEFAULT_HOST
from newsvane.listening import listen
from newsvane.scheduler import scheduling
from newsvane.terminal import log_to_terminal
from shared.core.errors import InvalidInputError
from shared.core.settings import Settings
from shared.storage.store import Store


def serve(
    store: Store,
    settings: Settings,
    port: int,
    announce: Callable[[str], None],
    host: str = DEFAULT_HOST,
) -> None:
    """Serves until interrupted. Only the embedded store gets the scheduler."""
    log_to_terminal()
    address, embedded = _address(host), settings.table is None
    # Beyond loopback, anyone could send `Host: localhost` and pass for the lone user.
    site = Site(store, settings, local=embedded and address.is_loopback)
    server = listen(site, port, str(address))
    gc.freeze()  # or each full collection would stop a request to look through every module
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scheduling(store, settings) if embedded else nullcontext(), warming(site):
        announce(f"http://{_as_in_url(address)}:{server.effective_port}")  # type: ignore[attr-defined]
        server.run()


def _address(host: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address(DEFAULT_HOST if host.lower() == "localhost" else host.strip("[]"))
    except ValueError:
        raise InvalidInputError(
            f"--host takes one of this machine's IP addresses, or 0.0.0.0 for all, not {host!r}. "
            "The site's public name goes in NEWSVANE_BASE_URL."
        ) from None


def _as_in_url(address: IPv4Address | IPv6Address) -> str:
    """Browsers refuse the address that stands for all of them, so loopback is named instead."""
    if address.version == 4:
        return DEFAULT_HOST if address.is_unspecified else str(address)
    return "[::1]" if address.is_unspecified else f"[{address}]"
