"""What a section's rows hold, and a grid of them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from idseval.metrics.kinds import Use
from idseval.metrics.registry import METRICS, find_metric, used
from idseval.result.phrases import amount, figure, p_value
from idseval.result.values import Measure, Number, Outcomes
from idseval.views import text

Cell: TypeAlias = str | Number | Measure | None
Row: TypeAlias = dict[str, Cell]
MOST_NAMES = 12


class InFull(float):
    """Never rounded: a threshold must reproduce its counts, and a failed limit must not look met."""


class Share(float):
    """An exact share, which has no interval, written as a metric is."""


class PValue(float):
    """Written as a bound where it is tiny."""


def in_full(value: float | None) -> InFull | None:
    return None if value is None else InFull(value)


def outcomes(counts: Outcomes) -> Row:
    return {"TP": counts.tp, "FP": counts.fp, "FN": counts.fn, "TN": counts.tn}


def measures(by_name: Mapping[str, Measure], use: Use) -> Row:
    """A cell for each metric that has this use."""
    return {metric.title: by_name.get(metric.name) for metric in used(use)}


def in_order(by_name: Mapping[str, Measure], *, without: Use = Use.NONE) -> dict[str, Measure]:
    """As the registry lists them, and then those that it derives, such as F-beta."""
    names = dict.fromkeys(name for name in (*METRICS, *by_name) if name in by_name)
    return {name: by_name[name] for name in names if not ((metric := find_metric(name)) and metric.use & without)}


def written(cell: Cell) -> str:
    if isinstance(cell, Measure):
        return text.value(cell) + (f" ({note})" if (note := text.bounds(cell)) else "")
    if isinstance(cell, Share):
        return figure(cell)
    if isinstance(cell, PValue):
        return p_value(cell).removeprefix("p ").removeprefix("= ")
    if isinstance(cell, InFull):
        return repr(float(cell))
    return "" if cell is None else cell if isinstance(cell, str) else amount(cell)


@dataclass(frozen=True)
class Grid:
    """`more` counts the rows that were left off."""

    title: str
    headings: list[str]
    rows: list[list[Cell]]
    more: int = 0

    @classmethod
    def of(cls, title: str, rows: Iterable[Row], most: int | None = None, without: Collection[str] = ()) -> "Grid":
        """Columns that are empty throughout are dropped."""
        remaining = iter(rows)
        kept = list(islice(remaining, most))
        filled = {heading for row in kept for heading, cell in row.items() if cell is not None} - set(without)
        headings = list(dict.fromkeys(heading for row in kept for heading in row if heading in filled))
        return cls(
            title, headings, [[row.get(heading) for heading in headings] for row in kept], sum(1 for _ in remaining)
        )

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)
