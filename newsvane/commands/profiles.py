"""`newsvane profiles`: shows what the profiles have learned, and rolls them back."""

from itertools import zip_longest
from typing import Annotated

import typer

from newsvane.terminal import AsJson, print_json, print_table, tell
from shared.core.times import to_iso

app = typer.Typer(no_args_is_help=True, help="See what has been learned, and undo it.")

Category = Annotated[str | None, typer.Option(help="Only this category.")]


@app.command()
def show(category: Category = None, as_json: AsJson = False) -> None:
    """Show what the community cares about, and how well last week's predictions held."""
    from newsvane.home import open_home
    from shared.services.insight import insight_into
    from shared.services.lists import Lists
    from shared.services.predictions import Predictor

    store, settings = open_home()
    insight = insight_into(store, Lists(store), Predictor(store, settings), category)
    if as_json:
        print_json(insight.model_dump())
        return
    columns = insight.liked, insight.disliked, insight.rising, insight.falling
    if not any(columns):
        tell(
            "No subject stands out yet."
            if insight.learned_from
            else "No votes have been learned yet."
        )
        return
    labels = ([interest.label for interest in column] for column in columns)
    print_table(["Liked", "Disliked", "Rising", "Falling"], zip_longest(*labels))
    for week in insight.weeks[-1:]:
        print(
            f"In the week to {week.ended[:10]}, the predictions for {week.articles:,} articles "
            f"had a Spearman correlation of {week.spearman:.2f} with their votes."
        )


@app.command()
def versions() -> None:
    """List the earlier versions of the profiles that are kept."""
    from newsvane.home import open_home
    from shared.storage.snapshots.profiles import JOB

    store, _ = open_home()
    rows = [
        (
            version.number,
            to_iso(version.replaced_at),
            version.profiles.ranker,
            len(version.profiles),
        )
        for version in store.profiles.versions(store.heads.read(JOB))
    ]
    if rows:
        print_table(["Version", "Served until", "Ranker", "Profiles"], rows)
    else:
        tell("There are none yet. Each run of adapt that learns something keeps one.")


@app.command()
def rollback(
    to: Annotated[int | None, typer.Option(help="By default, the one before the present.")] = None,
    category: Category = None,
) -> None:
    """Go back to an earlier version of the profiles, and rescore the lists.

    The votes learned since are kept. `newsvane run adapt --rebuild` learns them again.
    """
    from functions.adapt.versions import roll_back
    from functions.score.job import score
    from newsvane.home import open_home
    from shared.core.records import category_key
    from shared.models.popularity.profile_set import profile_name
    from shared.runtime.jobs import Run

    run = Run(*open_home())
    version = roll_back(run, to, category and profile_name(category_key(category)))
    score(run)
    tell(
        f"Went back to version {version.number}, which served until {to_iso(version.replaced_at)}."
    )
