"""Notes what the models were given in each commit that won its swap, in the order of the swaps."""

from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

from greenlet import getcurrent

from shared.models.features.context import Context
from shared.models.popularity.vane.ranker import Vane


@contextmanager
def noting_commits(table):
    """Yields, for each job, a list for each commit of the arguments of its model's calls."""
    commits, uncommitted = defaultdict(list), defaultdict(list)
    real_transact = table.transact

    def noting(kind, method):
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
        noting(Context, "observe"),
        noting(Vane, "learn"),
        mock.patch.object(table, "transact", transact),
    ):
        yield commits
