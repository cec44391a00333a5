import string
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from functions.api.pages.numbers import packed, unpacked
from shared.core.errors import InvalidInputError


@given(st.lists(st.integers(0, 2**32 - 1)))
def test_numbers_come_back_in_their_order(numbers):
    assert unpacked(packed(numbers)) == numbers


@given(st.text(string.ascii_letters + string.digits + "-_=é "))
def test_any_text_gives_numbers_or_a_clear_error(text):
    with suppress(InvalidInputError):
        assert all(0 <= number < 2**32 for number in unpacked(text))


@pytest.mark.parametrize("numbers", [[-1], [2**32], range(2**20 + 1)])
def test_what_no_archive_holds_is_refused(numbers):
    with pytest.raises(InvalidInputError):
        unpacked(packed(numbers))
