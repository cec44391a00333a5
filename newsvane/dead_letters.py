"""Dead letters: poll messages that failed every delivery, in the embedded queue or on SQS."""

from pathlib import Path

from shared.core.times import MINUTE, system_clock
from shared.storage.backends.embedded.database import Database
from shared.storage.backends.embedded.folder import DataFolder
from shared.storage.backends.embedded.queue import MAX_DELIVERIES
from shared.storage.backends.protocols import Queue

# Dead means out of deliveries and visible again: a hidden message's last attempt may yet succeed.
_DEAD = f"deliveries >= {MAX_DELIVERIES} AND visible_at <= ?"


class EmbeddedDeadLetters:
    def __init__(self, data_dir: Path) -> None:
        self._database = Database(DataFolder(data_dir).database)

    def count(self) -> int:
        return self._rows(f"SELECT id FROM messages WHERE {_DEAD}")

    def redrive(self) -> int:
        return self._rows(f"UPDATE messages SET deliveries = 0 WHERE {_DEAD} RETURNING id")

    def _rows(self, statement: str) -> int:
        with self._database.writing() as connection:
            return len(connection.execute(statement, [system_clock()]).fetchall())


class SqsDeadLetters:
    def __init__(self, url: str, source: Queue) -> None:
        # Imported late, so that the embedded store loads no boto3.
        from shared.storage.backends.aws.queue import SqsQueue

        self._url = url
        self._dead = SqsQueue(url, source.usage)
        self._source = source

    def count(self) -> int:
        from shared.storage.backends.aws.client import storage_errors

        with storage_errors("The dead-letter queue"):
            found = self._dead.client.get_queue_attributes(
                QueueUrl=self._url, AttributeNames=["ApproximateNumberOfMessages"]
            )
        return int(found["Attributes"]["ApproximateNumberOfMessages"])

    def redrive(self) -> int:
        moved = 0
        while messages := self._dead.receive(hide_for=MINUTE):
            self._source.send([message.body for message in messages])
            self._dead.delete(messages)
            moved += len(messages)
        return moved
