"""`newsvane search` and `newsvane reindex`."""

import html
import re
from enum import StrEnum
from typing import Annotated

import typer

from newsvane.terminal import AsJson, describe, inert, print_json, progress_bar, tell
from shared.core.errors import InvalidInputError
from shared.core.times import to_datetime


class SortName(StrEnum):
    RELEVANCE = "relevance"
    NEW = "new"


class RankingName(StrEnum):
    BM25 = "bm25"
    TF_IDF = "tfidf"
    TF_IDF_PROXIMITY = "tfidf-proximity"


def search(
    query: Annotated[list[str], typer.Argument(help="Put it in single quotes to use operators.")],
    sort: Annotated[
        SortName, typer.Option(case_sensitive=False, help="The order.")
    ] = SortName.RELEVANCE,
    ranking: Annotated[
        RankingName, typer.Option(case_sensitive=False, help="The formula for relevance.")
    ] = RankingName.BM25,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Find articles by their words.

    Takes "a phrase", +must, -not, OR, title:, site:, category:, after:2024-05 and before:2025.
    """
    from functions.search import query as searching
    from newsvane.home import open_home
    from newsvane.importing.export import public_fields
    from shared.services.lists import Lists

    # The parser accepts unknown options so that -word works, so catch mistyped options here.
    if mistyped := [word for word in query if re.fullmatch(r"--[a-z]\S*", word)]:
        raise InvalidInputError(f"There is no option {mistyped[0]}. See `newsvane search --help`.")
    store, _ = open_home()
    lists = Lists(store)
    results = searching.search(
        store,
        lists,
        " ".join(query),
        limit=limit,
        order=searching.Order(sort),
        ranking=searching.Ranking(ranking),
    )
    for note in results.notes:
        tell(inert(note))
    if as_json:
        feeds = lists.known_feeds()
        print_json(
            [{**public_fields(hit.listing, feeds), "snippet": hit.snippet} for hit in results.hits]
        )
        return
    for hit in results.hits:
        article = hit.listing.article
        facts = [str(to_datetime(article.listed_at).date()), article.source, article.url]
        typer.secho(inert(article.title), bold=True)
        typer.secho(inert("  ".join(filter(None, facts))), dim=True)
        typer.echo(f"{_coloured(hit.snippet)}\n")
    if results.total:
        tell(f"Shown: {len(results.hits):,} of {results.total:,}.")
    else:
        tell("Nothing matches. Articles are found once `newsvane run` has indexed them.")


def reindex() -> None:
    """Rebuild the search index from the articles. Search keeps working meanwhile."""
    from functions.search import job
    from newsvane.home import open_home
    from shared.runtime.jobs import Run

    with progress_bar("reindex") as progress:
        tell(describe(job.reindex(Run(*open_home(), progress=progress))))


def _coloured(snippet: str) -> str:
    pieces = [inert(html.unescape(piece)) for piece in re.split("</?mark>", snippet)]
    pieces[1::2] = [typer.style(piece, fg="yellow") for piece in pieces[1::2]]
    return "".join(pieces)
