"""Numbers to the values of a result, and the metrics of one binary tally or of many."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from idseval.metrics.binary import METRICS, Counts, Metric
from idseval.results.evidence import Terms
from idseval.results.model import Measure, Number, Outcomes
from idseval.statistics.groups import Formula, group_bounds, is_share, share_bounds
from idseval.statistics.intervals import LEVEL, Interval, percentiles
from idseval.statistics.sampler import Sampler
from idseval.tally.cells import Cells
from idseval.typedefs import Array


def number(value: Any) -> Number:
    """A plain number; whole ones are integers."""
    plain = float(value)
    return int(plain) if plain.is_integer() and abs(plain) < 2**53 else plain


def numbers(values: Array) -> Any:
    """An array as nested lists, of integers if all are whole."""
    return (
        values.astype(np.int64) if (values == values.round()).all() and values.max(initial=0) < 2**53 else values
    ).tolist()


def outcomes(counts: Iterable[Any]) -> Outcomes:
    tn, fp, fn, tp = map(number, counts)
    return Outcomes(tp, fp, fn, tn)


def as_counts(counts: Outcomes) -> Counts:
    return Counts(float(counts.tn or 0), float(counts.fp), float(counts.fn), float(counts.tp))


def measure(interval: Interval, undefined: str = "") -> Measure:
    if math.isnan(interval.value):
        return Measure(None, undefined=undefined or "it cannot be computed from these rows")
    return Measure(*interval)


def resampled(value: Any, draws: Array, sampler: Sampler, undefined: str = "") -> Measure:
    return measure(Interval.around(value, percentiles(draws), sampler.method), undefined)


def binary_interval(
    metric: Metric, counts: Counts, draws: Counts | None, sampler: Sampler, level: float = LEVEL
) -> Interval:
    """By Wilson's method if no draws are given."""
    if draws is None:
        return Interval.around(metric(counts), share_bounds(metric, counts, level), "wilson")
    return Interval.around(metric(counts), percentiles(metric(draws), level), sampler.method)


def binary_measures(
    cells: Cells, priced: Cells | None, terms: Terms, names: Iterable[str] | None = None
) -> dict[str, Measure]:
    """The metrics of a tally by attack and flag, and its cost if there are prices."""
    sampler, metrics = terms.sampler, terms.metrics
    counts, draws = Counts.of(cells.dense()), sampler.binary(cells)
    found = {}
    for name in metrics if names is None else names:
        metric = metrics[name]
        by_wilson = metric.share and sampler.cluster_sizes is None
        found[name] = measure(
            binary_interval(metric, counts, None if by_wilson else draws, sampler),
            metric.why_undefined(counts),
        )
    if terms.prices is None:
        return found
    if priced is not None:
        return found | cost_measures(
            terms.prices(Counts.of(priced.dense())),
            terms.prices(sampler.binary(priced, rescale=False)),
            counts.total,
            sampler,
        )
    return found | cost_measures(terms.prices(counts), terms.prices(draws), counts.total, sampler)


def cost_measures(cost: Any, draws: Array, flows: Any, sampler: Sampler) -> dict[str, Measure]:
    total = Interval.around(cost, percentiles(draws), sampler.method)
    return {
        "cost": Measure(number(cost), total.low, total.high, total.method),
        "cost_per_flow": resampled(cost / flows, draws / flows, sampler),
    }


def group_measures(
    counts: Counts, formulas: Mapping[str, Formula], effects: Counts, sampler: Sampler
) -> list[dict[str, Measure]]:
    """The metrics of many groups, whose counts are arrays."""
    groups: list[dict[str, Measure]] = [{} for _ in counts.tp]
    bounds = group_bounds(counts, formulas, effects, sampler)
    suffix = "" if sampler.cluster_sizes is None else ", design effect"
    for name, formula in formulas.items():
        method = ("wilson" if is_share(formula) else "bootstrap") + suffix
        values = formula(counts)
        low, high = np.minimum(bounds[name][0], values), np.maximum(bounds[name][1], values)
        for at, figures in enumerate(zip(values.tolist(), low.tolist(), high.tolist(), strict=True)):
            if math.isnan(figures[0]):
                metric = formula if isinstance(formula, Metric) else METRICS[name]
                groups[at][name] = Measure(None, undefined=metric.why_undefined(Counts(*(cell[at] for cell in counts))))
            else:
                groups[at][name] = Measure(*figures, method)
    return groups
