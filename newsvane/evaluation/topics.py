"""Trains the category classifiers on one part of a file, and measures them on the other."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from newsvane.importing.cells import RowId, body_text, row_id, words
from newsvane.importing.dialect import Dialect
from newsvane.importing.rows import Row
from newsvane.importing.sheet import Sheet
from shared.core.errors import InvalidInputError
from shared.core.records import AUTO_CATEGORY, MAX_TITLE_LENGTH, category_key
from shared.models.categories.classifier import Example, TermCounts
from shared.models.categories.models import MAX_CATEGORIES, MODELS, choose_categories, count_terms

COLUMNS = ("title", "id", "text", "category", "split")
BASELINE = "majority"
# The share of categorised rows that is held out when the file has no split column.
TEST_PERCENT = 30

_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}


class Text(NamedTuple):
    id: RowId
    counts: TermCounts
    category: str | None
    is_test: bool = True


class Split(NamedTuple):
    train: list[Example]
    test: list[Text]
    sheet: Sheet


class CategoryResult(Struct):
    rows: int
    precision: float | None  # None if the category was never predicted
    recall: float | None  # None if no test row has the category


class ModelResult(Struct):
    accuracy: float
    standard_error: float
    categories: dict[str, CategoryResult]


def read_split(path: Path, dialect: Dialect) -> Split:
    sheet = Sheet(path, COLUMNS, dialect)
    rows = list(sheet.rows())
    if not (has_split := any(row.cells.get("split") for row in rows)):
        sheet.notes.append(f"The file gives no split, so about {TEST_PERCENT}% of it is held out.")
    texts = sheet.interpret(rows, partial(_text, has_split=has_split))

    # The train rows go first, so that test rows cannot affect even a category's spelling.
    train, test, spellings = [], [], dict[str, str]()
    for text in sorted(texts, key=attrgetter("is_test")):
        name = text.category and spellings.setdefault(category_key(text.category), text.category)
        if text.is_test:
            test.append(text._replace(category=name))
        elif name:
            train.append(Example(text.counts, name))
    return Split(train, test, sheet)


def predict(split: Split, models: Iterable[str]) -> dict[str, list[str]]:
    """Each model's category for each test row, and the baseline's."""
    sizes = Counter(example.category for example in split.train)
    if not 2 <= len(sizes) <= MAX_CATEGORIES:
        raise InvalidInputError(
            f"The rows to train on need 2 to {MAX_CATEGORIES} categories, and have {len(sizes):,}. "
            "If that column has another name, give it, as in --column category=Section."
        )
    if not split.test:
        raise InvalidInputError("No row is left to test on. Give some rows the split test.")
    texts = [text.counts for text in split.test]
    chosen = {name: choose_categories(MODELS[name].train(split.train), texts) for name in models}
    return chosen | {BASELINE: [max(sorted(sizes), key=sizes.__getitem__)] * len(texts)}


def measure(test: Sequence[Text], chosen: Sequence[str]) -> ModelResult | None:
    """Accuracy, and precision and recall by category. None if no test row has a category."""
    pairs = [(row.category, name) for row, name in zip(test, chosen, strict=True) if row.category]
    if not pairs:
        return None
    true, given = Counter(label for label, _ in pairs), Counter(name for _, name in pairs)
    right = Counter(label for label, name in pairs if label == name)
    accuracy = right.total() / len(pairs)
    categories = {
        name: CategoryResult(
            rows=true[name],
            precision=right[name] / given[name] if given[name] else None,
            recall=right[name] / true[name] if true[name] else None,
        )
        for name in sorted(true | given)
    }
    return ModelResult(accuracy, math.sqrt(accuracy * (1 - accuracy) / len(pairs)), categories)


def _text(row: Row, *, has_split: bool) -> Text:
    title, text = words(row, "title")[:MAX_TITLE_LENGTH], body_text(row)
    if not (title or text):
        raise ValueError("the title is missing.")
    name, split, counts = words(row, "category"), words(row, "split"), count_terms(title, text)
    category = None if category_key(name) in ("", AUTO_CATEGORY) else name
    is_test = _IS_TEST.get(split.casefold()) if has_split else not category or _is_held_out(counts)
    if is_test is None:
        raise ValueError(f"split {split[:60]!r} is neither train nor test.")
    return Text(row_id(row, str(row.line)), counts, category, is_test)


def _is_held_out(counts: TermCounts) -> bool:
    """Splits by content, so that row order does not matter and duplicates land on one side."""
    return crc32(" ".join(counts).encode()) % 100 < TEST_PERCENT
