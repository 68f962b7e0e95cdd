"""What a table holds."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias

from idseval.results.model import Detector, Measure, Number, Outcomes
from idseval.results.phrases import amount, figure
from idseval.views import text

Cell: TypeAlias = str | Number | Measure | None
Row: TypeAlias = dict[str, Cell]
MOST_NAMES = 12


_title = cache(text.title)  # asked for in every row


class _InFull(float):
    """Never rounded: a threshold must reproduce its counts, and a failed limit must not look met."""


class Share(float):
    """An exact share, which has no interval, written as a metric is."""


def in_full(value: float | None) -> float | None:
    return None if value is None else _InFull(value)


def outcomes(own: Outcomes) -> Row:
    return {"TP": own.tp, "FP": own.fp, "FN": own.fn, "TN": own.tn}


def measures(found: Mapping[str, Measure], names: Iterable[str]) -> Row:
    return {_title(name): found.get(name) for name in names}


def merged(binary: Mapping[str, Measure], over_classes: Mapping[str, Measure]) -> dict[str, Measure]:
    """Under the names that differences use: `class_` marks the multi-class namesake of a binary metric."""
    distinct = ("macro_", "weighted_", "micro_", "cost")
    return {**binary, **{key if key.startswith(distinct) else f"class_{key}": own for key, own in over_classes.items()}}


def all_metrics(detector: Detector) -> dict[str, Measure]:
    return merged(detector.metrics, detector.classes.metrics if detector.classes else {})


def written(cell: Cell) -> str:
    if isinstance(cell, Measure):
        return text.value(cell) + (f" ({note})" if (note := text.bounds(cell)) else "")
    if isinstance(cell, Share):
        return figure(cell)
    if isinstance(cell, _InFull):
        return repr(float(cell))
    return "" if cell is None else cell if isinstance(cell, str) else amount(cell)
