import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.models.features.analysis import Analysis
from shared.models.features.embedding import DIMENSIONS, embed, unpack_embeddings


def packed(title, text=""):
    return Analysis([(title, text)]).embeddings()[0]


def stored(title, text=""):
    return unpack_embeddings([packed(title, text)])[0]


def test_a_subject_is_recognised_without_a_word_in_common():
    interest = embed("climate change")
    warming = stored("Carbon emissions are warming the oceans")
    football = stored("Striker scores twice in the cup final")
    assert interest @ warming > interest @ football + 0.2


def test_case_and_punctuation_do_not_matter():
    assert embed("nato summit").tolist() == embed("“NATO Summit.”").tolist()


def test_a_stored_vector_is_small_and_close_to_the_exact_one():
    title = "Central bank raises interest rates"
    assert len(packed(title)) == DIMENSIONS // 2
    assert stored(title) @ embed(title) > 0.98


@pytest.mark.parametrize(
    "title",
    [
        "Η κυβέρνηση ανακοίνωσε νέα μέτρα για την οικονομία",
        "央行宣布降低存款准备金率 GDP",
        "Die Regierung hat sich auf einen neuen Haushalt für das Land geeinigt",
        "of the",
        "",
    ],
)
def test_text_without_english_words_has_no_vector(title):
    assert packed(title) == b""
    assert not embed(title).any()
    assert not stored(title).any()


@settings(deadline=None, max_examples=50)
@given(st.text(st.characters(), max_size=40))
def test_any_text_gives_a_unit_vector_or_none(text):
    assert round(float(np.linalg.norm(stored(text, text))), 4) in (0, 1)


def test_nothing_that_can_download_is_imported(pytestconfig):
    script = (
        "import sys; from shared.models.features.embedding import embed;"
        "assert 'tokenizers' not in sys.modules; assert embed('comet').any();"
        "assert not {'wordllama', 'huggingface_hub', 'requests'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=pytestconfig.rootpath)
