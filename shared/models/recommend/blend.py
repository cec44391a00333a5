"""The blend: fixed, sensible weights on the signals, plus a small network that corrects them.

The network starts at zero and learns to pick, from a visit's candidates, those that were read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shared.models.archive import from_array, pack, to_array, unpack
from shared.models.recommend.signals import Signals, as_table
from shared.models.sparse import Floats, Indexes

VERSION = 1

Table = NDArray[np.float32]

# What a signal is worth before any training. Those that are not named are worth nothing.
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
    "terms": 2.5,
    "terms alone": 6.0,
    "concepts": 1.0,
    "off topic": -3.0,
    "source": 0.7,
    "category": 0.7,
}

# All of these were chosen on the intranet data before August 2016.
_HIDDEN = 32
_RATE = 0.002
_DECAY = 0.03
_CASES_A_STEP = 32
_STEPS_A_CASE = 1
_MOST_STEPS = 1500
# With fewer, the network would learn one afternoon's whims.
FEWEST_CASES = 100
KEPT_CASES = 6000
# A case's rows: what was read, the best of the rest, and some of the remainder drawn by lot.
_ROWS = 32
_MOST_READ = 6
_DRAWN = 12
_ABSENT = -1e4


class Case(NamedTuple):
    """One visit to learn from. It names no reader and no article."""

    signals: NDArray[np.float16]
    read: Table  # each row's share of what was read
    stands_for: Table  # the logarithm of how many candidates each row stands for


@dataclass(frozen=True)
class Blend:
    names: Sequence[str] = ()  # the signals that the network takes
    layers: Sequence[Table] = field(default=())  # hidden weights, hidden biases, output, direct

    def scores(self, found: Signals, places: Indexes) -> Floats:
        table = as_table(found, places)
        scores = table @ _prior(list(found))
        if self.layers and list(self.names) == list(found):
            scores += _forward(self.layers, table)[0]
        return scores.astype(np.float64)

    def case(self, found: Signals, places: Indexes, was_read: NDArray[np.bool_], seed: int) -> Case:
        read, rest = places[was_read][:_MOST_READ], places[~was_read]
        rest = rest[np.argsort(-self.scores(found, rest), kind="stable")]
        best, remainder = np.split(rest, [_ROWS - _DRAWN - len(read)])
        drawn = np.random.default_rng(seed).permutation(remainder)[:_DRAWN]
        rows = np.concatenate([read, best, drawn])
        case = Case(
            np.zeros((_ROWS, len(found)), np.float16),
            np.zeros(_ROWS, np.float32),
            np.full(_ROWS, _ABSENT, np.float32),
        )
        case.signals[: len(rows)] = as_table(found, rows)
        case.read[: len(read)] = 1 / len(read)
        case.stands_for[: len(rows)] = 0
        if len(drawn):
            case.stands_for[len(rows) - len(drawn) : len(rows)] = np.log(
                len(remainder) / len(drawn)
            )
        return case

    def trained(self, casebook: "ReplayBuffer", seed: int) -> "Blend":
        """Goes on from these weights, for longer the more cases are new."""
        if len(casebook.cases) < FEWEST_CASES:
            return self
        random, names = np.random.default_rng(seed), casebook.names
        goes_on = self.layers and list(self.names) == list(names)
        layers = [one.copy() for one in self.layers] if goes_on else _untrained(len(names), random)
        new = casebook.unlearned if goes_on else len(casebook.cases)
        steps, prior = min(_STEPS_A_CASE * new, _MOST_STEPS), _prior(names)
        means, squares = ([np.zeros_like(one) for one in layers] for _ in range(2))
        for step in range(1, steps + 1):
            drawn = random.integers(len(casebook.cases), size=_CASES_A_STEP)
            gradients = _gradients(layers, prior, [casebook.cases[one] for one in drawn])
            # AdamW with its usual constants, slowing to a stop so that the day ends settled.
            rate = _RATE * (1 - step / (steps + 1))
            for layer, gradient, mean, square in zip(
                layers, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                spread = np.sqrt(square / (1 - 0.999**step)) + 1e-6
                layer -= rate * (mean / (1 - 0.9**step) / spread + _DECAY * layer)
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
    """The latest cases."""

    names: Sequence[str] = ()
    cases: Sequence[Case] = ()
    unlearned: int = 0

    def with_cases(self, names: Sequence[str], cases: Sequence[Case]) -> "ReplayBuffer":
        """A release that changes the signals starts a new book."""
        book = self if list(names) == list(self.names) else ReplayBuffer(names)
        kept = [*book.cases, *cases][-KEPT_CASES:]
        return replace(book, cases=kept, unlearned=book.unlearned + len(cases))

    def to_bytes(self) -> bytes:
        columns = dict(
            zip(Case._fields, map(np.array, zip(*self.cases, strict=True)), strict=False)
        )
        facts = {"names": to_array(self.names), "unlearned": np.array(self.unlearned)}
        return pack(facts | columns, version=VERSION)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = unpack(stored, "casebook", version=VERSION)
        cases = list(map(Case, *(arrays.get(name, ()) for name in Case._fields)))
        return cls(from_array(arrays["names"]), cases, int(arrays["unlearned"]))


def _prior(names: Sequence[str]) -> Table:
    return np.array([PRIOR.get(name, 0) for name in names], np.float32)


def _untrained(width: int, random: np.random.Generator) -> list[Table]:
    hidden = random.normal(0, width**-0.5, (width, _HIDDEN)).astype(np.float32)
    return [hidden, *(np.zeros(size, np.float32) for size in (_HIDDEN, _HIDDEN, width))]


def _forward(layers: Sequence[Table], table: Table) -> tuple[Table, Table]:
    weights, biases, output, direct = layers
    hidden = np.maximum(table @ weights + biases, 0)
    return hidden @ output + table @ direct, hidden


def _gradients(layers: Sequence[Table], prior: Table, cases: Sequence[Case]) -> list[Table]:
    """Of the cross-entropy between what was read and a softmax over each visit's candidates."""
    signals, read, stands_for = map(np.array, zip(*cases, strict=True))
    table = signals.reshape(-1, len(prior)).astype(np.float32)
    correction, hidden = _forward(layers, table)
    scores = (table @ prior + correction).reshape(read.shape) + stands_for
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - read).ravel() / len(cases)
    inner = np.outer(error, layers[2]) * (hidden > 0)
    return [table.T @ inner, inner.sum(axis=0), error @ hidden, error @ table]
