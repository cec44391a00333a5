import pytest

from shared.core.errors import StorageLimitError
from shared.storage.backends.limits import MAX_MESSAGE_BYTES


@pytest.fixture
def queue(any_store):
    return any_store.queue


def test_each_message_comes_once_while_it_is_hidden(queue):
    bodies = [f"<feed n='{number}'> & é\n" for number in range(23)]
    queue.send(bodies)
    assert queue.usage.requests["SendMessageBatch"] == 3
    batches = list(iter(lambda: queue.receive(hide_for=60), []))
    assert max(map(len, batches)) == 10
    assert sorted(message.body for batch in batches for message in batch) == sorted(bodies)


def test_a_message_comes_back_unless_it_is_deleted(queue):
    queue.send(["done", "failed"])
    queue.delete([message for message in queue.receive(hide_for=0) if message.body == "done"])
    assert [message.body for message in queue.receive(hide_for=60)] == ["failed"]


def test_sending_or_deleting_nothing_costs_nothing(queue):
    queue.send([])
    queue.delete([])
    assert not +queue.usage.requests


def test_one_bad_message_stops_them_all_and_ten_of_the_largest_fit(queue):
    for body in ("", "x" * (MAX_MESSAGE_BYTES + 1), "\x00", "\ud800"):
        with pytest.raises(StorageLimitError):
            queue.send(["fine", body])
    largest = ["x" * MAX_MESSAGE_BYTES] * 10
    queue.send(largest)
    assert [message.body for message in queue.receive(hide_for=60)] == largest
