"""The covariances of detectors' areas and mean losses, from what each row or cluster adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from idseval.metrics import areas
from idseval.metrics.counts import ratio
from idseval.metrics.kinds import AreaMetric, LossMetric
from idseval.metrics.ranks import RankSummary, centred_squares
from idseval.metrics.registry import ROC_AUC
from idseval.statistics.intervals import LEVEL, Interval, critical_value, mean_interval, score_interval
from idseval.statistics.sampler import informative_clusters
from idseval.tally.row_sums import RowSums
from idseval.tally.runs import Totals
from idseval.typedefs import Array

_CONFIDENT_MISTAKE = 0.05
"""The probability of the true class that stands for a large loss."""


@dataclass(frozen=True)
class Covariance:
    """Of one metric, between detectors. It rests on so many `units`; with clusters, on so many degrees of `freedom`,
    and the units hold so many `rows`.
    """

    matrix: Array
    units: float
    method: str
    freedom: float | None = None
    rows: float | None = None

    @classmethod
    def of_ranking(cls, metric: AreaMetric, ranking: RankSummary) -> "Covariance":
        """Of a lone detector on independent rows, for which no row need be followed."""
        return cls._of_rows(metric, ranking.squared_influences()[:, metric.influence, None, None], ranking.totals)

    @classmethod
    def of_influences(
        cls, metric: AreaMetric, by_class: Sequence[RowSums], totals: Totals, cluster_sizes: Array | None
    ) -> "Covariance":
        """DeLong's covariance; with clusters, Obuchowski's."""
        products = np.array([sums.products[metric.influence] for sums in by_class])
        if cluster_sizes is None:
            return cls._of_rows(metric, products, totals)
        benign, attacks = map(informative_clusters, cluster_sizes)
        units = max(min(attacks, benign), 1.0)
        by_cluster = np.sum([sums.by_cluster[metric.influence, :, :-1] for sums in by_class], axis=0)
        matrix = (by_cluster @ by_cluster.T + products.sum(axis=0)) * _scale(metric, totals)
        if metric.over_pairs:
            return cls._clustered(matrix, units, units, min(totals.attacks, totals.benign), metric.method)
        return cls._clustered(matrix, units, attacks, totals.attacks, metric.method)

    @classmethod
    def of_losses(cls, sums: RowSums, metric: int, sizes: Array) -> "Covariance":
        """`sizes` is the weight of each cluster, and last that of the rows in none."""
        by_cluster, rows = sums.by_cluster[metric], sizes.sum()
        means = by_cluster.sum(axis=1) / rows
        excess = by_cluster - np.outer(means, sizes)
        crossed = np.outer(excess[:, -1], means)
        independent = sums.products[metric] - crossed - crossed.T - sizes[-1] * np.outer(means, means)
        matrix = (excess[:, :-1] @ excess[:, :-1].T + independent) / rows**2
        units = informative_clusters(sizes)
        return cls(matrix, units, "score") if len(sizes) == 1 else cls._clustered(matrix, units, units, rows, "score")

    @classmethod
    def _of_rows(cls, metric: AreaMetric, products: Array, totals: Totals) -> "Covariance":
        """`products` are by class, and then by two detectors."""
        sizes = np.array([totals.attacks, totals.benign])
        if metric.over_pairs:
            products = products * _unbiased(sizes)[:, None, None]
        units = sizes.min() if metric.over_pairs else totals.attacks
        return cls(products.sum(axis=0) * _scale(metric, totals), float(units), metric.method)

    @classmethod
    def _clustered(cls, matrix: Array, clusters: float, units: float, rows: float, method: str) -> "Covariance":
        return cls(matrix * clusters / max(clusters - 1, 0.5), units, f"clustered {method}", max(clusters - 1, 1), rows)

    def variance(self, detector: int) -> float:
        return max(float(self.matrix[detector, detector]), 0)

    def area_interval(self, metric: AreaMetric, value: float, detector: int = 0, level: float = LEVEL) -> Interval:
        critical = critical_value(level, self.freedom)
        bounds = score_interval(value, self.variance(detector), self.units, _worth(metric), critical, self.rows)
        return Interval.around(value, bounds, self.method)

    def loss_interval(self, metric: LossMetric, value: float, detector: int) -> Interval:
        large = metric.at(_CONFIDENT_MISTAKE)
        low, high = mean_interval(
            value,
            self.variance(detector),
            self.units,
            self.rows or self.units,
            large,
            critical_value(LEVEL, self.freedom),
        )
        return Interval.around(value, (low, min(high, metric.largest)), self.method)


def _worth(metric: AreaMetric) -> float:
    """How many trials of a proportion one attack is worth, when the ranking is perfect."""
    return 2.0 if metric.over_pairs else 1.0


def _unbiased(sizes: Array) -> Array:
    """DeLong divides by one row less."""
    return np.where(sizes > 1, np.minimum(sizes / np.maximum(sizes - 1, 1e-9), 2), 1)


def _scale(metric: AreaMetric, totals: Totals) -> float:
    """Influences count pairs or attacks; this turns their squares into squared areas."""
    size = totals.attacks * totals.benign if metric.over_pairs else totals.attacks
    return 1 / size**2 if size else 0.0


def auc_intervals(rankings: Sequence[RankSummary], inflation: float) -> list[Interval]:
    """The AUCs of many rankings at once, such as those of slices."""
    moments = np.array([ranking.auc_moments for ranking in rankings])
    sizes = np.array([(ranking.totals.attacks, ranking.totals.benign) for ranking in rankings])
    values = areas.roc_auc(moments[:, 0, 1], *sizes.T)
    variances = ratio((_unbiased(sizes) * centred_squares(moments)).sum(axis=1), sizes.prod(axis=1) ** 2)
    rows = sizes.min(axis=1)
    units = np.maximum(rows / inflation, rows.clip(max=1))
    figures = np.array([values, *score_interval(values, variances * inflation, units, _worth(ROC_AUC))])
    return [Interval.around(value, (low, high), ROC_AUC.method) for value, low, high in figures.T.tolist()]
