"""`newsvane repair`: checks the store, and rebuilds what is derived."""

import typer

from newsvane.terminal import complain, log_to_terminal, progress_bar, tell

_IDS_SHOWN = 10


def repair() -> None:
    """Check the whole store, and rebuild whatever is missing or damaged.

    The site can go on running. Articles, votes, accounts and first scores are never changed.
    """
    from newsvane.home import data_folder, open_home
    from newsvane.repair import repairing
    from newsvane.runner import tune_process_for_jobs
    from shared.runtime.jobs import Run

    log_to_terminal()
    tune_process_for_jobs()
    store, settings = open_home()
    if folder := data_folder(settings):
        folder.check()
    with progress_bar("repair") as progress:
        report = repairing.repair(Run(store, settings, progress=progress))

    for label, count in report.mended.items():
        tell(f"{label.capitalize()}: {count:,}")
    if report.unreadable:
        complain(
            f"The records of {len(report.unreadable):,} article(s) are damaged, and cannot be made "
            f"again: {', '.join(report.unreadable[:_IDS_SHOWN])}. Restore a backup."
        )
        raise typer.Exit(1)
    for name in dict.fromkeys(damage.name for damage in report.rebuilt):
        tell(f"Was missing or damaged: {name}")
    tell("The store is whole again." if report.rebuilt or report.mended else "Nothing is damaged.")
