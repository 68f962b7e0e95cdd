"""Confusion matrices, cut to a size that can be read."""

from dataclasses import dataclass

from idseval.result.model import Classes
from idseval.result.values import Number, Outcomes


@dataclass(frozen=True)
class Matrix:
    """Rows are actual. A count is None where it cannot be known; `pooled` classes share the last row and column."""

    actual: list[str]
    predicted: list[str]
    counts: list[list[Number | None]]
    pooled: int = 0

    @classmethod
    def of_outcomes(cls, counts: Outcomes) -> "Matrix":
        return cls(["benign", "attack"], ["not flagged", "flagged"], [[counts.tn, counts.fp], [counts.fn, counts.tp]])

    @classmethod
    def of_classes(cls, classes: Classes, most: int) -> "Matrix":
        labels = list(map(str, classes.labels))
        if len(labels) <= most:
            return cls(labels, labels, [list(row) for row in classes.matrix])
        sizes = [sum(row) for row in classes.matrix]
        kept = sorted(sorted(range(len(labels)), key=lambda at: -sizes[at])[:most])
        rows = [
            [*(cells := [row[at] for at in kept]), size - sum(cells)]
            for row, size in zip(classes.matrix, sizes, strict=True)
        ]
        rest = [row for at, row in enumerate(rows) if at not in kept]
        names = [*(labels[at] for at in kept), f"{len(rest):,} smaller classes"]
        shown = [rows[at] for at in kept] + [[sum(column) for column in zip(*rest, strict=True)]]
        return cls(names, names, [list(row) for row in shown], len(rest))

    def cells(self, row: int) -> list[tuple[Number | None, float | None]]:
        """Each count with its share of the row. Shading by share keeps a rare class as visible as a common one."""
        counts = self.counts[row]
        total = 0 if None in counts else sum(count or 0 for count in counts)
        return [(count, (count or 0) / total if total else None) for count in counts]

    def kind(self, row: int, column: int) -> str:
        if self.pooled and row == column == len(self.actual) - 1:
            return "mixed"
        return "right" if row == column else "wrong"
