"""`newsvane run`: the jobs, now rather than on their schedules."""

from enum import StrEnum
from typing import Annotated

import typer

from newsvane.terminal import describe, log_to_terminal, tell


class JobName(StrEnum):
    AGGREGATE = "aggregate"
    SCORE = "score"
    SEARCH = "search"
    ADAPT = "adapt"
    NOTIFY = "notify"


def run(
    job: Annotated[
        JobName | None, typer.Argument(case_sensitive=False, help="Leave it out to run them all.")
    ] = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Poll feeds and retry webhooks early, and learn from votes under a day old.",
        ),
    ] = False,
    rebuild: Annotated[
        bool,
        typer.Option(
            "--rebuild", help="With adapt: learn afresh from the stored features and all the votes."
        ),
    ] = False,
) -> None:
    """Run one job, or all of them, until no work is left.

    aggregate polls the feeds, score ranks, search indexes, adapt learns from the votes, and
    notify sends webhooks and digests.
    """
    from newsvane.home import open_home
    from newsvane.runner import run_jobs
    from shared.runtime.jobs import Run

    if rebuild and job is not JobName.ADAPT:
        raise typer.BadParameter("it goes with adapt: newsvane run adapt", param_hint="--rebuild")
    log_to_terminal()
    for name, counts in run_jobs(Run(*open_home(), force=force), job, rebuild=rebuild).items():
        tell(f"{name:<10}{describe(counts)}")
