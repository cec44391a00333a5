"""The `newsvane` command."""

import io
import os
import sys
from typing import Annotated

import typer

from newsvane.commands import (
    articles,
    backup,
    categories,
    demo,
    deploy,
    destroy,
    eval_first_week,
    eval_popularity,
    eval_readers,
    eval_search,
    eval_stories,
    eval_topics,
    feeds,
    profiles,
    readers,
    repair,
    run,
    search,
    serve,
    status,
    webhooks,
)
from newsvane.terminal import complain
from shared.core.errors import NewsvaneError
from shared.core.version import VERSION

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(run.run)
# Unknown options are allowed because a query may hold -word.
app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
    search.search
)
app.command()(search.reindex)
for operation in (
    status.status,
    backup.backup,
    backup.restore,
    repair.repair,
    deploy.deploy,
    destroy.destroy,
):
    app.command(rich_help_panel="Operating")(operation)
app.add_typer(feeds.app, name="feeds")
app.add_typer(categories.app, name="categories")
app.add_typer(articles.app, name="articles")
app.add_typer(profiles.app, name="profiles")
app.add_typer(readers.app, name="readers")
app.add_typer(webhooks.app, name="webhooks")

evaluations = typer.Typer(no_args_is_help=True, help="Measure the models on your own data.")
evaluations.command("first-week")(eval_first_week.first_week)
evaluations.command("popularity")(eval_popularity.popularity)
evaluations.command("readers")(eval_readers.readers)
evaluations.command("search")(eval_search.search)
evaluations.command("stories")(eval_stories.stories)
evaluations.command("topics")(eval_topics.topics)
app.add_typer(evaluations, name="eval")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"newsvane {VERSION}")
        raise typer.Exit


@app.callback()
def newsvane(
    stack: Annotated[
        str | None, typer.Option(help="Work on this deployed stack, not on the embedded store.")
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Ranks a community's news the moment it arrives, from what it voted for before.

    Start with `newsvane demo`. Settings are NEWSVANE_* variables; NEWSVANE_DATA_DIR holds the data.
    """
    if stack:
        os.environ["NEWSVANE_STACK"] = stack


def main() -> None:
    # The matrices are small, and on a busy machine BLAS threads mostly wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as JSON and OPML must be, whatever the locale
    try:
        app()
    except NewsvaneError as error:
        complain(str(error))
        raise SystemExit(1) from None
