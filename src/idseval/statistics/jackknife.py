"""The bias and the variance of an average over classes, from leaving out one unit at a time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from idseval.metrics.counts import Counts, ratio
from idseval.metrics.kinds import ClassMetric
from idseval.metrics.multiclass import one_against_rest
from idseval.tally.cells import Cells, sum_by
from idseval.typedefs import ROUNDING, Array


class Spread(NamedTuple):
    bias: float
    variance: float

    def __sub__(self, other: "Spread") -> "Spread":
        """Of the difference of two independent estimates."""
        return Spread(self.bias - other.bias, self.variance + other.variance)

    def reach(self, critical: float) -> tuple[float, float]:
        """How far below and above the estimate the truth may lie. The bias is a rough figure, so it only widens."""
        half = critical * math.sqrt(self.variance)
        return half + max(self.bias, 0), half + max(-self.bias, 0)


@dataclass(frozen=True)
class Deletions:
    """A deletion takes one cluster from a matrix, or one row from a cell of independent rows; `copies` has how many
    units each stands for. It touches few classes, so only these are kept: for each `deletion` and `touched` class,
    the counts that are `left`.
    """

    observed: Counts
    copies: Array
    deletion: Array
    touched: Array
    left: Counts

    @classmethod
    def of(cls, cells: Cells) -> "Deletions":
        truth, predicted, cluster = cells.keys
        is_row, observed = cells.is_independent, one_against_rest(cells.dense())
        _, first, unit = np.unique(
            np.where(is_row, cells.cluster_places + cells.index, cluster), return_index=True, return_inverse=True
        )
        taken = np.where(is_row, np.minimum(cells.amount, 1), cells.amount)
        hit, error, nothing = taken * (truth == predicted), taken * (truth != predicted), 0 * taken
        by_role = [(taken, taken), (hit, nothing), (error, nothing), (nothing, error)]
        index, [_, tp, fn, fp] = sum_by(
            [np.tile(unit, 2), np.append(truth, predicted)],
            (len(first), cells.shape[0]),
            [np.append(*halves) for halves in by_role],
        )
        deletion, touched = np.divmod(index, cells.shape[0])
        before = np.array(observed)[:, touched]
        left = before - [np.bincount(unit, taken)[deletion] - tp - fn - fp, fp, fn, tp]
        return cls(
            observed, (cells.amount / taken)[first], deletion, touched, Counts(*left * (left > ROUNDING * before))
        )

    def spread(self, average: ClassMetric) -> Spread:
        assert average.by_class is not None
        before, after = np.array(average.by_class(self.observed), np.float64), average.by_class(self.left)
        terms = [
            whole.sum() + np.bincount(self.deletion, rest - whole[self.touched])
            for whole, rest in zip(before, after, strict=True)
        ]
        changes, units = np.nan_to_num(ratio(*terms) - average(self.observed)), self.copies.sum()
        mean = changes @ self.copies / units
        return Spread(max(units - 1, 0) * mean, max(1 - 1 / units, 0) * (changes - mean) ** 2 @ self.copies)
