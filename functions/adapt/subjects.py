"""Adds the subjects of the latest articles to the glossary, from which reasons take their words."""

from collections.abc import Sequence

from shared.core.records import Article
from shared.models.subjects.glossary import Glossary
from shared.storage.store import Store

# Articles read of each kind, just learned and on the board: about a second of CPU in all.
_MAX_ARTICLES = 1000


def with_latest_subjects(glossary: Glossary, store: Store, learned: Sequence[Article]) -> Glossary:
    # Imported here: a day with nothing to learn needs no nltk.
    from shared.models.subjects.discovery import collocations, names_and_nouns

    board = store.boards.intact(store.boards.name())
    listed = [listing.article for listing in board.listings] if board else []
    listed.sort(key=lambda article: article.arrival_order)
    learned, listed = learned[-_MAX_ARTICLES:], listed[-_MAX_ARTICLES:]
    newer = [article for article in listed if article.arrival_order > learned[-1].arrival_order]
    # Only new articles can name something new, but a phrase may take days to show itself.
    names = names_and_nouns((article.title, article.summary) for article in (*learned, *newer))
    phrases = collocations((article.title, article.summary) for article in (*learned, *listed))
    return glossary.extended([*names, *phrases])
