"""The four counts. They may be arrays, so one formula serves classes, slices, thresholds and resamples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from idseval.typedefs import ROUNDING, Array


class Counts(NamedTuple):
    """Floats or arrays of floats: products of counts overflow 64-bit integers early."""

    tn: Any
    fp: Any
    fn: Any
    tp: Any

    @classmethod
    def of(cls, matrices: Array) -> "Counts":
        """From 2 by 2 matrices on the last two axes, rows actual, benign first."""
        cells = np.asarray(matrices, np.float64)
        return cls(cells[..., 0, 0], cells[..., 0, 1], cells[..., 1, 0], cells[..., 1, 1])

    @property
    def attacks(self) -> Any:
        return self.tp + self.fn

    @property
    def benign(self) -> Any:
        return self.tn + self.fp

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def passed(self) -> Any:
        return self.tn + self.fn

    @property
    def total(self) -> Any:
        return self.attacks + self.benign


def ratio(part: Any, whole: Any) -> Any:
    """`part / whole`, with no warning for 0 / 0, which is NaN."""
    if isinstance(whole, int | float) and whole:  # on small input, silencing NumPy costs more than the rest
        return part / whole
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(part, whole)


Pool = Callable[[Any], Any]


def _covariance(c: Counts) -> Any:
    return c.tp * c.tn - c.fp * c.fn


def mcc_terms(c: Counts, pool: Pool = lambda term: term) -> tuple[Any, Any]:
    """With `pool` summing over classes, this and `kappa_terms` are the multi-class forms."""
    return pool(_covariance(c)), np.sqrt(pool(c.flagged * c.passed) * pool(c.attacks * c.benign))


def kappa_terms(c: Counts, pool: Pool = lambda term: term) -> tuple[Any, Any]:
    return 2 * pool(_covariance(c)), pool(c.flagged * c.benign + c.attacks * c.passed)


def difference(a: float, b: float) -> float:
    """`a - b`, and 0 where they differ only by rounding."""
    return 0.0 if abs(a - b) <= ROUNDING * max(abs(a), abs(b)) else float(a - b)
