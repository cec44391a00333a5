"""Serves the API on loopback, with the scheduler beside it."""

import signal
from collections.abc import Callable
from contextlib import nullcontext

from functions.api.http.calls import Site
from newsvane.listening import listen
from newsvane.scheduler import scheduling
from newsvane.terminal import log_to_terminal
from shared.core.settings import Settings
from shared.storage.store import Store


def serve(store: Store, settings: Settings, port: int, announce: Callable[[str], None]) -> None:
    """Serves until interrupted. Only the embedded store gets the scheduler and local-user mode."""
    log_to_terminal()
    embedded = settings.table is None
    server = listen(Site(store, settings, local=embedded), port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with scheduling(store, settings) if embedded else nullcontext():
        announce(f"http://127.0.0.1:{server.effective_port}")  # type: ignore[attr-defined]
        server.run()
