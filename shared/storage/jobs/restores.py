"""How far a restore has got. The item exists, and the site is closed, until the restore ends."""

from typing import NamedTuple

from shared.core.errors import NewsvaneError
from shared.storage.backends.protocols import Delete, Key, Put
from shared.storage.holdings import Holding, LeftOut, Origin, Repository

RESTORE_KEY = Key("restore", "progress")


class ClosedError(NewsvaneError):
    def __init__(self) -> None:
        super().__init__(
            "The site is closed, because a restore is unfinished. "
            "If it was interrupted, run `newsvane restore` again."
        )


class Progress(NamedTuple):
    checksum: str  # of the backup
    frames: int  # how many have been written; -1 until the store has been cleared

    def put(self, before: "Progress | None" = None) -> Put:
        """The write that saves progress. Conditional, so only one concurrent restore continues."""
        return Put(RESTORE_KEY, self._asdict(), expect=before._asdict() if before else {})

    def delete(self) -> Delete:
        return Delete(RESTORE_KEY, expect=self._asdict())


class Restores(Repository):
    _seen_open_at: int | None = None

    def holdings(self) -> list[Holding]:
        return [Holding("restore", Origin.TRANSIENT, LeftOut("no backup is made during a restore"))]

    def unfinished(self) -> Progress | None:
        item = self._table.get(RESTORE_KEY)
        return Progress(str(item["checksum"]), int(item["frames"])) if item else None

    def check_open(self, now: int | None = None) -> None:
        """Given the time, it reads the store at most once a second while the site is open."""
        if now is None or now != self._seen_open_at:
            if self.unfinished():
                raise ClosedError
            self._seen_open_at = now
