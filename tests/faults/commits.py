"""Records the models' inputs in each successful commit, in the order of the commits."""

from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

from greenlet import getcurrent

from shared.models.features.context import Context
from shared.models.popularity.vane.ranker import Vane


@contextmanager
def recording_commits(table):
    """Yields each job's commits. A commit is the list of the arguments of its model calls."""
    commits, uncommitted = defaultdict(list), defaultdict(list)
    real_transact = table.transact

    def recording(kind, method):
        real = getattr(kind, method)

        def call(model, *arguments):
            uncommitted[getcurrent()].append(arguments)
            return real(model, *arguments)

        return mock.patch.object(kind, method, call)

    def transact(writes):
        partition, sort = writes[0].key
        given = uncommitted.pop(getcurrent(), []) if sort == "head" else []
        real_transact(writes)
        if given:
            commits[partition.removeprefix("job#")].append(given)

    with (
        recording(Context, "observe"),
        recording(Vane, "learn"),
        mock.patch.object(table, "transact", transact),
    ):
        yield commits
