"""Intervals of figures of counts. The choice between Wilson's method and resampling is made here alone."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeGuard

import numpy as np

from idseval.engine.threads import blocks, in_parallel
from idseval.metrics.counts import Counts
from idseval.metrics.kinds import CountMetric, Formula
from idseval.statistics.intervals import LEVEL, Interval, critical_value, percentiles, wilson
from idseval.statistics.sampler import PRIOR, Sampler
from idseval.tally.cells import Cells
from idseval.tally.rounding import without_noise
from idseval.typedefs import Array

WILSON = "wilson"
_GROUPS_PER_BLOCK = 64
_MOST_DRAWS = 4_000_000
_LEAST_RESAMPLES = 400


def is_share(formula: object) -> TypeGuard[CountMetric]:
    return isinstance(formula, CountMetric) and formula.is_share


def share_interval(metric: CountMetric, counts: Counts, level: float = LEVEL, design_effect: float = 1) -> Interval:
    value, trials = metric(counts), metric.terms(counts)[1] / design_effect
    return Interval.around(value, wilson(value, trials, critical_value(level)), WILSON)


@dataclass(frozen=True)
class CountIntervals:
    """For one tally. It is resampled once, and only if some figure needs that."""

    observed: Counts
    sampler: Sampler
    resample: Callable[[], Counts]

    @classmethod
    def of_binary(cls, cells: Cells, sampler: Sampler, *, rescale: bool = True) -> "CountIntervals":
        return cls(Counts.of(cells.dense()), sampler, lambda: sampler.binary(cells, rescale=rescale))

    @cached_property
    def _draws(self) -> Counts:
        return self.resample()

    def of(self, formula: Formula, level: float = LEVEL) -> Interval:
        """Wilson's interval for a plain share of independent rows; else the bootstrap's."""
        if is_share(formula) and self.sampler.cluster_sizes is None:
            return share_interval(formula, self.observed, level)
        return self.resampled(formula, level)

    def resampled(self, formula: Formula, level: float = LEVEL) -> Interval:
        value = formula(self.observed)
        bounds = (value, value) if math.isnan(value) else percentiles(formula(self._draws), level)
        return Interval.around(value, bounds, self.sampler.method)


class GroupIntervals(NamedTuple):
    values: Array
    low: Array
    high: Array
    method: str


def group_intervals(
    counts: Counts, formulas: Mapping[str, Formula], effects: Counts, sampler: Sampler
) -> dict[str, GroupIntervals]:
    """For many small matrices at once: classes, attacks or slices. `effects` says how many rows of each cell count
    as one, which stands in for resampling clusters.
    """
    units = Counts(*np.divide(counts, effects))
    resampled = _resampled_bounds(units, {name: f for name, f in formulas.items() if not is_share(f)}, effects, sampler)
    intervals = {}
    for name, formula in formulas.items():
        values = formula(counts)
        (low, high), method = (
            (wilson(values, formula.terms(units)[1]), WILSON) if is_share(formula) else (resampled[name], "bootstrap")
        )
        if sampler.cluster_sizes is not None:
            method += ", design effect"
        intervals[name] = GroupIntervals(values, np.minimum(low, values), np.maximum(high, values), method)
    return intervals


def _resampled_bounds(
    units: Counts, formulas: Mapping[str, Formula], effects: Counts, sampler: Sampler
) -> dict[str, tuple[Array, Array]]:
    if not formulas:
        return {}
    distinct, inverse = np.unique(without_noise(np.column_stack([*units, *effects])), axis=0, return_inverse=True)
    resamples = min(sampler.resamples, max(_LEAST_RESAMPLES, _MOST_DRAWS // (4 * len(distinct))))

    def resample(block: slice) -> Array:
        cells, sizes = distinct[block, :4].T[..., None], distinct[block, 4:].T[..., None]
        draws = sampler.random(1000 + block.start).standard_gamma(cells + PRIOR, (4, cells.shape[1], resamples)) * sizes
        draws *= (cells * sizes).sum(axis=0) / draws.sum(axis=0)
        return np.array([percentiles(formula(Counts(*draws)).T) for formula in formulas.values()])

    bounds = np.concatenate(in_parallel(resample, list(blocks(slice(0, len(distinct)), _GROUPS_PER_BLOCK))), axis=2)
    return {name: (low[inverse], high[inverse]) for name, (low, high) in zip(formulas, bounds, strict=True)}
