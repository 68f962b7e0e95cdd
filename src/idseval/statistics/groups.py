"""Intervals for many small confusion matrices at once: classes, attacks or slices."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from idseval.engine.threads import blocks, in_parallel
from idseval.metrics.binary import Counts, Metric, ratio
from idseval.statistics.intervals import LEVEL, critical_value, percentiles, wilson
from idseval.statistics.sampler import PRIOR, Sampler
from idseval.typedefs import Array

Formula = Callable[[Counts], Any]

_GROUPS_PER_BLOCK = 64
_MOST_DRAWS = 4_000_000
_LEAST_RESAMPLES = 400


def is_share(formula: Formula) -> bool:
    return isinstance(formula, Metric) and formula.share


def share_bounds(metric: Any, counts: Counts, level: float = LEVEL) -> tuple[Any, Any]:
    part, whole = metric.terms(counts)
    return wilson(ratio(part, whole), whole, critical_value(level))


def group_bounds(
    counts: Counts, formulas: Mapping[str, Formula], effects: Counts, sampler: Sampler
) -> dict[str, tuple[Array, Array]]:
    """Each formula's bounds for each group. `effects` says how many rows of each cell count as one."""
    bounds = {}
    for name, formula in formulas.items():
        if isinstance(formula, Metric) and formula.share:
            whole = formula.terms(Counts(*np.divide(counts, effects)))[1]
            bounds[name] = wilson(formula(counts), whole)
    if not (others := [name for name in formulas if name not in bounds]):
        return bounds
    table = np.column_stack([*np.divide(counts, effects), *effects])
    distinct, inverse = np.unique(table, axis=0, return_inverse=True)
    resamples = min(sampler.resamples, max(_LEAST_RESAMPLES, _MOST_DRAWS // (4 * len(distinct))))

    def resample(block: slice) -> Array:
        units, sizes = distinct[block, :4].T[..., None], distinct[block, 4:].T[..., None]
        draws = sampler.random(1000 + block.start).standard_gamma(units + PRIOR, (4, units.shape[1], resamples)) * sizes
        draws *= (units * sizes).sum(axis=0) / draws.sum(axis=0)
        return np.array([percentiles(formulas[name](Counts(*draws)).T) for name in others])

    found = np.concatenate(in_parallel(resample, list(blocks(slice(0, len(distinct)), _GROUPS_PER_BLOCK))), axis=2)
    return bounds | {name: (low[inverse], high[inverse]) for name, (low, high) in zip(others, found, strict=True)}
