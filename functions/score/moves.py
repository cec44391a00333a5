"""Has stored articles follow their feed to another category, or their category to a new name."""

from collections.abc import Mapping, Sequence

from shared.core.records import AUTO_CATEGORY, Article, category_key
from shared.runtime.jobs import Counts, Run
from shared.storage.backends.protocols import Key, Write
from shared.storage.content.articles import WITHDRAWN
from shared.storage.content.moves import Move
from shared.storage.jobs.pending import ChangeType, Entry, after_change
from shared.storage.snapshots.boards import JOB

# Articles read per step.
_PAGE = 300
# Articles moved per step. At four writes each, and four for the step, they fill a transaction.
_BATCH = 24


def move_articles(run: Run, keys: set[Key]) -> Counts | None:
    """Takes one step of the first of these moves. None once all are done."""
    store = run.store
    key, move = next(store.moves.waiting(), (None, None))
    if key not in keys or move is None:
        return None
    source = None if move.source == AUTO_CATEGORY else move.source
    found = list(store.articles.newest(source, start=move.start, limit=_PAGE + 1))
    cards = {card.article.id: card for card in store.withdrawals.cards([id_ for _, id_ in found])}
    feeds = store.feeds.get_many(
        {card.article.feed for card in cards.values() if card.article.feed}
    )
    categories = {feed.id: feed.subscription.category for feed in feeds}

    moved: dict[str, str] = {}
    writes: list[Write] = []
    following = None
    for number, (position, article_id) in enumerate(found):
        if number == _PAGE or len(moved) == _BATCH:
            following = position
            break
        if (card := cards.get(article_id)) and WITHDRAWN not in card.item:
            category = _destination(move, card.article, categories)
            if category not in (AUTO_CATEGORY, card.article.category):
                moved[article_id] = category
                writes += store.moves.article_writes(*card, category)
    if moved:
        writes += map(Entry.put, after_change(list(moved), ChangeType.UPDATED, run.clock()))
        writes += _relearning_writes(run, move, [cards[id_].article for id_ in moved], moved)
    if following is None:
        _drop_classifier(run)
    store.table.transact([*writes, store.moves.advance_write(key, move, following)])
    return Counts({"articles moved": len(moved)})


def _destination(move: Move, article: Article, categories: Mapping[str, str]) -> str:
    """`categories` has each subscribed feed's present one."""
    of_feed = categories.get(article.feed or "")
    if move.target is None:
        return of_feed if of_feed and article.feed == move.feed else article.category
    # A feed may have been given the old name again since.
    return (
        of_feed if of_feed and category_key(of_feed) == category_key(move.source) else move.target
    )


def _relearning_writes(
    run: Run, move: Move, articles: Sequence[Article], moved: Mapping[str, str]
) -> list[Write]:
    """Features name the category whose profile learns from an article's votes."""
    # Imported here: a tick with nothing to do needs no numpy.
    from shared.models.features.features import in_category

    store = run.store
    writes = store.articles.features_writes(moved, lambda id_, old: in_category(old, moved[id_]))
    if run.settings.retention_days is not None:
        return [*writes]  # a rebuild would forget all that the deleted articles taught
    # A rebuild reads the whole archive, so a feed's move asks for one only if it takes votes along.
    has_votes = any(article.history for article in articles) or store.votes.tallies(moved)
    if writes and (move.target or has_votes):
        return [*writes, store.profiles.rebuild_write()]
    return [*writes]


def _drop_classifier(run: Run) -> None:
    """It would go on choosing the old category. Score trains a new one when it next needs it."""
    from functions.score.categories import CLASSIFIER_PARTS

    head = run.store.heads.resume(JOB)
    if outdated := head.blobs.keys() & CLASSIFIER_PARTS:
        run.store.heads.commit(head, run.clock(), parts=dict.fromkeys(outdated))
