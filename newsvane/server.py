"""Serves the API on loopback, with the scheduler beside it."""

import signal
from collections.abc import Callable
from contextlib import nullcontext

from waitress.server import BaseWSGIServer, create_server

from functions.api.app import create_app
from functions.api.http.bridge import MAX_BODY_BYTES
from functions.api.http.calls import Site
from newsvane.scheduler import scheduling
from newsvane.terminal import log_to_terminal
from shared.core.errors import InvalidInputError
from shared.core.settings import Settings
from shared.storage.store import Store

_THREADS = 8


def listen(site: Site, port: int) -> BaseWSGIServer:
    try:
        server = create_server(
            create_app(site),
            host="127.0.0.1",
            port=port,
            threads=_THREADS,
            ident="",
            # Keep X-Forwarded-*, or visitors through a proxy would pass for the local user.
            clear_untrusted_proxy_headers=False,
            # Above the API's own limit, so that most oversized bodies get its clearer error.
            max_request_body_size=4 * MAX_BODY_BYTES,
        )
    except OSError as error:
        raise InvalidInputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    assert isinstance(server, BaseWSGIServer)
    return server


def serve(store: Store, settings: Settings, port: int, announce: Callable[[str], None]) -> None:
    """Serves until interrupted. Only the embedded store gets the scheduler and local-user mode."""
    log_to_terminal()
    embedded = settings.table is None
    server = listen(Site(store, settings, local=embedded), port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scheduling(store, settings) if embedded else nullcontext():
        announce(f"http://127.0.0.1:{server.effective_port}")  # type: ignore[attr-defined]
        server.run()
