"""`newsvane categories`: the site's sections."""

from typing import Annotated

import typer

from newsvane.terminal import inert, tell

app = typer.Typer(no_args_is_help=True, help="Rename and merge categories.")


@app.command()
def rename(
    old: Annotated[str, typer.Argument(help="Its present name.")],
    new: Annotated[str, typer.Argument(help="If a category has this name, the two are merged.")],
) -> None:
    """Rename a category, or merge it into another."""
    from newsvane.home import open_home
    from shared.services.categories import rename_category

    store, _ = open_home()
    name, is_merged = rename_category(store, old, new)
    tell(
        f"{'Merged into' if is_merged else 'Renamed to'} {inert(name)}. "
        "`newsvane run` or `newsvane serve` moves its articles."
    )
