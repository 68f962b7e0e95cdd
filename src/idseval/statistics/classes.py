"""Resamples of multi-class matrices, as each class's counts against the rest and a total price."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from idseval.metrics.counts import Counts, ratio
from idseval.metrics.kinds import ClassMetric, Formula
from idseval.metrics.multiclass import from_margins, one_against_rest
from idseval.statistics.counts import CountIntervals
from idseval.statistics.intervals import LEVEL, Interval, critical_value, percentiles
from idseval.statistics.jackknife import Deletions
from idseval.statistics.sampler import PAIRED_SKEW, PRIOR, Sampler, Term, effective_units, pooled_sizes, typical_sizes
from idseval.tally.cells import Cells
from idseval.typedefs import ROUNDING, Array

_ROWS_TO_SETTLE = 10
"""A class of so many rows that is never predicted is taken to stay so."""


class ClassDraws(NamedTuple):
    """Hits, misses and false alarms by resample and class, and the cost by resample."""

    tp: Array
    fn: Array
    fp: Array
    cost: Array

    @property
    def counts(self) -> Counts:
        return from_margins(self.tp, self.fn, self.fp)

    @property
    def cost_per_flow(self) -> Array:
        return self.cost / (self.tp + self.fn).sum(axis=1)  # type: ignore[no-any-return]

    def plus(self, other: "ClassDraws") -> "ClassDraws":
        return ClassDraws(*(drawn + more for drawn, more in zip(self, other, strict=True)))


def present_classes(cells: Cells) -> tuple[Array, Cells]:
    """The labels that occur on any axis of a tally, and the tally over those alone."""
    axes = cells.keys[:-1]
    occurs = np.zeros(cells.shape[0], bool)
    occurs[np.concatenate(axes)] = True
    present, place = np.flatnonzero(occurs), np.cumsum(occurs) - 1
    if occurs.all():
        return present, cells
    return present, cells.regroup([place[axis] for axis in axes], (len(present),) * len(axes))


def draw_classes(
    cells: Cells, prices: Array | None, sampler: Sampler, stream: int = 0, *, halves: bool = False
) -> list[ClassDraws]:
    """Resample a tally by truth and by each of one or more detectors' classes, with no prior."""
    truth, *predictions, _ = cells.keys
    classes = cells.shape[0]
    width = 3 * classes + 1
    terms: list[Term] = []
    for start, predicted in zip(range(0, width * len(predictions), width), predictions, strict=True):
        wrong = truth != predicted
        terms += [(start + truth + classes * wrong, 1.0), (start + 2 * classes + predicted, wrong)]
        if prices is not None:
            terms.append((np.full(len(truth), start + 3 * classes), prices[truth, predicted]))
    totals = sampler.totals(cells, terms, width * len(predictions), stream, halves=halves)
    return [
        ClassDraws._make([*np.split(drawn[:, :-1], 3, axis=1), drawn[:, -1]])
        for drawn in np.split(totals, len(predictions), axis=1)
    ]


def swapped_classes(
    joint: Cells, observed: tuple[ClassDraws, ClassDraws], prices: Array | None, sampler: Sampler
) -> tuple[ClassDraws, ClassDraws]:
    """Two detectors' tallies, had each unit's outputs gone to either of them at the toss of a coin."""
    (first, second), (_, a, b, _) = observed, joint.keys
    if not (a != b).any():
        return observed
    of_a, of_b = draw_classes(joint.only(a != b), prices, sampler, stream=3, halves=True)

    def after(kept: ClassDraws, given: ClassDraws, taken: ClassDraws) -> ClassDraws:
        parts = (np.subtract(had + gained, lost) for had, lost, gained in zip(kept, given, taken, strict=True))
        return ClassDraws(*(part * (part > ROUNDING * part.max()) for part in parts))

    return after(first, of_a, of_b), after(second, of_b, of_a)


def class_intervals(cells: Cells, drawn: ClassDraws, sampler: Sampler) -> CountIntervals:
    """For the figures over all classes of one matrix, given its resamples."""
    observed = one_against_rest(cells.dense())
    return _AverageIntervals(observed, sampler, lambda: drawn.counts, Deletions.of(cells))


@dataclass(frozen=True)
class _AverageIntervals(CountIntervals):
    """With rare classes, the bootstrap understates the spread of an average and repeats its bias. The jackknife sees
    both, but has no width where each class is perfect or hopeless. So an interval holds both of theirs.
    """

    deletions: Deletions

    def resampled(self, formula: Formula, level: float = LEVEL) -> Interval:
        if not isinstance(formula, ClassMetric) or formula.by_class is None:
            return super().resampled(formula, level)
        values, weights = formula.by_class(self._draws)
        seen, total = self.observed, weights.sum(axis=1)
        # One made-up hit would lift the precision of a class that is never predicted from 0 to 1.
        is_unpredicted = (seen.flagged == 0) & formula.needs_predictions
        is_open = is_unpredicted & (seen.attacks < _ROWS_TO_SETTLE)
        as_seen = (values * ~is_unpredicted).sum(axis=1)
        lift = np.maximum((values * is_open).sum(axis=1), (weights * is_open).max(axis=1))
        (low, _), (_, high) = (percentiles(ratio(sums, total), level) for sums in (as_seen, as_seen + lift))
        value = formula(seen)
        below, above = self.deletions.spread(formula).reach(critical_value(level, self.sampler.freedom))
        bounds = min(low, max(value - below, min(low, 0))), max(high, min(value + above, 1))
        return Interval.around(value, bounds, f"{self.sampler.method} and jackknife")


def resample_classes(cells: Cells, prices: Array | None, sampler: Sampler) -> ClassDraws:
    """One detector's resamples, with their prior."""
    [drawn] = draw_classes(cells, prices, sampler)
    return drawn.plus(class_prior(cells, prices, sampler))


def class_prior(
    cells: Cells, prices: Array | None, sampler: Sampler, *, rival: Cells | None = None, stream: int = 0
) -> ClassDraws:
    """Pseudo-errors for each class that has rows; and pseudo-hits, unless a `rival` on the same rows shares those.

    With two equal classes this is Jeffreys' prior. It thins out over the rarest classes, lest many small pushes add
    up to a large one.
    """
    classes, by_error = cells.shape[0], _by_error(cells)
    if rival is None:
        sizes = typical_sizes(by_error)
    else:
        both = by_error, _by_error(rival)
        sizes = pooled_sizes(
            np.array([typical_sizes(it, PAIRED_SKEW) for it in both]), np.array([it.dense() for it in both])
        )
    rows = by_error.dense().sum(axis=1, keepdims=True)
    has_rows = rows > 0
    rarest = effective_units(1 / rows[has_rows])
    # A difference has a permutation test to fall back on, so its prior thins out over all classes.
    mass = PRIOR * math.sqrt(2 / (rarest if rival is None else max(classes, 2)))
    tp, fn = np.moveaxis(sampler.prior(sizes * has_rows, mass, stream), -1, 0)
    # Each pseudo-error is taken for a neighbouring class.
    cost = np.zeros(len(fn)) if prices is None else fn @ (prices.sum(axis=1) / max(classes - 1, 1))
    return ClassDraws(tp * (rival is None), fn, np.roll(fn, 1, axis=1), cost)


def _by_error(cells: Cells) -> Cells:
    truth, predicted = cells.keys[:2]
    return cells.regroup([truth, truth != predicted], (cells.shape[0], 2))
