"""Finds the store that a command works on: the embedded one, or a deployed stack's."""

import os
from contextlib import suppress

from newsvane import DEFAULT_PORT
from shared.core.errors import NotFoundError
from shared.core.settings import Settings, load_settings
from shared.storage.backends.embedded.folder import DataFolder
from shared.storage.store import Store, open_store

_SERVED_AT = "address"


def open_home(*, create: bool = False, even_if_closed: bool = False) -> tuple[Store, Settings]:
    """Refuses a store that an unfinished restore has closed, and a folder that holds none."""
    settings = home_settings()
    folder = data_folder(settings)
    if folder and not create and not folder.holds_store():
        raise NotFoundError(
            f"There is no site in {folder.path.absolute()}. Check NEWSVANE_DATA_DIR, or start one "
            "with `newsvane serve`, `newsvane feeds add` or `newsvane restore`."
        )
    store = open_store(settings)
    if not even_if_closed:
        store.restores.check_open()
    return store, settings


def home_settings(*, served_here: bool = False) -> Settings:
    """With `served_here`, a stack's data is at this machine's address and not at the stack's."""
    settings = load_settings()
    if settings.stack:
        from infra.stack import Stack  # imported late, so the embedded store loads no boto3

        site = Stack(settings.stack).site()
        address = {} if served_here else {"NEWSVANE_BASE_URL": site.address}
        # The stack's own settings win, so that a job run from here does what its Lambda would.
        settings = load_settings({**os.environ, **site.environment, **address})
    return settings


def data_folder(settings: Settings) -> DataFolder | None:
    """The embedded store's folder. None if the data is on AWS."""
    on_aws = settings.table or settings.bucket or settings.queue_url
    return None if on_aws else DataFolder(settings.data_dir)


def site_address(settings: Settings) -> str:
    """Where readers reach the site, for links that a command prints."""
    if settings.base_url:
        return settings.base_url
    try:
        return (settings.data_dir / _SERVED_AT).read_text()
    except OSError:
        return f"http://127.0.0.1:{DEFAULT_PORT}"


def remember_address(settings: Settings, url: str) -> None:
    """Notes where `serve` listens, so that other commands' links lead there."""
    if data_folder(settings):
        with suppress(OSError):  # a full disk must not stop the site from being read
            (settings.data_dir / _SERVED_AT).touch(mode=0o600)
            (settings.data_dir / _SERVED_AT).write_text(url)
