from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from shared.core.records import Article, Listing
from shared.models.lists.board import Board
from shared.storage.backends.codec import Codec
from shared.storage.snapshots.board_codec import BoardCodec

LISTINGS = [
    Listing(Article(f"id {number}", "Comet", "sky", number), "story", 50.0, number=number)
    for number in range(3000, 0, -1)
]
PLACES = st.sets(st.integers(0, 15), max_size=6)


@given(st.lists(st.tuples(PLACES, PLACES), max_size=5))
def test_a_board_is_stored_alike_whatever_came_before(ticks):
    writer, reader = BoardCodec(), BoardCodec()
    for dropped, rescored in ticks:
        listings = [
            replace(listing, predicted=70.0) if at in rescored else listing
            for at, listing in enumerate(LISTINGS[55::64][:16])  # every fourth starts a page
            if at not in dropped
        ]
        board = Board(listings, written_at=7, learned=True, skill=0.25)

        stored = writer.encode(board)

        assert stored == BoardCodec().encode(board)
        assert reader.decode(stored) == writer.decode(stored) == board


def test_a_reader_decodes_only_the_pages_that_changed():
    writer, reader = BoardCodec(), BoardCodec()
    before = reader.decode(writer.encode(Board(LISTINGS[3:], written_at=0)))
    after = reader.decode(writer.encode(Board(LISTINGS[:-3], written_at=60)))

    decoded = {*map(id, after.listings)} - {*map(id, before.listings)}
    assert len(decoded) < len(LISTINGS) / 5


def test_an_empty_board_and_one_without_pages_open():
    empty, first_format = Board([], written_at=7), Board(LISTINGS, written_at=7, learned=True)
    assert BoardCodec().decode(BoardCodec().encode(empty)) == empty
    assert BoardCodec().decode(Codec(Board, version=1).encode(first_format)) == first_format
