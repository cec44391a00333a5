"""A new reader's start, before any vote. Import it where it is used: it loads numpy."""

from itertools import islice

from shared.core.records import Listing
from shared.models.lists.coverage import folded
from shared.models.reader.mutes import Mutes
from shared.models.recommend.variety import representatives
from shared.services.lists import Lists
from shared.services.personal.analyses import analyses_of
from shared.storage.store import Store

STARTERS = 12
# They are chosen among this many of the newest articles.
_POOL = 250


def starters(store: Store, lists: Lists, mutes: Mutes) -> list[Listing]:
    """A dozen recent articles on different subjects, for the reader to pick from."""
    snapshot = lists.current()
    unmuted = (item for item in snapshot.board.listings if not mutes.matches(item.article))
    found = analyses_of(store)(item.article.id for item in folded(islice(unmuted, _POOL)))
    ids = list(found)
    chosen = (ids[index] for index in representatives(list(found.values()), STARTERS))
    return [mutes.without_muted_coverage(item) for item in lists.listings(chosen, snapshot)]
