"""The blend: a linear model with fixed weights, plus a small network that corrects its scores.

The network starts at zero and learns to pick, from a visit's candidates, those that were read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import from_array, pack, to_array, unpack
from shared.models.recommend.signals import Signals, as_table
from shared.models.sparse import Floats, Indexes

VERSION = 1

Table = NDArray[np.float32]

# The fixed weight of each signal. A signal that is not listed has weight 0.
PRIOR = {
    "age": -1.2,
    "since last visit": 0.3,
    "passed over": -0.5,
    "trend 15": 0.8,
    "trend 360": 0.6,
    "likes": 0.4,
    "dislikes": -0.6,
    "predicted": 0.5,
    "breaking": 1.0,
    "together": 0.5,
    "lately share": 0.5,
    "attention": 0.5,
    "taste": 0.5,
    "taste on a small site": 4.5,
    "predicted on a small site": 2.0,
    "likes on a small site": 6.0,
    "stale on a small site": -28.0,
    "story read": -1.0,
    "terms": 1.0,
    "concepts": 1.0,
    "off topic": -3.0,
    "off topic on a small site": -9.0,
    "source": 0.7,
    "category": 0.7,
}

# Hyperparameters, tuned on the part of the intranet data set before August 2016.
_HIDDEN_UNITS = 32
_LEARNING_RATE = 0.002
_WEIGHT_DECAY = 0.03
_BATCH_SIZE = 32
_MAX_STEPS = 1500
# Training starts only at this many examples, so as not to overfit a few visits.
MIN_EXAMPLES = 100
MAX_EXAMPLES = 6000
# An example's rows: the articles read, the best-scored others, and a random sample of the rest.
_ROWS = 32
_MAX_READ = 6
_SAMPLED = 12
_PADDING = -1e4  # the log weight of an unused row, which takes it out of the softmax


class VisitExample(NamedTuple):
    """One visit to learn from. It names no reader and no article. The field names are stored."""

    signals: NDArray[np.float16]
    read: Table  # the target: 1/n for each of the n rows that were read, else 0
    stands_for: Table  # the logarithm of how many candidates each row stands for


@dataclass(frozen=True)
class Blend:
    names: Sequence[str] = ()  # the signals that the network takes
    layers: Sequence[Table] = ()  # hidden weights and biases, output weights, skip weights

    def scores(self, signals: Signals, places: Indexes) -> Floats:
        table = as_table(signals, places)
        scores = table @ _prior(list(signals))
        if self.layers and list(self.names) == list(signals):
            scores += _forward(self.layers, table)[0]
        return scores.astype(np.float64)

    def example(
        self, signals: Signals, places: Indexes, was_read: NDArray[np.bool_], seed: int
    ) -> VisitExample:
        read, rest = places[was_read][:_MAX_READ], places[~was_read]
        rest = rest[np.argsort(-self.scores(signals, rest), kind="stable")]
        best, remainder = np.split(rest, [_ROWS - _SAMPLED - len(read)])
        sampled = np.random.default_rng(seed).permutation(remainder)[:_SAMPLED]
        rows = np.concatenate([read, best, sampled])
        example = VisitExample(
            np.zeros((_ROWS, len(signals)), np.float16),
            np.zeros(_ROWS, np.float32),
            np.full(_ROWS, _PADDING, np.float32),
        )
        example.signals[: len(rows)] = as_table(signals, rows)
        example.read[: len(read)] = 1 / len(read)
        example.stands_for[: len(rows)] = 0
        if len(sampled):
            log_weight = np.log(len(remainder) / len(sampled))
            example.stands_for[len(rows) - len(sampled) : len(rows)] = log_weight
        return example

    def trained(self, buffer: "ReplayBuffer", seed: int) -> "Blend":
        """Continues from the current weights, with one minibatch step per new example."""
        if len(buffer.examples) < MIN_EXAMPLES:
            return self
        rng, names = np.random.default_rng(seed), buffer.names
        resumes = self.layers and list(self.names) == list(names)
        layers = [layer.copy() for layer in self.layers] if resumes else _untrained(len(names), rng)
        new = buffer.unlearned if resumes else len(buffer.examples)
        steps, prior = min(new, _MAX_STEPS), _prior(names)
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        for step in range(1, steps + 1):
            sampled = rng.integers(len(buffer.examples), size=_BATCH_SIZE)
            gradients = _gradients(layers, prior, [buffer.examples[index] for index in sampled])
            # AdamW with its usual constants. The rate falls linearly to 0, so that it converges.
            rate = _LEARNING_RATE * (1 - step / (steps + 1))
            for layer, grad, mean, square in zip(layers, gradients, means, squares, strict=True):
                mean += 0.1 * (grad - mean)
                square += 0.001 * (grad**2 - square)
                spread = np.sqrt(square / (1 - 0.999**step)) + 1e-6
                layer -= rate * (mean / (1 - 0.9**step) / spread + _WEIGHT_DECAY * layer)
        return Blend(names, layers)

    def to_bytes(self) -> bytes:
        layers = {f"layer {number}": layer for number, layer in enumerate(self.layers)}
        return pack({"names": to_array(self.names), **layers}, version=VERSION)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "blend", version=VERSION)
        layers = [arrays[name] for name in sorted(arrays) if name.startswith("layer")]
        return cls(from_array(arrays["names"]), layers)


@dataclass(frozen=True)
class ReplayBuffer:
    """The latest training examples."""

    names: Sequence[str] = ()
    examples: Sequence[VisitExample] = ()
    unlearned: int = 0  # examples added since the last training

    def with_examples(
        self, names: Sequence[str], examples: Sequence[VisitExample]
    ) -> "ReplayBuffer":
        """A copy with the examples added. Drops the old ones if the signal names have changed."""
        buffer = self if list(names) == list(self.names) else ReplayBuffer(names)
        kept = [*buffer.examples, *examples][-MAX_EXAMPLES:]
        return replace(buffer, examples=kept, unlearned=buffer.unlearned + len(examples))

    def to_bytes(self) -> bytes:
        arrays = map(np.array, zip(*self.examples, strict=True))
        columns = dict(zip(VisitExample._fields, arrays, strict=False))
        header = {"names": to_array(self.names), "unlearned": np.array(self.unlearned)}
        return pack(header | columns, version=VERSION)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "casebook", version=VERSION)
        examples = list(map(VisitExample, *(arrays.get(name, ()) for name in VisitExample._fields)))
        return cls(from_array(arrays["names"]), examples, int(arrays["unlearned"]))


def _prior(names: Sequence[str]) -> Table:
    return np.array([PRIOR.get(name, 0) for name in names], np.float32)


def _untrained(width: int, rng: np.random.Generator) -> list[Table]:
    hidden = rng.normal(0, width**-0.5, (width, _HIDDEN_UNITS)).astype(np.float32)
    return [hidden, *(np.zeros(size, np.float32) for size in (_HIDDEN_UNITS, _HIDDEN_UNITS, width))]


def _forward(layers: Sequence[Table], table: Table) -> tuple[Table, Table]:
    weights, biases, output, direct = layers
    hidden = np.maximum(table @ weights + biases, 0)
    return hidden @ output + table @ direct, hidden


def _gradients(
    layers: Sequence[Table], prior: Table, examples: Sequence[VisitExample]
) -> list[Table]:
    """Each layer's gradient of the softmax cross-entropy over a visit's candidates."""
    signals, read, stands_for = map(np.array, zip(*examples, strict=True))
    table = signals.reshape(-1, len(prior)).astype(np.float32)
    correction, hidden = _forward(layers, table)
    scores = (table @ prior + correction).reshape(read.shape) + stands_for
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - read).ravel() / len(examples)
    inner = np.outer(error, layers[2]) * (hidden > 0)
    return [table.T @ inner, inner.sum(axis=0), error @ hidden, error @ table]
