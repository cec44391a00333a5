"""The ways to make a personal list. The command's --help imports this, so it stays light."""

from enum import StrEnum
from typing import Literal

ReasonKind = Literal[
    "terms", "concepts", "topic", "source", "breaking", "neighbours", "trending", "predicted", "new"
]


class Method(StrEnum):
    BLEND = "blend"
    ATTENTION = "attention"
    TWO_STAGE = "two-stage"
    CONCEPTS = "concepts"
    TRENDING = "trending"
