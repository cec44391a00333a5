from itertools import chain

from hypothesis import example, given, settings
from hypothesis import strategies as st

from shared.text.corpus import Corpus
from shared.text.terms import CONTENT_TERMS, content_terms

PIECES = [" ", " ", ",", ".", "'", "“", "\n", "\0", "\ud800", "é", "中", "1", "a", "die", "houses"]
TEXTS = st.lists(st.sampled_from([*PIECES, "internationally"]), max_size=30).map("".join)


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.lists(st.tuples(TEXTS, st.sampled_from(["english", "german", "french"])), max_size=6))
@example([("die houses", "english"), ("", "english"), ("die houses", "german")])
@example([(" ".join(f"{'x' * size}{end}" for size in range(20) for end in "bc"), "english")])
def test_a_batch_has_the_terms_that_each_text_has_alone(articles):
    corpus = Corpus([text for text, _ in articles], [language for _, language in articles])
    of_chunks = list(corpus.look_up(CONTENT_TERMS))
    found = [list(chain.from_iterable(of_chunks[n] for n in row)) for row in corpus.texts.rows()]
    assert found == [content_terms(*article) for article in articles]


def test_a_repeated_word_is_looked_up_once():
    corpus = Corpus(["Comet, comet.", "“Comet”"], ["english"] * 2)
    assert list(corpus.look_up(CONTENT_TERMS)) == [("comet",)]
