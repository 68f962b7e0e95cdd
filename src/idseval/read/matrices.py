"""Small hand-made tables: a labelled matrix of counts or prices, and a map of attacks to classes."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from idseval.errors import InputError, quote
from idseval.read import words
from idseval.read.column_format import ColumnFormat
from idseval.read.delimited import DelimitedReader
from idseval.read.numbers import column_numbers, parse_numbers
from idseval.read.table import open_table
from idseval.typedefs import Array

_PREDICTED_FIRST = re.compile(r"(?i)\s*(?:y_?)?pred(?:icted|iction)?(?![a-z])")
_SIDE = re.compile(r"(?i)^(?:actual|true|pred|predicted)[ _:]+")
_MARGIN = re.compile(rf"(?i)all|support|{words.TOTALS}")
_CLASS_HEADINGS = {"class", "category", "type", "group", "family", "attackcat", "attacktype", "attackclass"}


@dataclass(frozen=True)
class LabelledMatrix:
    """Rows are actual, columns predicted."""

    rows: list[str]
    columns: list[str]
    values: Array

    @classmethod
    def of(cls, rows: Sequence[object], columns: Sequence[object], values: Array) -> "LabelledMatrix":
        """Without its margins of totals, and without `actual` or `predicted` before each label."""
        labels = [[_SIDE.sub("", str(label)) for label in side] for side in (rows, columns)]
        down, across = ([at for at, label in enumerate(side) if not _MARGIN.fullmatch(label)] for side in labels)
        return cls([labels[0][at] for at in down], [labels[1][at] for at in across], values[np.ix_(down, across)])


def _cells(path: str | os.PathLike[str]) -> tuple[str, list[list[str]]]:
    """All rows of a small table with its first line, which here may be a header or may not."""
    table = open_table(path)
    rows = [[(cell or "").strip() for cell in row] for row in table.text_rows()]
    reader = table.readers[0]
    if not isinstance(reader, DelimitedReader) or reader.layout.header is not None:
        rows.insert(0, ["" if name.startswith("(") else name for name in table.columns])
    return table.name, rows


def read_matrix(path: str | os.PathLike[str]) -> LabelledMatrix:
    """A table with predicted labels in its first row and actual labels in its first column."""
    name, (header, *rows) = _cells(path)
    rows = [row for row in rows if not _MARGIN.fullmatch(row[0])]
    kept = [at for at, label in enumerate(header) if at and label and not _MARGIN.fullmatch(label)]
    if not rows or not kept or all(words.NUMBER.fullmatch(cell) for cell in header):
        raise InputError(
            f"{name} is not a labelled matrix. Its first row names the predicted classes after one corner "
            "cell, and each other row starts with an actual class."
        )

    def place(index: int) -> str:
        return f"{name}, row {quote(rows[index // len(kept)][0])}, column {quote(header[kept[index % len(kept)]])}"

    cells = pl.Series([row[at] for row in rows for at in kept])
    if cells.str.contains(r"^\d{1,3}(?:,\d{3})*$").all():  # whole counts, as papers print them
        values = parse_numbers(cells, ColumnFormat(commas="thousands"))
    else:
        values = column_numbers(cells, place)
    if len(bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
        raise InputError(f"{place(bad[0])}: {quote(cells[int(bad[0])])} is not a number of 0 or more.")
    sides = [row[0] for row in rows], [header[at] for at in kept]
    values = values.reshape(len(rows), len(kept))
    corner = header[0]
    names_predictions = bool(_PREDICTED_FIRST.match(corner))
    if names_predictions and not re.search(r"(?i)actual|true|y_?pred", corner):
        raise InputError(
            f"{name}: the corner {quote(corner)} could head the rows or the columns. Write actual\\predicted there "
            "if the rows are the actual classes, else predicted\\actual."
        )
    if names_predictions or all(map(_PREDICTED_FIRST.match, sides[0])):
        return LabelledMatrix.of(sides[1], sides[0], values.T)
    return LabelledMatrix.of(*sides, values)


def read_class_map(path: str | os.PathLike[str]) -> list[tuple[str, str]]:
    """Pairs of an attack and its class, one a line."""
    name, rows = _cells(path)
    if len(rows[0]) != 2 or not all(attack and category for attack, category in rows):
        raise InputError(f"{name} is not a map of classes. Each line holds an attack and its class: neptune,dos")
    if words.squeeze(rows[0][1]) in _CLASS_HEADINGS:
        del rows[0]
    return [(attack, category) for attack, category in rows]
