"""What AWS does under load, and emulators never do."""

import json
import time
from types import SimpleNamespace

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ReadTimeoutError
from botocore.stub import ANY, Stubber

from shared.core.errors import ConflictError, MissingBlobError, StorageError
from shared.storage.backends.aws import wire
from shared.storage.backends.aws.client import ATTEMPTS
from shared.storage.backends.protocols import Delete, Key, Message, Put, Update
from shared.storage.jobs.pending import Entry, Work
from shared.storage.store import open_aws

A, B = Key("p", "a"), Key("p", "b")
WIRE_A, WIRE_B = ({"pk": {"S": "p"}, "sk": {"S": sort}} for sort in "ab")
VOTE = [Put(A, {"n": 1}, expect={"n": None}), Update(B, add={"n": 1})]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    return pauses


@pytest.fixture
def aws():
    return open_aws("news", "news", "http://127.0.0.1/1/feeds")


def stubbed(part):
    with Stubber(part.client) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


@pytest.fixture
def dynamodb(aws):
    yield from stubbed(aws.table)


@pytest.fixture
def s3(aws):
    yield from stubbed(aws.blobs)


@pytest.fixture
def sqs(aws):
    yield from stubbed(aws.queue)


def cancel(dynamodb, *reasons):
    dynamodb.add_client_error(
        "transact_write_items",
        "TransactionCanceledException",
        f"Transaction cancelled {list(reasons)}",
        modeled_fields={"CancellationReasons": [{"Code": reason} for reason in reasons]},
    )


def test_unprocessed_keys_are_read_again_consistently(aws, dynamodb):
    left = {"news": {"Keys": [WIRE_B], "ConsistentRead": True}}
    dynamodb.add_response(
        "batch_get_item", {"Responses": {"news": [WIRE_A]}, "UnprocessedKeys": left}
    )
    dynamodb.add_response(
        "batch_get_item", {"Responses": {"news": [WIRE_B]}}, {"RequestItems": left}
    )
    assert aws.table.get_many([A, B]) == {A: {}, B: {}}


def test_a_batch_that_yields_one_item_at_a_time_is_read_to_its_end(aws, dynamodb):
    keys = [Key("p", str(number)) for number in range(2 * ATTEMPTS)]
    sent = [wire.encode_key(key) for key in keys]
    for at, item in enumerate(sent, 1):
        left = {"news": {"Keys": sent[at:]}} if sent[at:] else {}
        answer = {"Responses": {"news": [item]}, "UnprocessedKeys": left}
        dynamodb.add_response("batch_get_item", answer)
    assert list(aws.table.get_many(keys)) == keys


def test_every_read_of_what_can_change_is_consistent(aws, dynamodb):
    asked = []
    aws.table.client.meta.events.register(
        "provide-client-params", lambda params, **_: asked.append(params)
    )
    dynamodb.add_response("get_item", {})
    dynamodb.add_response("batch_get_item", {"Responses": {}})
    for operation in ("query", "scan"):
        dynamodb.add_response(operation, {"Items": [], "LastEvaluatedKey": WIRE_A})
        dynamodb.add_response(operation, {"Items": []})
    table = aws.table
    assert not any([table.get(A), table.get_many([A]), *table.query("p"), *table.scan()])
    requests = [params.get("RequestItems", {}).get("news", params) for params in asked]
    assert [request["ConsistentRead"] for request in requests] == [True] * 6


def test_a_fixed_item_that_a_replica_lacks_is_read_again_consistently(aws, dynamodb):
    for keys, consistent, found in (([WIRE_A, WIRE_B], False, WIRE_A), ([WIRE_B], True, WIRE_B)):
        request = {"RequestItems": {"news": {"Keys": keys, "ConsistentRead": consistent}}}
        dynamodb.add_response("batch_get_item", {"Responses": {"news": [found]}}, request)
    assert aws.table.get_fixed([A, B]) == {A: {}, B: {}}
    assert aws.table.usage.read_units == 2


def test_a_glance_is_eventually_consistent(aws, dynamodb):
    asked = []
    aws.table.client.meta.events.register(
        "provide-client-params", lambda params, **_: asked.append(params)
    )
    dynamodb.add_response("query", {"Items": [WIRE_A], "LastEvaluatedKey": WIRE_A})
    assert aws.table.glance(A.partition, limit=1) == {A: {}}
    assert [(request["ConsistentRead"], request["Limit"]) for request in asked] == [(False, 1)]
    assert aws.table.usage.read_units == 0.5


@pytest.mark.parametrize(("age", "waits"), [(0.25, [0.75]), (60, []), (-60, [])])
def test_work_waits_for_the_rest_of_its_transaction(aws, dynamodb, pauses, monkeypatch, age, waits):
    entry = Entry.of(Work.RELIST, ["an article"], due=0)
    monkeypatch.setattr(time, "time", lambda: entry.made_at + age)
    dynamodb.add_response("query", {"Items": [wire.encode_write(entry.put())["Item"]]})
    assert aws.pending.batch(Work.RELIST, ids=1) == [entry]
    assert pauses == waits


def test_a_days_examples_leave_their_key_at_a_pace(aws, monkeypatch):
    seconds = [[]]
    monkeypatch.setattr(time, "sleep", lambda pause: seconds.append([]))
    monkeypatch.setattr(aws.table, "write_many", lambda writes: seconds[-1].extend(writes))
    learned = [Entry.of(Work.LEARN, ["an article"], due).delete() for due in range(200)]
    aws.pending.apply([*learned, Put(A, {})])
    assert seconds == [[Put(A, {}), *learned[:75]], learned[75:150], learned[150:]]


def test_unprocessed_items_are_written_again(aws, dynamodb):
    left = {"news": [{"DeleteRequest": {"Key": WIRE_B}}]}
    dynamodb.add_response("batch_write_item", {"UnprocessedItems": left})
    dynamodb.add_response("batch_write_item", {"UnprocessedItems": {}}, {"RequestItems": left})
    assert aws.table.write_many([Put(A, {}), Delete(B)]) == set()


def test_a_query_reads_consistently_and_goes_on_past_an_empty_page(aws, dynamodb):
    request = {"TableName": "news", "ConsistentRead": True, "ScanIndexForward": True, "Limit": 1}
    request |= {"KeyConditionExpression": ANY, "ExpressionAttributeValues": ANY}
    dynamodb.add_response("query", {"Items": [], "LastEvaluatedKey": WIRE_A}, request)
    dynamodb.add_response(
        "query",
        {"Items": [WIRE_B], "LastEvaluatedKey": WIRE_B},
        request | {"ExclusiveStartKey": WIRE_A},
    )
    assert list(aws.table.query("p", limit=1)) == [(B, {})]


def test_a_transaction_that_collides_or_is_throttled_is_tried_again(aws, dynamodb):
    for reason in ("TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"):
        cancel(dynamodb, "None", reason)
    dynamodb.add_response("transact_write_items", {})
    aws.table.transact(VOTE)
    assert aws.table.usage.requests["TransactWriteItems"] == 4


def test_a_failed_condition_outweighs_a_collision(aws, dynamodb):
    cancel(dynamodb, "ConditionalCheckFailed", "TransactionConflict")
    with pytest.raises(ConflictError):
        aws.table.transact(VOTE)


def test_an_invalid_transaction_is_not_tried_again(aws, dynamodb):
    cancel(dynamodb, "TransactionConflict", "ValidationError")
    with pytest.raises(StorageError, match="ValidationError"):
        aws.table.transact(VOTE)


def test_endless_collisions_end_after_jittered_pauses(aws, dynamodb, pauses):
    for _ in range(ATTEMPTS):
        cancel(dynamodb, "None", "TransactionConflict")
    with pytest.raises(StorageError, match="too busy"):
        aws.table.transact(VOTE)
    assert len(set(pauses)) == ATTEMPTS - 1
    assert sum(pauses) < 7


def test_a_transaction_whose_answer_is_lost_is_repeated_under_one_token(aws):
    tokens = []

    def lose_the_answer(request, **_):
        tokens.append(json.loads(request.body)["ClientRequestToken"])
        raise ReadTimeoutError(endpoint_url=request.url)

    aws.table.client.meta.events.register("before-send", lose_the_answer)
    with pytest.raises(StorageError, match="Read timeout"):
        aws.table.transact(VOTE)
    assert len(tokens) > len(set(tokens)) == 1


def test_a_write_that_meets_a_transaction_is_tried_again(aws, dynamodb):
    dynamodb.add_client_error("update_item", "TransactionConflictException")
    dynamodb.add_response("update_item", {"Attributes": WIRE_A | {"n": {"N": "3"}}})
    assert aws.table.write(Update(A, add={"n": 1})) == {"n": 3}


def test_a_write_that_may_have_tripped_on_its_own_first_try_is_no_conflict(aws, dynamodb):
    dynamodb.add_client_error(
        "put_item", "ConditionalCheckFailedException", response_meta={"RetryAttempts": 1}
    )
    with pytest.raises(StorageError, match="cannot tell whether"):
        aws.table.write(VOTE[0])


def answer_in_turn(aws, *outcomes):
    """Answers below botocore's retries: with an error's code, an exception, or None for success."""
    left = list(outcomes)

    def answer(request, **_):
        if isinstance(outcome := left.pop(0), Exception):
            raise outcome
        body = {"__type": f"com.amazonaws.dynamodb.v20120810#{outcome}"} if outcome else {}
        raw = SimpleNamespace(stream=lambda: [json.dumps(body | {"Responses": {}}).encode()])
        return AWSResponse(request.url, 400 if outcome else 200, {}, raw)

    aws.table.client.meta.events.register("before-send", answer)
    return left


THROTTLE, CONFLICT = "ProvisionedThroughputExceededException", "ConditionalCheckFailedException"


def test_a_conflict_after_throttles_is_a_conflict(aws):
    answer_in_turn(aws, THROTTLE, "ThrottlingException", CONFLICT)
    with pytest.raises(ConflictError):
        aws.table.write(VOTE[0])


def test_a_conflict_after_a_throttle_and_a_lost_answer_is_in_doubt(aws):
    answer_in_turn(aws, THROTTLE, ReadTimeoutError(endpoint_url="table"), CONFLICT)
    with pytest.raises(StorageError, match="cannot tell whether"):
        aws.table.write(VOTE[0])


def test_a_wholly_throttled_batch_outlasts_botocores_retries(aws):
    left = answer_in_turn(aws, *[*[THROTTLE] * 20, None] * 2)
    assert aws.table.write_many([Put(A, {}), Delete(B)]) == set()
    assert aws.table.get_many([A, B]) == {}
    assert not left


def test_only_the_failed_messages_of_a_batch_are_sent_again(aws, sqs):
    failure = {"Id": "1", "SenderFault": False, "Code": "InternalError"}
    sqs.add_response("send_message_batch", {"Successful": [], "Failed": [failure]})
    sqs.add_response(
        "send_message_batch",
        {"Successful": [], "Failed": []},
        {"QueueUrl": ANY, "Entries": [{"Id": "1", "MessageBody": "b"}]},
    )
    aws.queue.send(["a", "b", "c"])
    assert aws.queue.usage.requests["SendMessageBatch"] == 2


def test_an_entry_that_can_never_succeed_is_an_error(aws, sqs):
    failure = {"Id": "0", "SenderFault": True, "Code": "ReceiptHandleIsInvalid"}
    sqs.add_response("delete_message_batch", {"Successful": [], "Failed": [failure]})
    with pytest.raises(StorageError, match=r"SQS queue feeds.*ReceiptHandleIsInvalid"):
        aws.queue.delete([Message("a", "receipt")])


@pytest.mark.parametrize("code", ["AccessDenied", "NoSuchBucket"])
def test_a_blob_that_cannot_be_read_is_not_called_missing(aws, s3, code):
    s3.add_client_error("get_object", code)
    with pytest.raises(
        StorageError, match=f"S3 bucket news: GetObject failed with {code}"
    ) as raised:
        aws.blobs.get("a")
    assert not isinstance(raised.value, MissingBlobError)


def test_every_call_names_the_service_that_it_cannot_reach(aws):
    for call in (
        lambda: aws.table.get(A),
        lambda: aws.table.get_many([A]),
        lambda: list(aws.table.query("p")),
        lambda: list(aws.table.scan()),
        lambda: aws.table.write(Delete(A)),
        lambda: aws.table.write_many(VOTE),
        lambda: aws.table.transact(VOTE),
        lambda: aws.blobs.get("a"),
        lambda: aws.blobs.put("a", b""),
        lambda: aws.blobs.delete(["a", "b"]),
        lambda: list(aws.blobs.names()),
        lambda: aws.queue.send(["a"]),
        lambda: aws.queue.receive(hide_for=1),
        lambda: aws.queue.delete([Message("a", "receipt")]),
    ):
        with pytest.raises(StorageError, match=r"(table news|bucket news|queue feeds): Could not"):
            call()


def test_a_missing_region_is_explained(monkeypatch):
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    with pytest.raises(StorageError, match="set AWS_REGION"):
        open_aws("news", "news", "http://127.0.0.1/1/feeds")
