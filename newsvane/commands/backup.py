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
    from newsvane.home import open_home
    from shared.runtime.jobs import Run

    with progress_bar("backup") as progress:
        counts = back_up(Run(*open_home(), progress=progress), file)
    tell(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB). {describe(counts).capitalize()}")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `newsvane backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="First delete everything that the store holds.")
    ] = False,
) -> None:
    """Fill an empty store, embedded or deployed, from a backup.

    If it is interrupted, run it again and it goes on from where it was.
    """
    from newsvane.backup.restoring import restore_from
    from newsvane.home import open_home
    from shared.runtime.jobs import Run

    with progress_bar("restore") as progress:
        counts = restore_from(Run(*open_home(), progress=progress), file, replace=replace)
    tell(f"Restored {file}. {describe(counts).capitalize()}")
