"""Resamples of multi-class matrices, as each class's counts against the rest and a total price."""

import math
from typing import NamedTuple

import numpy as np

from idseval.metrics.counts import Counts
from idseval.metrics.multiclass import from_margins
from idseval.statistics.sampler import PRIOR, Sampler, Term, typical_sizes
from idseval.tally.cells import Cells
from idseval.typedefs import Array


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


def draw_classes(cells: Cells, prices: Array | None, sampler: Sampler, stream: int = 0) -> list[ClassDraws]:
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
    totals = sampler.totals(cells, terms, width * len(predictions), stream)
    return [
        ClassDraws._make([*np.split(drawn[:, :-1], 3, axis=1), drawn[:, -1]])
        for drawn in np.split(totals, len(predictions), axis=1)
    ]


def resample_classes(cells: Cells, prices: Array | None, sampler: Sampler) -> ClassDraws:
    """One detector's resamples, with their prior."""
    [drawn] = draw_classes(cells, prices, sampler)
    return drawn.plus(class_prior(cells, prices, sampler, hits=True))


def class_prior(cells: Cells, prices: Array | None, sampler: Sampler, *, hits: bool, stream: int = 0) -> ClassDraws:
    """Pseudo-errors, and perhaps pseudo-hits, for each class that has rows. With two classes this is
    Jeffreys' prior; with more it thins out, lest many small pushes add up to a large one.
    """
    truth, predicted = cells.keys[:2]
    classes = cells.shape[0]
    by_error = cells.regroup([truth, truth != predicted], (classes, 2))
    has_rows = by_error.dense().sum(axis=1, keepdims=True) > 0
    mass = PRIOR * math.sqrt(2 / max(classes, 2))
    tp, fn = np.moveaxis(sampler.prior(typical_sizes(by_error) * has_rows, mass, stream), -1, 0)
    # Each pseudo-error is taken for a neighbouring class.
    cost = np.zeros(len(fn)) if prices is None else fn @ (prices.sum(axis=1) / max(classes - 1, 1))
    return ClassDraws(tp * hits, fn, np.roll(fn, 1, axis=1), cost)
