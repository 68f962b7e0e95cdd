"""A result as named tables, which the page shows and the exports write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from idseval.results.model import Result
from idseval.views.tables import alerts, detectors, overall, research
from idseval.views.tables.cells import Cell, Row

_TABLES: dict[str, tuple[str, Callable[[Result], Iterator[Row]]]] = {
    "summary": ("Detectors at a glance", detectors.summary),
    "metrics": ("Metrics", detectors.metrics),
    "counts": ("Attack against benign", detectors.counts),
    "classes": ("Classes, worst first", detectors.classes),
    "attacks": ("Detection by attack, worst first", detectors.attacks),
    "whole_attacks": ("Whole attacks", detectors.whole_attacks),
    "thresholds": ("Thresholds chosen on these rows, so optimistic", detectors.thresholds),
    "projection": ("On your network", detectors.projection),
    "slices": ("Slices, worst first", detectors.slices),
    "alerts": ("What became of every alert", alerts.account),
    "alert_reasons": ("Why alerts were not matched", alerts.reasons),
    "workload": ("What an analyst would see", alerts.workload),
    "delays": ("Time to the first alert, slowest first", alerts.delays),
    "severities": ("Counts at each severity cut-off", alerts.severities),
    "rules": ("Rules", alerts.rules),
    "comparisons": ("Pairs of detectors", overall.comparisons),
    "differences": ("Differences in every metric", overall.differences),
    "overlap": ("What each adds to the other", overall.overlap),
    "cost_ranges": ("Who is cheapest", overall.cost_ranges),
    "audit": ("Copies and conflicts", research.audit),
    "telling_columns": ("The columns that tell most alone", research.telling_columns),
    "test_only_classes": ("Classes that training lacks", research.test_only_classes),
    "set_aside": ("Columns that are not features", research.set_aside),
    "models": ("Models", research.models),
    "novel_rows": ("On rows whose features are not in training", research.novel_rows),
    "unseen_attacks": ("On attacks that training lacks", research.unseen_attacks),
    "requirements": ("Requirements", overall.requirements),
    "findings": ("Findings", overall.findings),
}


@dataclass(frozen=True)
class Table:
    """`more` counts the rows that were left off."""

    title: str
    headings: list[str]
    rows: list[list[Cell]]
    more: int = 0

    @classmethod
    def of(cls, title: str, rows: Iterable[Row], most: int | None = None, without: Iterable[str] = ()) -> "Table":
        """Columns that are empty throughout are dropped."""
        remaining = iter(rows)
        kept = list(islice(remaining, most))
        filled = {key for row in kept for key, cell in row.items() if cell is not None} - set(without)
        headings = list(dict.fromkeys(key for row in kept for key in row if key in filled))
        return cls(title, headings, [[row.get(key) for key in headings] for row in kept], sum(1 for _ in remaining))

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)


def table_names(result: Result) -> list[str]:
    """The tables that have rows in this result."""
    return [name for name, (_, rows) in _TABLES.items() if next(rows(result), None)]


def table(result: Result, name: str, most: int | None = None, without: Iterable[str] = ()) -> Table:
    title, rows = _TABLES[name]
    return Table.of(title, rows(result), most, without)
