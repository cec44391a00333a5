"""A pretrained static embedding of English text: the sum of its words' vectors.

The vectors are WordLlama's `l2_supercat` (Lee Miller, MIT licence), read from the files in its
wheel. The library itself is never imported, as it can download models and reconfigures logging.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shared.text.languages import DEFAULT_LANGUAGE, detect_language
from shared.text.memo import Memo
from shared.text.stop_words import STOP_WORDS
from shared.text.words import chunks, words_of_chunk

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


def embed(text: str) -> Embeddings:
    """A query's or an interest's vector: of unit length, or all zeros if it is not English."""
    return _embed(text, "", detect_language(text))


def packed_embedding(title: str, text: str, language: str) -> bytes:
    """An article's vector as it is stored. Empty if the article has no English words."""
    vector = _embed(title, text, language)
    if not vector.any():
        return b""
    levels = (vector / _STEP + _LEVELS / 2).clip(0, _LEVELS - 1).astype(np.uint8)
    return bytes(levels[::2] * _LEVELS + levels[1::2])


def unpack_embeddings(packed: Sequence[bytes]) -> Embeddings:
    """A row for each stored vector: of unit length, or all zeros for an empty one."""
    pairs = np.frombuffer(b"".join(stored or _BLANK for stored in packed), np.uint8)
    levels = np.column_stack(np.divmod(pairs, _LEVELS)).reshape(len(packed), DIMENSIONS)
    vectors = levels.astype(np.float32) - (_LEVELS - 1) / 2
    vectors[[not stored for stored in packed]] = 0
    return unit_rows(vectors)


def unit_rows(vectors: Embeddings) -> Embeddings:
    """Scales each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    scaled: Embeddings = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _embed(title: str, text: str, language: str) -> Embeddings:
    encoded = len(title.encode(errors="replace")) + len(text.encode(errors="replace"))
    is_latin = encoded <= _MAX_BYTES_PER_CHARACTER * (len(title) + len(text))
    if language != DEFAULT_LANGUAGE or not is_latin:
        return np.zeros(DIMENSIONS, np.float32)
    return unit_rows(_TITLE_WEIGHT * _direction(title) + _direction(text))


def _direction(text: str) -> Embeddings:
    tokens = np.frombuffer(b"".join(map(_known_tokens.__getitem__, chunks(text))), np.uint16)
    return unit_rows(_token_vectors().take(tokens, axis=0).sum(axis=0))


def _tokens_of_chunk(chunk: bytes) -> bytes:
    stop_words = STOP_WORDS[DEFAULT_LANGUAGE]
    found = [word for word in words_of_chunk(chunk) if word.isascii() and word not in stop_words]
    return np.array([token for word in found for token in _tokens(word)], np.uint16).tobytes()


def _tokens(word: str) -> list[int]:
    """The word in the case that the model knows best, so that "nato" is embedded as "NATO"."""
    encode = _tokenizer().encode
    if len(plain := encode(word, add_special_tokens=False).ids) == 1:
        return plain
    cased = (encode(form, add_special_tokens=False).ids for form in (word.title(), word.upper()))
    return min(plain, *cased, key=len)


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


_known_tokens = Memo(_tokens_of_chunk)
