"""Gets rid of the packs that hold deleted articles' text, without losing any other.

A pack that is due for review has its remaining bodies moved to a new one, and is retired. Weeks
later it is deleted, if a second look finds that still no card points into it.
"""

import logging
from functools import partial

from shared.core.errors import DamagedError, MissingBlobError
from shared.runtime.jobs import Counts, Run
from shared.storage.content.packs import PackList, list_writes, names_in
from shared.storage.jobs.commits import sweep

logger = logging.getLogger(__name__)


def compact(run: Run) -> Counts:
    store = run.store

    def step(listed: PackList) -> Counts | None:
        due, counts = store.packs.entries(listed, until=run.clock(), limit=1), Counts()
        # The sweep's claim fails a commit that has stalled, so none can point into these later.
        sweep(
            store.table,
            due,
            lambda claimed: counts.update(
                _dispose(run, name, listed) for key in claimed for name in names_in(due[key])
            ),
        )
        return counts if due else None

    return sum((run.in_batches(partial(step, listed)) for listed in PackList), Counts())


def _dispose(run: Run, pack: str, listed: PackList) -> str:
    store = run.store
    try:
        was_in_use = store.articles.move_out_of(pack, run.clock())
    except MissingBlobError:
        return "packs already gone"
    except DamagedError as error:
        logger.error("%s It is kept.", error)
        return "damaged packs kept"
    if listed is PackList.RETIRED and not was_in_use:
        store.blobs.delete([pack])
        return "packs deleted"
    store.table.write_many(list_writes(PackList.RETIRED, [pack], run.clock()))
    return "packs retired"
