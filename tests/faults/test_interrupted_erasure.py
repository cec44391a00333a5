from contextlib import suppress
from itertools import count

from shared.services.accounts.moderation import erase_reader
from shared.storage.readers.credentials import Kind
from tests.support.faults import Killed, die, interrupted


def test_no_token_outlives_its_account_to_open_the_next_of_that_name(store, clock):
    for at_write in count(1):
        reader, token = store.readers.add(f"reader {at_write}", clock())
        with suppress(Killed):
            erase_reader(interrupted(store, at_write, die), reader, clock())
            break
        if store.readers.get(reader.id) is None:
            store.readers.add(reader.name, clock())
            assert store.credentials.holder(token, Kind.API, clock()) is None
    assert at_write > 2
