"""Each sparse operation against the plain, dense way to do it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.models.reader.term_profile import cosine
from shared.models.sparse import InvertedIndex, SparseMatrix, group_sums, top_k

COLUMN_OF = {term: column for column, term in enumerate("abcde")}
VECTORS = st.dictionaries(st.sampled_from("abcde"), st.integers(1, 9))


@settings(max_examples=50)
@given(vectors=st.lists(VECTORS, max_size=5), query=VECTORS)
def test_products_of_unit_rows_are_cosines(vectors, query):
    matrix = SparseMatrix.of([{**vector, "unknown": 1} for vector in vectors], COLUMN_OF)
    dense = np.array([query.get(term, 0.0) for term in COLUMN_OF])

    products = matrix.tf_idf(np.ones(5)).dot(dense / (np.linalg.norm(dense) or 1))

    assert products == pytest.approx([cosine(vector, query) for vector in vectors])


def test_only_the_latest_postings_of_a_term_are_matched():
    index = InvertedIndex(np.array([0, 1, 2, 1]), np.array([1.0, 2, 3, 4]))
    starts, ends = np.array([0, 3, 3]), np.array([3, 3, 4])

    counts, rows, products = index.match(starts, ends, np.array([10.0, 7, 100]), limit=2)

    assert counts.tolist() == [2, 0, 1]
    assert rows.tolist() == [1, 2, 1]
    assert products.tolist() == [20, 30, 400]


def test_sums_of_nothing_are_floats():
    assert group_sums(np.zeros(0, np.intp), np.zeros(0), 2).dtype == np.float64


@settings(max_examples=50)
@given(values=st.lists(st.integers(0, 3), min_size=4, max_size=9), k=st.integers(1, 4))
def test_ties_for_the_top_go_to_the_first(values, k):
    ranked = sorted(range(len(values)), key=lambda index: -values[index])

    assert np.flatnonzero(top_k(np.array(values, np.float64), k)).tolist() == sorted(ranked[:k])
