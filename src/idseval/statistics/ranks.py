"""The uncertainty of areas under curves: from each row's influence (DeLong), or by resampling score runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from idseval.engine.threads import blocks, in_parallel
from idseval.metrics import areas
from idseval.metrics.binary import ratio
from idseval.metrics.digest import Digest, centred_squares
from idseval.statistics.intervals import LEVEL, Interval, critical_value, percentiles, score_interval
from idseval.statistics.sampler import PRIOR, Sampler, effective_units
from idseval.tally.influence import RowSums
from idseval.tally.runs import Frame, ThresholdTable
from idseval.typedefs import Array

AREAS = ("roc_auc", "average_precision")
# How many trials of a proportion one attack is worth, when the ranking is perfect.
_WORTH = (2.0, 1.0)
_METHODS = ("delong", "influence")
_CELLS_PER_BLOCK = 1 << 16


@dataclass(frozen=True)
class Spread:
    """Covariances of detectors' areas, by metric (as in `AREAS`), and how many units they rest on."""

    covariance: Array
    units: tuple[float, float]
    freedom: float | None = None

    @classmethod
    def of_rows(cls, products: Array, frame: Frame) -> "Spread":
        """From sums over independent rows of the products of influences, by class and metric."""
        sizes = np.array([frame.attacks, frame.benign])
        unbiased = _unbiased(sizes)
        sums = np.array([unbiased[0] * products[0, 0] + unbiased[1] * products[1, 0], products[:, 1].sum(axis=0)])
        return cls(sums * _scales(frame), (float(sizes.min()), frame.attacks))

    @classmethod
    def of_digest(cls, digest: Digest) -> "Spread":
        return cls.of_rows(digest.squared_influences()[..., None, None], digest.frame)

    @classmethod
    def of_clusters(cls, sums: RowSums, frame: Frame, sizes: Array) -> "Spread":
        """From each cluster's summed influence (Obuchowski). `sizes` are the clusters' weights by class."""
        benign, attacks = map(effective_units, sizes)
        units = max(min(attacks, benign), 1.0)
        by_cluster = sums.clusters.sum(axis=0)
        covariance = by_cluster @ by_cluster.transpose(0, 2, 1) * (units / max(units - 1, 0.5)) * _scales(frame)
        return cls(covariance, (units, attacks), max(units - 1, 1))

    def method(self, metric: int) -> str:
        return ("" if self.freedom is None else "clustered ") + _METHODS[metric]

    def interval(self, metric: int, value: float, detector: int = 0, level: float = LEVEL) -> Interval:
        variance, units = self.covariance[metric, detector, detector], self.units[metric]
        bounds = score_interval(value, variance, units, _WORTH[metric], critical_value(level, self.freedom))
        return Interval.around(value, bounds, self.method(metric))


def _unbiased(sizes: Array) -> Array:
    """DeLong divides by one row less."""
    return np.where(sizes > 1, np.minimum(sizes / np.maximum(sizes - 1, 1e-9), 2), 1)


def auc_intervals(digests: Sequence[Digest], inflation: float) -> list[Interval]:
    """The AUCs of many rankings at once, such as those of slices."""
    moments = np.array([digest.auc_moments for digest in digests])
    sizes = np.array([(digest.frame.attacks, digest.frame.benign) for digest in digests])
    values = areas.roc_auc(moments[:, 0, 1], *sizes.T)
    variances = ratio((_unbiased(sizes) * centred_squares(moments)).sum(axis=1), sizes.prod(axis=1) ** 2)
    rows = sizes.min(axis=1)
    bounds = score_interval(values, variances * inflation, np.maximum(rows / inflation, rows.clip(max=1)), _WORTH[0])
    return [
        Interval.around(value, (low, high), _METHODS[0]) for value, low, high in np.array([values, *bounds]).T.tolist()
    ]


def _scales(frame: Frame) -> Array:
    """Influences count pairs or attacks; this turns their squares into squared areas."""
    sizes = np.array([frame.attacks * frame.benign, frame.attacks], np.float64).reshape(2, 1, 1)
    return np.where(sizes > 0, ratio(1.0, sizes * sizes), 0)


class Steps(NamedTuple):
    """A ROC curve as steps from the highest score down, one row a resample. A step is one tied score, or a
    stretch of scores along which the curve is taken to be straight.
    """

    table: ThresholdTable
    is_tie: Array

    @classmethod
    def of(cls, attacks: Array, benign: Array, is_tie: Array) -> "Steps":
        tp, fp = np.zeros((2, len(attacks), attacks.shape[1] + 1), attacks.dtype)
        np.cumsum(attacks, axis=1, out=tp[:, 1:])
        np.cumsum(benign, axis=1, out=fp[:, 1:])
        return cls(ThresholdTable(is_tie, tp[:, 1:], fp[:, 1:], tp[:, :-1], fp[:, :-1]), is_tie)

    def measure(self, metric: str, max_fpr: float) -> Array:
        table = self.table
        attacks, benign = table.tp[:, -1], table.fp[:, -1]
        most_fp = (max_fpr * benign)[:, None]
        formulas: dict[str, Callable[[], Array]] = {
            "roc_auc": lambda: areas.roc_auc(areas.pairs_lost(table), attacks, benign),
            "average_precision": lambda: areas.precision_sum(table) / attacks,
            "partial_auc": lambda: areas.mcclish(areas.partial_area(table, most_fp) / (attacks * benign), max_fpr),
            "recall_at_fpr": lambda: self._found_within(most_fp) / attacks,
        }
        return formulas[metric]()

    def _found_within(self, most_fp: Array) -> Array:
        table = self.table
        partly = np.nan_to_num(ratio(most_fp - table.fp_above, table.fp - table.fp_above)).clip(0, 1) * ~self.is_tie
        found: Array = areas.dot(areas.attacks_at(table), np.where(table.fp <= most_fp, 1, partly))
        return found


def resample_runs(
    table: ThresholdTable,
    frame: Frame,
    values: dict[str, float],
    max_fpr: float,
    sampler: Sampler,
    *,
    level: float = LEVEL,
    inflation: float = 1,
) -> dict[str, Interval]:
    """Bootstrap intervals around exact `values`. A table of fewer thresholds changes only their widths, and
    barely. Both classes get Jeffreys' pseudo-counts above and below all scores.
    """
    if not values.keys() & set(AREAS):  # steps that no resample brings within the limit can be one step
        most_fp = max_fpr * frame.benign
        start = np.count_nonzero(table.fp_above > most_fp + 8 * math.sqrt(most_fp * inflation) + 20 * inflation)
        table = ThresholdTable(*(column[start:] for column in table))
    attacks, benign = (
        np.diff(np.column_stack([above[::-1], at[::-1]]).ravel(), prepend=0, append=total).clip(min=0) / inflation
        for at, above, total in (
            (table.tp, table.tp_above, frame.attacks),
            (table.fp, table.fp_above, frame.benign),
        )
    )
    kept = np.flatnonzero(attacks + benign)
    is_tie = np.concatenate([[True], kept % 2 == 1, [True]])
    observed = Steps.of(attacks[None, kept], benign[None, kept], is_tie[1:-1])
    shapes = [np.concatenate([[PRIOR], side[kept], [PRIOR]]) for side in (attacks, benign)]

    def resample(block: slice) -> Array:
        random = sampler.random(1000 + block.start)
        drawn = (_gamma_columns(random, shape, block.stop - block.start) for shape in shapes)
        steps = Steps.of(next(drawn), next(drawn), is_tie)
        return np.column_stack([steps.measure(metric, max_fpr) for metric in values])

    per_block = max(1, _CELLS_PER_BLOCK // len(is_tie))
    low, high = percentiles(
        np.concatenate(in_parallel(resample, list(blocks(slice(0, sampler.resamples), per_block)))), level
    )
    intervals = {}
    for at, (metric, value) in enumerate(values.items()):
        shift = math.nan if math.isnan(value) else value - observed.measure(metric, max_fpr)[0]
        intervals[metric] = Interval.around(
            value, tuple(np.round([low[at] + shift, high[at] + shift], 14).clip(0, 1)), sampler.method
        )
    return intervals


def _gamma_columns(random: "np.random.Generator", shapes: Array, rows: int) -> Array:
    draws = np.zeros((len(shapes), rows))
    single, several = np.flatnonzero(shapes == 1), np.flatnonzero((shapes > 0) & (shapes != 1))
    draws[single] = random.standard_exponential((len(single), rows))
    draws[several] = random.standard_gamma(shapes[several, None], (len(several), rows))
    return draws.T
