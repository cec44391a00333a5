"""Finds the store that a command works on: the embedded one, or a deployed stack's."""

import os

from newsvane import DEFAULT_PORT
from shared.core.settings import Settings, load_settings
from shared.storage.store import Store, open_store


def open_home() -> tuple[Store, Settings]:
    settings = load_settings()
    if settings.stack:
        from infra.stack import Stack  # imported late, so the embedded store loads no boto3

        # The stack's own settings win, so that a job run from here does what its Lambda would.
        settings = load_settings({**os.environ, **Stack(settings.stack).environment()})
    return open_store(settings), settings


def site_address(settings: Settings) -> str:
    """Where readers reach the site, for links that a command prints."""
    if settings.base_url is None and settings.stack:
        from infra.stack import Stack

        return Stack(settings.stack).address()
    return settings.base_url or f"http://127.0.0.1:{DEFAULT_PORT}"
