"""The differences between two detectors that name classes."""

from collections.abc import Sequence

import numpy as np

from idseval.analysis.criteria import Criteria
from idseval.analysis.projection import projected_prices
from idseval.collect.tallies import DetectorTally
from idseval.metrics.kinds import ClassMetric, Use
from idseval.metrics.multiclass import one_against_rest
from idseval.metrics.registry import COST, COST_PER_FLOW, PROJECTED_COST
from idseval.statistics.classes import ClassDraws, class_prior, draw_classes, present_classes, swapped_classes
from idseval.statistics.jackknife import Deletions
from idseval.statistics.sampler import Sampler
from idseval.statistics.tests import Difference, Resampled, with_mcnemar, with_permutation, with_spread
from idseval.tally.cells import Cells
from idseval.typedefs import Array


def class_differences(
    a: DetectorTally, b: DetectorTally, joint: Cells | None, method: str, criteria: Criteria
) -> dict[str, Difference]:
    if a.classes is None or b.classes is None:
        return {}
    sampler, matrices = criteria.sampler, [a.classes, b.classes]
    codes = [np.arange(len(tally.labels)) for tally in (a, b)]
    if joint is not None:
        present, joint = present_classes(joint)
        matrices = [joint.regroup([joint.keys[0], predicted], joint.shape[:2]) for predicted in joint.keys[1:3]]
        codes = [present, present]
    sides = list(zip((a, b), codes, strict=True))
    prices = [criteria.pricing.by_class([tally.labels[code] for code in kept]) for tally, kept in sides]
    resampled = _resampled(matrices, joint, prices, method, sampler)

    compared = [metric for metric in criteria.class_metrics if Use.COMPARED in metric.use or metric is criteria.asked]
    gaps = _tested(compared, resampled.converted(lambda drawn: drawn.counts), matrices, joint, sampler)
    if prices[0] is None:
        return gaps
    flows = matrices[0].amount.sum()

    def total_cost(drawn: ClassDraws) -> Array:
        return drawn.cost if joint is None else drawn.cost_per_flow * flows

    gaps[COST_PER_FLOW.name] = resampled.difference(lambda drawn: drawn.cost_per_flow)
    gaps[COST.name] = resampled.difference(total_cost)
    if criteria.network.base_rate is not None:
        projected = [projected_prices(tally, kept, criteria) for tally, kept in sides]
        gaps[PROJECTED_COST.name] = _resampled(matrices, joint, projected, method, sampler).difference(total_cost)
    return gaps


def _resampled(
    matrices: Sequence[Cells], joint: Cells | None, prices: Sequence[Array | None], method: str, sampler: Sampler
) -> Resampled:
    rivals = (None, None) if joint is None else matrices[::-1]
    priors = [class_prior(matrices[at], prices[at], sampler, rival=rivals[at], stream=at) for at in (0, 1)]
    if joint is not None:
        one, other = draw_classes(joint, prices[0], sampler)
        draws = [(one.plus(priors[0]), other), (one, other.plus(priors[1]))]
    else:
        one, other = (draw_classes(matrices[at], prices[at], sampler, at + 1)[0].plus(priors[at]) for at in (0, 1))
        draws = [(one, other)]
    observed = _as_one_draw(matrices[0], prices[0]), _as_one_draw(matrices[1], prices[1])
    if joint is None:
        return Resampled(observed, draws, method)
    return Resampled(observed, draws, method, swapped_classes(joint, observed, prices[0], sampler))


def _as_one_draw(cells: Cells, prices: Array | None) -> ClassDraws:
    matrix = cells.dense()
    counts, cost = one_against_rest(matrix), 0 if prices is None else (matrix * prices).sum()
    return ClassDraws(counts.tp[None], counts.fn[None], counts.fp[None], np.array([cost]))


def _tested(
    metrics: Sequence[ClassMetric],
    resampled: Resampled,
    matrices: Sequence[Cells],
    joint: Cells | None,
    sampler: Sampler,
) -> dict[str, Difference]:
    """With rare classes the bootstrap alone is too sure, so a second method has a say."""
    gaps = {metric.name: resampled.difference(metric) for metric in metrics}
    if joint is None or resampled.swapped is None:
        of_a, of_b = map(Deletions.of, matrices)
        averages = (metric for metric in metrics if metric.by_class)
        return gaps | {it.name: with_spread(gaps[it.name], of_a.spread(it) - of_b.spread(it)) for it in averages}
    truth, by_a, by_b, _ = joint.keys
    wrong = joint.regroup([truth != by_a, truth != by_b], (2, 2)).dense()
    one, other = resampled.swapped
    return {
        metric.name: with_mcnemar(gaps[metric.name], wrong[1, 0], wrong[0, 1])
        if metric.is_share and sampler.cluster_sizes is None
        else with_permutation(gaps[metric.name], metric(one) - metric(other))
        for metric in metrics
    }
