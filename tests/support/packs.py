"""Has the embedded store keep bodies in packs, as AWS does."""

from unittest import mock

from shared.storage.backends.embedded.table import SqliteTable


def packing(smallest=1):
    return mock.patch.object(SqliteTable, "smallest_pack", smallest)
