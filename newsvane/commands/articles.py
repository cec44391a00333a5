"""`newsvane articles`: bring articles in, read them, and take them out."""

from pathlib import Path
from typing import Annotated

import typer

from newsvane.commands import files
from newsvane.importing.dialect import Dialect
from newsvane.terminal import AsJson, print_json, print_table, progress_bar, tell
from shared.core.batches import batched
from shared.core.errors import InvalidInputError
from shared.core.times import system_clock, to_datetime
from shared.models.lists.sorts import Sort

app = typer.Typer(no_args_is_help=True, help="Import, list, moderate and export articles.")

# Articles per step of the progress bar; a multiple of the store's own batch size.
_IMPORT_STEP = 990


@app.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="CSV, JSON Lines, a JSON array, or an export of stars.")
    ],
    reader: Annotated[
        str | None, typer.Option(metavar="NAME", help="Makes the stars this reader's, in private.")
    ] = None,
    column: files.Headings = None,
    date_order: files.Order = None,
    decimal_mark: files.Mark = None,
    encoding: files.Encoding = Dialect.encoding,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the file, and store nothing.")
    ] = False,
) -> None:
    """Add articles from a file. Rows with votes are history, which the next run learns.

    Needs title, and takes id, published, text, summary, url, source, category, author, image,
    comments_url, enclosures, votes, initial_votes and hour_votes.

    Or give an export of starred articles from Feedly, Inoreader, FreshRSS or Miniflux. With
    --reader, they become that reader's bookmarks. Without it, they become everyone's articles.

    Bad rows are reported by line and the rest are added. A second import adds only what is new.
    """
    from newsvane.importing.kinds import is_table, rereadable

    dialect = files.dialect_of(column, encoding, date_order, decimal_mark)
    with rereadable(file) as path:
        # Whoever names columns says that the file is a table.
        if not (column or is_table(path)):
            _import_stars(path, reader, dry_run=dry_run)
        elif reader is None:
            _import_table(path, dialect, dry_run=dry_run)
        else:
            raise InvalidInputError(
                "--reader needs an export of starred articles from Feedly, Inoreader, FreshRSS or "
                "Miniflux, and this file is not one. Nothing was imported."
            )


def _import_table(file: Path, dialect: Dialect, *, dry_run: bool) -> None:
    from newsvane.home import open_home
    from newsvane.importing.articles import read_articles

    store = None if dry_run else open_home(create=True)[0]
    with read_articles(file, system_clock(), dialect) as articles:
        files.tell_remarks([articles.sheet])
        tell(f"Good rows: {len(articles):,}, of which {articles.with_votes:,} have votes.")
        if store and articles:
            added, left = 0, len(articles)
            with progress_bar("import") as progress:
                for batch in batched(articles, _IMPORT_STEP):
                    added += store.articles.add(batch)
                    left -= len(batch)
                    progress(len(batch), left)
            tell(f"Added {added:,}; {len(articles) - added:,} were there already.")
            if added:
                tell("`newsvane run` scores them and learns their votes.")
    files.fail_on_bad_rows([articles.sheet])
    if not articles:
        raise InvalidInputError(f"{file} holds no articles.")


def _import_stars(file: Path, name: str | None, *, dry_run: bool) -> None:
    from newsvane.home import open_home
    from newsvane.importing.rows import MAX_ARRAY_LENGTH, MAX_ROWS
    from shared.feeds.stars.files import Limits, read_export
    from shared.services.lists import Lists
    from shared.services.personal.stars import StarImport

    now = system_clock()
    if file.stat().st_size > MAX_ARRAY_LENGTH:
        raise InvalidInputError(f"An export may have {MAX_ARRAY_LENGTH:,} bytes. Split it.")
    export = read_export(file.read_bytes(), now, Limits(MAX_ARRAY_LENGTH, MAX_ROWS))
    tell(f"Starred articles: {len(export.stars):,}.")
    if export.unstarred:
        tell(f"Left out, as they have no star: {export.unstarred:,}.")
    if export.unreadable:
        tell(f"Left out, as they cannot be read: {export.unreadable:,}.")
    if dry_run:
        return
    store, _ = open_home(create=name is None)
    stars = StarImport(store, Lists(store), export.stars, now)
    if name is None:
        imported = stars.for_everyone()
        outcome = "Every reader sees them after `newsvane run`. --reader NAME makes bookmarks."
    else:
        reader = store.readers.named(name)
        imported = stars.for_reader(reader.id)
        outcome = f"They are among the bookmarks of {reader.name}, and nobody else sees that."
    tell(f"Added {imported.added:,}; {imported.already_there:,} were there already.")
    tell(outcome)


@app.command("list")
def list_(
    category: Annotated[str | None, typer.Option(help="Only this category.")] = None,
    sort: Annotated[Sort, typer.Option(case_sensitive=False, help="The order.")] = Sort.HOT,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Show the top of a list."""
    from newsvane.home import open_home
    from newsvane.importing.export import public_fields
    from shared.core.records import category_key
    from shared.services.lists import Lists

    store, _ = open_home()
    lists, category = Lists(store), (category or "").strip() or None
    page = lists.page(category, sort, limit, None, system_clock())
    if as_json:
        print_json([public_fields(listing, lists.known_feeds()) for listing in page.listings])
    elif page.listings:
        print_table(
            ["Predicted", "Votes", "Title", "Source", "Category", "Date"],
            [
                (
                    listing.predicted,
                    listing.votes,
                    listing.article.title,
                    listing.article.source,
                    listing.article.category,
                    to_datetime(listing.article.listed_at).date(),
                )
                for listing in page.listings
            ],
        )
        if not page.learned and sort in (Sort.HOT, Sort.PREDICTED):
            tell("No votes have been learned yet, so this list goes by recency.")
    elif category and (known := lists.current().categories) and category_key(category) not in known:
        tell(f"No article has this category. There are: {', '.join(known.values())}.")
    else:
        tell("This list is empty. Articles are listed once `newsvane run` has scored them.")


@app.command()
def export() -> None:
    """Print every article as JSON Lines, with its text. Import reads it back."""
    from newsvane.home import open_home
    from newsvane.importing.export import export_articles

    store, _ = open_home()
    for row in export_articles(store, system_clock()):
        print_json(row)


@app.command()
def moderate(
    article: Annotated[str, typer.Argument(help="Its id, as in `articles list --json`.")],
    hidden: Annotated[bool | None, typer.Option(help="From every list and search.")] = None,
    breaking: Annotated[bool | None, typer.Option(help="Its story, for 12 hours.")] = None,
) -> None:
    """Hide an article or mark its story as breaking, or undo that."""
    from newsvane.home import open_home

    if hidden is None and breaking is None:
        raise InvalidInputError("Give --hidden, --no-hidden, --breaking or --no-breaking.")
    store, _ = open_home()
    changed = store.articles.moderate(article, system_clock(), hidden=hidden, breaking=breaking)
    tell(f"Lists will show the change after the next run: {changed.title}")
