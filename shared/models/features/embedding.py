"""A pretrained static embedding of English text: the sum of its words' vectors.

The vectors are WordLlama's `l2_supercat` (Lee Miller, MIT licence), read from the files in its
wheel. The library itself is never imported, as it can download models and reconfigures logging.
"""

from array import array
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shared.core.batches import batched
from shared.text.corpus import Corpus
from shared.text.languages import DEFAULT_LANGUAGE, LANGUAGES, detect_language
from shared.text.memo import Memo
from shared.text.stop_words import STOP_WORDS
from shared.text.words import words_of_chunk

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

Embeddings = NDArray[np.float32]

# The model is trained so that its leading dimensions stand alone. Half of its 256 rank as well.
DIMENSIONS = 128
# A title's length as a vector, beside a text's 1.
_TITLE_WEIGHT = 0.7
# Text with more UTF-8 bytes per character than this is mostly in a script other than Latin.
_MAX_BYTES_PER_CHARACTER = 1.4
# Each dimension is stored in 4 bits, with the best step for a normal variable (Max 1960).
_LEVELS = 16
_STEP = 0.335 / DIMENSIONS**0.5
_BLANK = bytes(DIMENSIONS // 2)
_TOKEN = np.dtype(np.uint16)
_WORD_START = "▁"  # as SentencePiece marks it
_PAIR_OF_BYTE = np.column_stack(np.divmod(np.arange(256), _LEVELS)).astype(np.float32)
_PAIR_OF_BYTE -= (_LEVELS - 1) / 2


def embed(text: str) -> Embeddings:
    """A query's or an interest's vector: of unit length, or all zeros if it is not English."""
    parts = text, ""
    vector: Embeddings = _embed(parts, Corpus(parts, [detect_language(text)] * 2))[0]
    return vector


def packed_embeddings(parts: Sequence[str], corpus: Corpus) -> list[bytes]:
    """Articles' vectors as they are stored, each empty if its article has no English words.

    `parts` has each article's title and then its text, and the corpus is made of them.
    """
    vectors = _embed(parts, corpus)
    levels = (vectors / _STEP + _LEVELS / 2).clip(0, _LEVELS - 1).astype(np.uint8)
    packed, sizes = levels[:, ::2] * _LEVELS + levels[:, 1::2], np.abs(vectors).sum(axis=1)
    return [row.tobytes() if size else b"" for row, size in zip(packed, sizes, strict=True)]


def unpack_embeddings(packed: Sequence[bytes]) -> Embeddings:
    """A row for each stored vector: of unit length, or all zeros for an empty one."""
    pairs = np.frombuffer(b"".join(stored or _BLANK for stored in packed), np.uint8)
    vectors = _PAIR_OF_BYTE.take(pairs, axis=0).reshape(len(packed), DIMENSIONS)
    vectors[[not stored for stored in packed]] = 0
    return unit_rows(vectors)


def unit_rows(vectors: Embeddings) -> Embeddings:
    """Scales each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    scaled: Embeddings = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _embed(parts: Sequence[str], corpus: Corpus) -> Embeddings:
    sums = np.zeros((len(parts), DIMENSIONS), np.float32)
    for total, tokens in zip(sums, corpus.map(_known_tokens, _TOKEN).rows(), strict=True):
        if len(tokens):
            np.add.reduce(_token_vectors().take(tokens, axis=0), out=total)
    directions = unit_rows(sums)
    vectors = unit_rows(_TITLE_WEIGHT * directions[::2] + directions[1::2])
    vectors[[not _is_latin(title + text) for title, text in batched(parts, 2)]] = 0
    return vectors


def _is_latin(text: str) -> bool:
    return len(text.encode(errors="replace")) <= _MAX_BYTES_PER_CHARACTER * len(text)


def _tokens_of_chunk(chunk: bytes) -> bytes:
    tokens = array(_TOKEN.char)
    for word in words_of_chunk(chunk):
        if word.isascii() and word not in STOP_WORDS[DEFAULT_LANGUAGE]:
            tokens.extend(_tokens(word))
    return tokens.tobytes()


def _tokens(word: str) -> list[int]:
    """The word in the case that the model knows best, so that "nato" is embedded as "NATO"."""
    tokenizer, forms = _tokenizer(), (word, word.title(), word.upper())
    for form in forms:
        if (whole := tokenizer.token_to_id(_WORD_START + form)) is not None:
            return [whole]
    fewest: list[int] = []
    for form in forms:
        tokens = tokenizer.encode(form, add_special_tokens=False).ids
        fewest = min(fewest or tokens, tokens, key=len)
        if len(fewest) <= 2:  # no form is a single token
            break
    return fewest


@cache
def _tokenizer() -> "CompiledTokenizer":
    # Imported here: reading stored vectors needs no model.
    from tokenizers import Tokenizer

    return Tokenizer.from_file(
        _model_file("tokenizers/l2_supercat_tokenizer_config.json")
    ).compile()


@cache
def _token_vectors() -> Embeddings:
    from safetensors.numpy import load_file

    weights = load_file(_model_file("weights/l2_supercat_256.safetensors"))["embedding.weight"]
    return weights[:, :DIMENSIONS].astype(np.float32)


def _model_file(name: str) -> Path:
    package = find_spec("wordllama")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'wordllama'")
    return Path(package.origin).parent / name


_known_tokens = dict.fromkeys(LANGUAGES, Memo(lambda _: b""))
_known_tokens[DEFAULT_LANGUAGE] = Memo(_tokens_of_chunk)
