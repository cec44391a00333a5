"""Queue on SQLite, with SQS's visibility timeout."""

from collections.abc import Sequence
from math import ceil

from shared.core.times import Clock, system_clock
from shared.storage.backends.embedded.database import Database
from shared.storage.backends.limits import MAX_BATCH_MESSAGES, check_messages
from shared.storage.backends.protocols import Message
from shared.storage.backends.usage import Usage

# Matches the SQS redrive policy. After this many deliveries a message is kept as a dead letter.
MAX_DELIVERIES = 3

_RECEIVE = f"""
    UPDATE messages SET visible_at = :until, deliveries = deliveries + 1
    WHERE id IN (
        SELECT id FROM messages WHERE visible_at <= :now AND deliveries < {MAX_DELIVERIES}
        LIMIT {MAX_BATCH_MESSAGES}
    )
    RETURNING body, id
"""


class SqliteQueue:
    def __init__(self, database: Database, usage: Usage, clock: Clock = system_clock) -> None:
        self._database = database
        self._clock = clock
        self.usage = usage

    def send(self, bodies: Sequence[str]) -> None:
        check_messages(bodies)
        self.usage.count("SendMessageBatch", ceil(len(bodies) / MAX_BATCH_MESSAGES))
        with self._database.writing() as connection:
            connection.executemany(
                "INSERT INTO messages (body, visible_at) VALUES (?, 0)", zip(bodies)
            )

    def receive(self, *, hide_for: int) -> list[Message]:
        self.usage.count("ReceiveMessage")
        now = self._clock()
        with self._database.writing() as connection:
            rows = connection.execute(_RECEIVE, {"now": now, "until": now + hide_for}).fetchall()
        return [Message(body, receipt=str(number)) for body, number in rows]

    def delete(self, messages: Sequence[Message]) -> None:
        self.usage.count("DeleteMessageBatch", ceil(len(messages) / MAX_BATCH_MESSAGES))
        with self._database.writing() as connection:
            connection.executemany(
                "DELETE FROM messages WHERE id = ?", [(message.receipt,) for message in messages]
            )
