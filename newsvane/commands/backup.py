import signal
from pathlib import Path
from typing import Annotated

import typer

from newsvane.terminal import describe, progress_bar, tell


def backup(
    file: Annotated[Path, typer.Argument(help="An earlier backup there is replaced.")],
) -> None:
    """Save everything in one file, while the site goes on running.

    It holds password hashes and feed addresses, so only you can read it.
    """
    from newsvane.backup.saving import back_up
    from newsvane.home import data_folder, open_home
    from shared.runtime.jobs import Run

    _clean_up_on_sigterm()
    store, settings = open_home()
    if folder := data_folder(settings):
        folder.check()
    with progress_bar("backup") as progress:
        counts = back_up(Run(store, settings, progress=progress), file)
    tell(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB). {describe(counts).capitalize()}")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `newsvane backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace everything that the store holds.")
    ] = False,
) -> None:
    """Fill an empty store, embedded or deployed, from a backup.

    If it is interrupted, run it again.
    """
    from newsvane.backup.restoring import restore_site
    from newsvane.home import home_settings

    _clean_up_on_sigterm()
    with progress_bar("restore") as progress:
        counts = restore_site(home_settings(), file, replace=replace, report=progress)
    tell(f"Restored {file}. {describe(counts).capitalize()}")


def _clean_up_on_sigterm() -> None:
    """Treats SIGTERM as Ctrl+C, so that a draft is deleted on the way out."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
