"""Table on DynamoDB."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from botocore.exceptions import ClientError

from shared.core.batches import batched
from shared.core.errors import ConflictError, StorageError
from shared.storage.backends import limits
from shared.storage.backends.aws import wire
from shared.storage.backends.aws.client import (
    attempts,
    count_throttles,
    error_code,
    in_parallel,
    make_client,
    may_have_landed,
    outlasting_throttles,
    storage_errors,
)
from shared.storage.backends.protocols import Item, Key, Update, Write
from shared.storage.backends.request_table import Range, RequestTable
from shared.storage.backends.usage import Usage

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

T = TypeVar("T")

# Cancellation reasons that are worth a retry. "None" marks a write that did not cause the failure.
_TRANSIENT_REASONS = {
    "None",
    "ProvisionedThroughputExceeded",
    "ThrottlingError",
    "TransactionConflict",
}


class DynamoTable(RequestTable):
    # A transaction's items become visible one by one, usually within milliseconds.
    transaction_seconds = 1.0
    # A partition takes 1,000 units a second, and holds many keys.
    writes_a_second_to_a_key: int | None = 75
    # Writing a pack and reading it twice costs as much as these bytes do in the table, to write and
    # to keep recoverable for six months.
    smallest_pack: int | None = 5000

    def __init__(self, name: str, usage: Usage) -> None:
        super().__init__(usage)
        self._name = name
        self._subject = f"DynamoDB table {name}"
        with storage_errors(self._subject):
            self.client: DynamoDBClient = make_client("dynamodb")
        self.client.meta.events.register("response-received", count_throttles)

    def start(self, work: Callable[[], T]) -> Callable[[], T]:
        # A pool of its own, as work that waits for other work could fill a shared one.
        pool = ThreadPoolExecutor(1)
        future = pool.submit(copy_context().run, work)
        pool.shutdown(wait=False)
        return future.result

    def _get(self, key: Key) -> Item | None:
        limits.check_key(key)
        self.usage.count("GetItem")
        with storage_errors(self._subject):
            answer = self.client.get_item(
                TableName=self._name, Key=wire.encode_key(key), ConsistentRead=True
            )
        item = wire.decode_item(answer["Item"])[1] if "Item" in answer else None
        self.usage.count_reads([limits.item_size(key, item or {})])
        return item

    def _query(self, span: Range, *, consistent: bool = True) -> Iterator[tuple[Key, Item]]:
        partition, first, last, descending, limit = span
        limits.check_range(partition, first, last)
        if last == "" or (first and last and first > last):
            return  # DynamoDB calls an empty range an error
        request = wire.encode_range(partition, first, last) | {"ScanIndexForward": not descending}
        yield from self._paged("Query", request, limit, consistent=consistent)

    def _write(self, write: Write) -> Item | None:
        self.usage.count_writes(limits.check_writes([write]))
        with storage_errors(self._subject):
            return self._write_one(write)

    def _write_many(self, writes: Sequence[Write]) -> set[Key]:
        self.usage.count_writes(limits.check_writes(writes))
        singles = [[write] for write in writes if not limits.is_batchable(write)]
        batches = batched(filter(limits.is_batchable, writes), limits.MAX_BATCH_WRITES)
        with storage_errors(self._subject):
            refused = in_parallel(self._write_group, [*batches, *singles])
        return {key for key in refused if key is not None}

    def _transact(self, writes: Sequence[Write]) -> None:
        self.usage.count_writes(limits.check_transaction(writes), transactional=True)
        actions: list[Any] = [
            {_kind(write): {"TableName": self._name, **wire.encode_write(write)}}
            for write in writes
        ]
        with storage_errors(self._subject):
            for _ in attempts(self._subject):
                self.usage.count("TransactWriteItems")
                try:
                    # botocore repeats one ClientRequestToken in its retries, so they apply once.
                    self.client.transact_write_items(TransactItems=actions)
                    return
                except ClientError as error:
                    cancelled = error.response.get("CancellationReasons", [])
                    reasons = [reason.get("Code", "None") for reason in cancelled]
                    if "ConditionalCheckFailed" in reasons:
                        key = writes[reasons.index("ConditionalCheckFailed")].key
                        raise ConflictError(f"{key} has changed.") from None
                    if not reasons or not _TRANSIENT_REASONS.issuperset(reasons):
                        raise

    def expire(self, now: int) -> None:
        """Does nothing: DynamoDB's TTL deletes expired items, free of charge."""

    def scan(self) -> Iterator[tuple[Key, Item]]:
        return self._paged("Scan", {}, None)

    def _get_many(self, keys: Iterable[Key], *, consistent: bool) -> dict[Key, Item]:
        distinct = list(dict.fromkeys(keys))
        for key in distinct:
            limits.check_key(key)
        batches = list(batched(distinct, limits.MAX_BATCH_GETS))
        with storage_errors(self._subject):
            answers = in_parallel(partial(self._get_batch, consistent), batches)
        found = {key: item for answer in answers for key, item in answer}
        sizes = (limits.item_size(key, found.get(key, {})) for key in distinct)
        self.usage.count_reads(sizes, consistent=consistent)
        return {key: found[key] for key in distinct if key in found}

    def _get_batch(self, consistent: bool, keys: Sequence[Key]) -> list[tuple[Key, Item]]:
        found: list[tuple[Key, Item]] = []
        left: list[Any] = [wire.encode_key(key) for key in keys]
        for _ in attempts(self._subject, parts=len(keys)):
            self.usage.count("BatchGetItem")
            wanted = {self._name: {"Keys": left, "ConsistentRead": consistent}}
            answer = self._send_batch(self.client.batch_get_item, wanted)
            found += map(wire.decode_item, answer["Responses"].get(self._name, []))
            if not answer.get("UnprocessedKeys"):
                break
            left = answer["UnprocessedKeys"][self._name]["Keys"]
        return found

    def _paged(
        self, operation: str, request: wire.Wire, limit: int | None, *, consistent: bool = True
    ) -> Iterator[tuple[Key, Item]]:
        fetch = getattr(self.client, operation.lower())
        while limit is None or limit > 0:
            wanted = min(limit or limits.PAGE_ITEMS, limits.PAGE_ITEMS)
            self.usage.count(operation)
            with storage_errors(self._subject):
                answer = fetch(
                    TableName=self._name, ConsistentRead=consistent, Limit=wanted, **request
                )
            page = [wire.decode_item(stored) for stored in answer["Items"]]
            size = sum(limits.item_size(key, item) for key, item in page)
            self.usage.count_reads([size], consistent=consistent)
            yield from page
            if "LastEvaluatedKey" not in answer:
                return
            limit = None if limit is None else limit - len(page)
            request = request | {"ExclusiveStartKey": answer["LastEvaluatedKey"]}

    def _write_group(self, writes: Sequence[Write]) -> Key | None:
        """Sends a batch, or one unbatchable write. Returns its key if its condition failed."""
        if limits.is_batchable(writes[0]):
            self._write_batch(writes)
            return None
        try:
            self._write_one(writes[0])
        except ConflictError:
            return writes[0].key
        return None

    def _write_batch(self, writes: Sequence[Write]) -> None:
        requests = [{f"{_kind(write)}Request": wire.encode_write(write)} for write in writes]
        left: Any = {self._name: requests}
        for _ in attempts(self._subject, parts=len(writes)):
            self.usage.count("BatchWriteItem")
            left = self._send_batch(self.client.batch_write_item, left).get("UnprocessedItems")
            if not left:
                return

    def _send_batch(self, send: Callable[..., Any], items: wire.Wire) -> Any:
        # DynamoDB returns a partly throttled batch as unprocessed, but raises for a whole one.
        return outlasting_throttles(self._subject, lambda: send(RequestItems=items))

    def _write_one(self, write: Write) -> Item | None:
        send = getattr(self.client, f"{_kind(write).lower()}_item")
        returned = "ALL_NEW" if isinstance(write, Update) else "NONE"
        request = wire.encode_write(write) | {"TableName": self._name, "ReturnValues": returned}
        for _ in attempts(self._subject):
            self.usage.count(f"{_kind(write)}Item")
            try:
                answer = send(**request)
                break
            except ClientError as error:
                if error_code(error) == "ConditionalCheckFailedException":
                    raise self._condition_error(write.key, error) from None
                if error_code(error) != "TransactionConflictException":
                    raise
        return wire.decode_item(answer["Attributes"])[1] if isinstance(write, Update) else None

    def _condition_error(self, key: Key, error: ClientError) -> StorageError:
        # ConflictError promises that nothing was written, but an earlier attempt may have landed.
        if may_have_landed(error):
            return StorageError(f"{self._subject}: cannot tell whether {key} was written.")
        return ConflictError(f"{key} has changed.")


def _kind(write: Write) -> str:
    """Put, Update and Delete are named as DynamoDB names them."""
    return type(write).__name__
