"""A folder of articles, with a file of readers' events or of judged queries."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from newsvane.importing.articles import ArticleFile, read_articles
from newsvane.importing.cells import one_line
from newsvane.importing.dialect import DecimalMark, Dialect
from newsvane.importing.numbers import read_number
from newsvane.importing.sheet import Sheet
from shared.core.errors import InvalidInputError

_FORMATS = {"", "csv", "tsv", "txt", "json", "jsonl", "ndjson"}


class Folder:
    def __init__(self, path: Path, names: Collection[str], dialect: Dialect) -> None:
        """`names` are the files to find. Dialect columns are prefixed by file: events.reader."""
        if not path.is_dir():
            raise InvalidInputError(f"{path} is not a folder.")
        for column in dialect.columns:
            if column.partition(".")[0] not in names:
                examples = " or ".join(f"{name}.{column}" for name in names)
                raise InvalidInputError(f"--column needs the file too, as in {examples}.")
        self.paths = {name: _find(path, name) for name in names}
        self.sheets: list[Sheet] = []
        self._dialect = dialect

    @contextmanager
    def articles(self, now: int) -> Iterator[ArticleFile]:
        with (
            self._file("articles") as (path, dialect),
            read_articles(path, now, dialect, needs_links=False) as file,
        ):
            self.sheets.append(file.sheet)
            yield file

    @contextmanager
    def sheet(self, name: str, columns: Collection[str]) -> Iterator[Sheet]:
        with self._file(name) as (path, dialect):
            self.sheets.append(Sheet(path, columns, dialect))
            yield self.sheets[-1]

    @contextmanager
    def _file(self, name: str) -> Iterator[tuple[Path, Dialect]]:
        columns = {
            column.removeprefix(f"{name}."): heading
            for column, heading in self._dialect.columns.items()
            if column.startswith(f"{name}.")
        }
        try:
            yield self.paths[name], replace(self._dialect, columns=columns)
        except InvalidInputError as error:
            cause = str(error).replace("--column ", f"--column {name}.")
            raise InvalidInputError(f"{self.paths[name].name}: {cause}") from None


def read_grades(value: object) -> dict[str, float]:
    """The grade of each relevant article's id. Ids given without grades have grade 1."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            value = json.loads(value.replace("'", '"'))  # pandas writes single quotes
        elif not isinstance(value, list | dict):
            value = re.findall(r"[^\s,;|]+", one_line(value, "id"))
        pairs = value.items() if isinstance(value, dict) else ((article, 1) for article in value)
        grades = {
            one_line(article, "id"): float(read_number(grade, DecimalMark.POINT))
            for article, grade in pairs
        }
        return {article: grade for article, grade in grades.items() if grade > 0}
    raise ValueError('is neither ids, as in ["a", "b"], nor ids with grades, as in {"a": 2}.')


def _find(folder: Path, name: str) -> Path:
    found = [
        path
        for path in folder.iterdir()
        for stem, _, ending in [path.name.lower().removesuffix(".gz").partition(".")]
        if stem == name and ending in _FORMATS
    ]
    # A file and its gzipped copy count as one.
    found = [path for path in found if not (path.suffix == ".gz" and path.with_suffix("") in found)]
    if len(found) != 1:
        raise InvalidInputError(
            f"{folder} needs one file of {name}, such as {name}.jsonl or {name}.csv.gz, "
            f"and has {len(found)}."
        )
    return found[0]
