"""What a table holds."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from idseval.results.model import Detector, Measure, Number
from idseval.results.phrases import amount
from idseval.views import text

Cell: TypeAlias = str | Number | Measure | None
Row: TypeAlias = dict[str, Cell]


class Threshold(float):
    """Written in full, since a rounded threshold would not reproduce its counts."""


def measures(found: Mapping[str, Measure], names: Iterable[str]) -> Row:
    return {text.title(name): found.get(name) for name in names}


def all_metrics(detector: Detector) -> dict[str, Measure]:
    """A detector's metrics under the names that differences use: `class_` marks a multi-class namesake."""
    found = dict(detector.metrics)
    for name, own in detector.classes.metrics.items() if detector.classes else ():
        is_averaged = name.startswith(("macro_", "weighted_", "micro_", "cost"))
        found[name if is_averaged else f"class_{name}"] = own
    return found


def written(cell: Cell) -> str:
    if isinstance(cell, Measure):
        return text.value(cell) + (f" ({note})" if (note := text.bounds(cell)) else "")
    if isinstance(cell, Threshold):
        return repr(float(cell))
    return "" if cell is None else cell if isinstance(cell, str) else amount(cell)
