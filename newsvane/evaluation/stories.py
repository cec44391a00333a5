"""Groups a file's articles as the score job would, and compares that with the file's stories."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from math import comb

from msgspec import Struct
from msgspec.structs import replace

from newsvane.importing.articles import ArticleFile
from shared.core.batches import batched
from shared.core.errors import InvalidInputError
from shared.core.records import Article, Body
from shared.models.features.context import Context
from shared.models.features.features import read_features
from shared.models.stories.stories import Stories
from shared.services.predictions import draft_of

_BATCH_SIZE = 2000


class PairQuality(Struct):
    articles: int
    true_pairs: int
    grouped_pairs: int
    correct_pairs: int
    precision: float | None  # None if nothing was grouped
    recall: float | None  # None if the file puts no two articles in one story


def true_stories(rows: ArticleFile) -> dict[str, str]:
    """Each article's story in the file, or an empty string if it has none."""
    labels = rows.stories()
    if not any(labels.values()):
        raise InvalidInputError(
            "No row has a story. If that column has another name, give it, as in "
            "--column story=Event."
        )
    if blank := sum(not label for label in labels.values()):
        rows.sheet.notes.append(f"Rows without a story, each taken to stand alone: {blank:,}.")
    return labels


def in_arrival_order(rows: ArticleFile) -> list[tuple[Article, Body]]:
    """The distinct articles, oldest first."""
    articles = {article.id: (article, body) for article, body in rows}.values()
    if undated := sum(article.published is None for article, _ in articles):
        rows.sheet.notes.append(f"Rows without a date, all taken to arrive now: {undated:,}.")
    # A story holds one article from each source, so rows with no source could never be grouped.
    if unsourced := sum(article.source is None for article, _ in articles):
        rows.sheet.notes.append(f"Rows without a source, each given its own: {unsourced:,}.")
    return sorted(
        ((replace(row, source=row.source or row.id), body) for row, body in articles),
        key=lambda pair: (pair[0].listed_at, pair[0].id),
    )


def replay(articles: Iterable[tuple[Article, Body]]) -> Iterator[tuple[str, str]]:
    """Yields each article's id and story. Nothing is known of the articles that come after it."""
    context, stories = Context(), Stories()
    for batch in batched(articles, _BATCH_SIZE):
        arrived = [article for article, _ in batch]
        features = context.observe([draft_of(article, body) for article, body in batch])
        found = stories.group(arrived, list(map(read_features, features)))
        yield from zip((article.id for article in arrived), found, strict=True)


def measure(labels: Mapping[str, str], found: Mapping[str, str]) -> PairQuality:
    """Precision and recall over all pairs of articles. Both arguments are by article id."""
    labelled = [(label, found[article]) for article, label in labels.items() if label]
    true, grouped = _pairs(label for label, _ in labelled), _pairs(found.values())
    correct = _pairs(labelled)
    return PairQuality(
        articles=len(found),
        true_pairs=true,
        grouped_pairs=grouped,
        correct_pairs=correct,
        precision=correct / grouped if grouped else None,
        recall=correct / true if true else None,
    )


def _pairs(groups: Iterable[Hashable]) -> int:
    return sum(comb(size, 2) for size in Counter(groups).values())
