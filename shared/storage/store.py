"""One community's data: the three protocols, and the repositories over them."""

from pathlib import Path

from shared.core.errors import SettingsError, StorageError
from shared.core.settings import Settings
from shared.models.reader.choices import Choices
from shared.models.reader.mutes import Mutes
from shared.storage.backends.protocols import Blobs, Queue, Table
from shared.storage.backends.usage import Usage
from shared.storage.content.articles import Articles
from shared.storage.content.changes import ChangeLog
from shared.storage.content.feeds import Feeds
from shared.storage.content.icons import Icons
from shared.storage.content.moves import Moves
from shared.storage.content.numbers import ArrivalNumbers
from shared.storage.content.outside import OutsidePopularity
from shared.storage.content.packs import Packs
from shared.storage.content.retention import Withdrawals
from shared.storage.content.vacated import VacatedKeys
from shared.storage.content.votes import Votes
from shared.storage.holdings import Holding, Holdings
from shared.storage.jobs.heads import Heads
from shared.storage.jobs.pending import Pending
from shared.storage.jobs.restores import Restores
from shared.storage.jobs.runs import Runs
from shared.storage.notifications.digests import Digests
from shared.storage.notifications.outbox import Outbox
from shared.storage.notifications.rules import Rules
from shared.storage.readers.accounts import Readers
from shared.storage.readers.copies import Copies
from shared.storage.readers.credentials import Credentials
from shared.storage.readers.event_log import Bookmarks, EventLogs
from shared.storage.readers.findings import Findings
from shared.storage.readers.invitations import Invitations
from shared.storage.readers.marks import ReadMarks
from shared.storage.readers.passwords import Passwords
from shared.storage.readers.preferences import Preference, export_choices, export_mutes
from shared.storage.readers.rates import Rates
from shared.storage.readers.receipts import Receipts
from shared.storage.snapshots.boards import Boards
from shared.storage.snapshots.interactions import InteractionLogs
from shared.storage.snapshots.profiles import Profiles
from shared.storage.snapshots.streams import StreamChunks


class Store:
    def __init__(self, table: Table, blobs: Blobs, queue: Queue) -> None:
        self.table = table
        self.blobs = blobs
        self.queue = queue
        self.packs = Packs(table, blobs)
        self.articles = Articles(table, self.packs)
        self.vacated = VacatedKeys(table)
        self.numbers = ArrivalNumbers(table)
        self.changes = ChangeLog(table)
        self.feeds = Feeds(table)
        self.seen_entries = self.feeds.seen_entries
        self.icons = Icons(table)
        self.moves = Moves(table)
        self.withdrawals = Withdrawals(table, self.articles)
        self.outside = OutsidePopularity(table)
        self.heads = Heads(table, blobs)
        self.pending = Pending(table)
        self.votes = Votes(table)
        self.boards = Boards(self.heads, self.articles, self.votes)
        self.streams = StreamChunks(table, self.heads)
        self.profiles = Profiles(table, self.heads)
        self.readers = Readers(table)
        self.credentials = Credentials(table)
        self.invitations = Invitations(table)
        self.passwords = Passwords(table)
        self.rates = Rates(table)
        self.receipts = Receipts(table)
        self.runs = Runs(table)
        self.restores = Restores(table)
        self.bookmarks = Bookmarks(table)
        self.copies = Copies(table)
        self.event_logs = EventLogs(table)
        self.choices = Preference(table, "choices", Choices, export_choices)
        self.mutes = Preference(table, "mutes", Mutes, export_mutes)
        self.marks = ReadMarks(table, self.mutes)
        self.findings = Findings(table, self.choices)
        self.interactions = InteractionLogs(self.heads)
        self.rules = Rules(table)
        self.outbox = Outbox(table)
        self.digests = Digests(table)

    def holdings(self, *others: Holding) -> Holdings:
        """What the repositories above declare, and any others' declarations."""
        repositories = (part for part in vars(self).values() if hasattr(part, "holdings"))
        declared = [holding for repository in repositories for holding in repository.holdings()]
        return Holdings({holding.kind: holding for holding in (*declared, *others)})


def open_store(settings: Settings) -> Store:
    if settings.table and settings.bucket and settings.queue_url:
        return open_aws(settings.table, settings.bucket, settings.queue_url)
    if settings.table or settings.bucket or settings.queue_url:
        raise SettingsError("NEWSVANE_TABLE, NEWSVANE_BUCKET and NEWSVANE_QUEUE_URL go together.")
    return open_embedded(settings.data_dir)


def open_embedded(folder: Path) -> Store:
    # Imported here, so that a Lambda's cold start does not load SQLite.
    from shared.storage.backends.embedded.blobs import FolderBlobs
    from shared.storage.backends.embedded.database import Database
    from shared.storage.backends.embedded.queue import SqliteQueue
    from shared.storage.backends.embedded.table import SqliteTable

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot keep data in {folder}: {error.strerror}.") from error
    database, usage = Database(folder / "newsvane.db"), Usage()
    return Store(
        SqliteTable(database, usage),
        FolderBlobs(folder / "blobs", usage),
        SqliteQueue(database, usage),
    )


def open_aws(table: str, bucket: str, queue_url: str) -> Store:
    # Imported here, so that a local command does not load boto3.
    from shared.storage.backends.aws.blobs import S3Blobs
    from shared.storage.backends.aws.queue import SqsQueue
    from shared.storage.backends.aws.table import DynamoTable

    usage = Usage()
    return Store(DynamoTable(table, usage), S3Blobs(bucket, usage), SqsQueue(queue_url, usage))
