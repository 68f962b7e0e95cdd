"""Find the column that a detector's SOURCE names: in the data, in another file, or in memory."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from idseval.errors import InputError, listing, quote
from idseval.named import Named, as_list
from idseval.read import words
from idseval.read.columnar import frame_reader
from idseval.read.table import Table, is_path, open_table


class Located(NamedTuple):
    table: Table
    column: str


def _names_a_file(text: str) -> bool:
    return text == "-" or os.path.exists(text) or bool(glob.glob(os.path.expanduser(text)))  # noqa: PTH110, PTH111, PTH207


def unless_whole(entry: Named, columns: Sequence[str] = ()) -> Named:
    """An equals sign that is part of a file's or a column's name names no detector."""
    is_whole = entry.text is not None and (entry.text in columns or _names_a_file(entry.text))
    return entry.whole() if is_whole else entry


def unique_name(candidates: Sequence[str], everyones: Sequence[Sequence[str]]) -> str | None:
    """The first of a detector's possible names that no other could have."""
    return next((name for name in candidates if name and sum(name in others for others in everyones) == 1), None)


def expected_columns(columns: Iterable[str | None], sources: Iterable[Named] = ()) -> list[str]:
    """Names that a header is likely to hold."""
    texts = [*columns, *(source.value for source in sources)]
    return [text.rpartition(":")[2] for text in texts if isinstance(text, str)]


class SourceFinder:
    """Opens each other file once."""

    def __init__(self, main: Table, id_column: str | None) -> None:
        self._main = main
        self._id_column = id_column
        self._opened: dict[str, Table] = {}

    def column(self, source: Any, usual_names: Sequence[str]) -> Located:
        """In a file for which no column is named: the only one that can be meant, or one with a usual name."""
        table, column = self._locate(source)
        if column is not None:
            return Located(table, table.find(column))
        passed_over = {words.INDEX, table.get(self._id_column), *table.among(words.SURE_TRUTH)}
        others = [column for column in table.columns if column not in passed_over] or list(table.columns)
        candidates = others if len(others) == 1 else table.among(usual_names)
        if len(candidates) != 1:
            raise InputError(
                f"{table.name} has several columns: {listing(table.columns)}. Name one, as in {table.name}:{others[-1]}"
            )
        return Located(table, candidates[0])

    def class_columns(self, source: Any) -> dict[str, Located]:
        """By class: from `{label: column}`, a table of them, or a prefix that each class's column starts with."""
        if isinstance(source, Mapping):
            columns = {str(label): self.column(column, words.SCORE) for label, column in source.items()}
        else:
            table, prefix = self._locate(source)
            passed_over = {table.get(self._id_column), words.INDEX, *table.among(words.TRUTH)}
            start = (prefix or "").casefold()
            columns = {
                column[len(start) :]: Located(table, column)
                for column in table.columns
                if column.casefold().startswith(start) and column not in passed_over
            }
        if len(columns) < 2:
            raise InputError(
                f"--class-scores {quote(source)} must start the names of one column for each class, "
                "as p_ does in p_normal and p_dos."
            )
        return columns

    def possible_names(self, located: Located) -> list[str]:
        """For a detector that was given none, from the shortest to the surest to be unique."""
        table, column = located
        if table is self._main or not table.paths:
            return [column if column != "1" else "detector"]
        return [Path(table.readers[0].name).name.partition(".")[0], column, f"{table.name}:{column}"]

    def _open(self, path: str, expected: Sequence[str]) -> Table:
        if path not in self._opened:
            self._opened[path] = open_table(path, [*expected, *as_list(self._id_column)])
        return self._opened[path]

    def _locate(self, source: Any) -> tuple[Table, str | None]:
        """The table that a source names, and the text for its column if there is any."""
        if not is_path(source):
            return Table([frame_reader(source, "the given column")]), None
        text, main = os.fspath(source), self._main
        if isinstance(source, str) and text.strip() in main.columns:
            return main, text
        if _names_a_file(text):
            return self._open(text, ()), None
        # A Windows path, or a column's name, can hold a colon too.
        for at in (at for at, character in enumerate(text) if character == ":"):
            if _names_a_file(text[:at]):
                return self._open(text[:at], [text[at + 1 :]]), text[at + 1 :]
        path = text.rpartition(":")[0] or text
        looks_like_a_path = not isinstance(source, str) or os.sep in path or Path(path).suffix[1:].isalpha()
        if looks_like_a_path and not main.get(text):
            raise InputError(f"{path}: no such file, and no such column in {main.name}.")
        return main, text
