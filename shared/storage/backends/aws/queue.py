"""Queue on SQS."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from shared.core.batches import batched
from shared.core.errors import StorageError
from shared.storage.backends.aws.client import attempts, in_parallel, make_client, storage_errors
from shared.storage.backends.limits import MAX_BATCH_MESSAGES, check_messages
from shared.storage.backends.protocols import Message
from shared.storage.backends.usage import Usage

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

# Long polling: with no wait, SQS samples only some of its servers and may miss messages.
_WAIT_SECONDS = 1


class SqsQueue:
    def __init__(self, url: str, usage: Usage) -> None:
        self._url = url
        self._subject = f"SQS queue {url.rpartition('/')[2]}"
        self.usage = usage

    @cached_property
    def client(self) -> "SQSClient":
        """Created lazily, to speed up cold starts that do not use the queue."""
        return cast("SQSClient", make_client("sqs"))

    def send(self, bodies: Sequence[str]) -> None:
        check_messages(bodies)
        entries = [{"MessageBody": body} for body in bodies]
        with storage_errors(self._subject):
            self._in_batches("SendMessageBatch", self.client.send_message_batch, entries)

    def receive(self, *, hide_for: int) -> list[Message]:
        self.usage.count("ReceiveMessage")
        with storage_errors(self._subject):
            answer = self.client.receive_message(
                QueueUrl=self._url,
                MaxNumberOfMessages=MAX_BATCH_MESSAGES,
                VisibilityTimeout=hide_for,
                WaitTimeSeconds=_WAIT_SECONDS,
            )
        return [Message(raw["Body"], raw["ReceiptHandle"]) for raw in answer.get("Messages", [])]

    def delete(self, messages: Sequence[Message]) -> None:
        entries = [{"ReceiptHandle": message.receipt} for message in messages]
        with storage_errors(self._subject):
            self._in_batches("DeleteMessageBatch", self.client.delete_message_batch, entries)

    def _in_batches(
        self, operation: str, request: Callable[..., Any], entries: Sequence[dict[str, str]]
    ) -> None:
        """Sends entries in batches, retrying those that fail within a successful request."""

        def complete(batch: list[dict[str, str]]) -> None:
            left = [entry | {"Id": str(number)} for number, entry in enumerate(batch)]
            for _ in attempts(self._subject):
                self.usage.count(operation)
                failures = request(QueueUrl=self._url, Entries=left).get("Failed", [])
                if fault := next((failure for failure in failures if failure["SenderFault"]), None):
                    reason = f"{fault['Code']}: {fault.get('Message', 'no reason given')}"
                    raise StorageError(f"{self._subject}: {operation} failed with {reason}")
                failed = {failure["Id"] for failure in failures}
                if not (left := [entry for entry in left if entry["Id"] in failed]):
                    return

        in_parallel(complete, list(batched(entries, MAX_BATCH_MESSAGES)))
