"""What a table holds."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from idseval.results.model import Detector, Measure, Number
from idseval.results.phrases import amount, figure
from idseval.views import text

Cell: TypeAlias = str | Number | Measure | None
Row: TypeAlias = dict[str, Cell]


class _InFull(float):
    """Never rounded: a threshold must reproduce its counts, and a failed limit must not look met."""


class Share(float):
    """An exact share, which has no interval, written as a metric is."""


def in_full(value: float | None) -> float | None:
    return None if value is None else _InFull(value)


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
    if isinstance(cell, Share):
        return figure(cell)
    if isinstance(cell, _InFull):
        return repr(float(cell))
    return "" if cell is None else cell if isinstance(cell, str) else amount(cell)
