"""Each difference between two detectors, with its interval and its test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from idseval.analysis.criteria import Criteria
from idseval.analysis.measures import by_name
from idseval.analysis.scores import area_covariance, mean_loss
from idseval.collect.tallies import DetectorTally, PairTally
from idseval.metrics.counts import Counts, difference
from idseval.metrics.kinds import AreaMetric, CountMetric, Formula, LossMetric, Use
from idseval.metrics.multiclass import one_against_rest
from idseval.metrics.registry import COST, COST_PER_FLOW, of_kind
from idseval.statistics.classes import ClassDraws, class_prior, draw_classes, present_classes
from idseval.statistics.counts import is_share
from idseval.statistics.tests import Difference, of_covariance, of_draws, paired_draws, with_mcnemar
from idseval.tally.cells import Cells
from idseval.typedefs import Array


def differences(
    a: DetectorTally, b: DetectorTally, pair: PairTally | None, criteria: Criteria
) -> dict[str, Difference]:
    """With no `pair`, the two are resampled as if they had seen different flows."""
    method = f"{'unpaired' if pair is None else 'paired'} {criteria.sampler.method}"
    pair = pair or PairTally()
    return (
        _of_counts(a, b, pair, method, criteria)
        | _of_classes(a, b, pair.classes, method, criteria)
        | _of_scores(a, b, criteria)
    )


@dataclass(frozen=True)
class _Resampled:
    """Two detectors' tallies as observed, and as drawn: once, or once with the prior leaning each way."""

    observed: tuple[Any, Any]
    draws: Sequence[tuple[Any, Any]]
    method: str

    def difference(self, formula: Callable[[Any], Any]) -> Difference:
        first, second = (float(np.squeeze(formula(tally))) for tally in self.observed)
        one_way, other_way = (formula(a) - formula(b) for a, b in (self.draws[0], self.draws[-1]))
        return of_draws(difference(first, second), one_way, other_way, self.method)


def _of_counts(
    a: DetectorTally, b: DetectorTally, pair: PairTally, method: str, criteria: Criteria
) -> dict[str, Difference]:
    if a.outcome is None or b.outcome is None or a.counts is None:
        return {}
    sampler, joint = criteria.sampler, pair.flags
    draws = (
        paired_draws(joint, sampler)
        if joint
        else [(sampler.binary(a.outcome.cells, 1), sampler.binary(b.outcome.cells, 2))]
    )
    resampled = _Resampled((a.counts, b.counts), draws, method)
    gaps = {name: resampled.difference(formula) for name, formula in _formulas(criteria).items()}
    if pair.priced is not None and (prices := criteria.pricing.prices) is not None:
        flows = a.counts.total
        resampled = _Resampled((a.paid, b.paid), paired_draws(pair.priced, sampler, rescale=False), method)
        gaps[COST.name] = resampled.difference(prices)
        gaps[COST_PER_FLOW.name] = resampled.difference(lambda paid: prices(paid) / flows)
    if joint and sampler.cluster_sizes is None:
        gaps |= {
            metric.name: with_mcnemar(gaps[metric.name], *_discordant(metric, joint))
            for metric in criteria.count_metrics
            if is_share(metric) and set(metric.needs).isdisjoint(("flagged", "passed"))
        }
    return gaps


def _formulas(criteria: Criteria) -> dict[str, Formula]:
    formulas = by_name(criteria.count_metrics)
    if (prices := criteria.pricing.fixed) is None:
        return formulas
    formulas[COST.name] = prices
    if criteria.has_negatives:
        formulas[COST_PER_FLOW.name] = prices.per_flow
    if criteria.network.base_rate is not None:
        one_flow = criteria.network._replace(flows_per_day=1)
        formulas["projected_cost_per_flow"] = lambda counts: prices(one_flow.project(counts))
    return formulas


def _discordant(metric: CountMetric, joint: Cells) -> tuple[float, float]:
    """Of the rows that a share of attacks, of benign flows or of all is over, those where only one detector errs."""
    (_, only_b_flags), (only_a_flags, _) = joint.dense().transpose(1, 2, 0)
    only_a_errs = Counts(0, only_a_flags[0], only_b_flags[1], 0)
    only_b_errs = Counts(0, only_b_flags[0], only_a_flags[1], 0)
    return metric.terms(only_a_errs)[1], metric.terms(only_b_errs)[1]


def _of_classes(
    a: DetectorTally, b: DetectorTally, joint: Cells | None, method: str, criteria: Criteria
) -> dict[str, Difference]:
    if a.classes is None or b.classes is None:
        return {}
    sampler, matrices, labels = criteria.sampler, [a.classes, b.classes], [a.labels, b.labels]
    if joint is not None:
        present, joint = present_classes(joint)
        matrices = [joint.regroup([joint.keys[0], predicted], joint.shape[:2]) for predicted in joint.keys[1:3]]
        labels = [[a.labels[code] for code in present]] * 2
    prices = list(map(criteria.pricing.by_class, labels))
    priors = [class_prior(matrices[at], prices[at], sampler, hits=joint is None, stream=at) for at in (0, 1)]
    if joint is not None:
        one, other = draw_classes(joint, prices[0], sampler)
        draws = [(one.plus(priors[0]), other), (one, other.plus(priors[1]))]
    else:
        one, other = (draw_classes(matrices[at], prices[at], sampler, at + 1)[0].plus(priors[at]) for at in (0, 1))
        draws = [(one, other)]
    observed = _as_one_draw(matrices[0], prices[0]), _as_one_draw(matrices[1], prices[1])

    counted = _Resampled(
        (observed[0].counts, observed[1].counts), [(one.counts, other.counts) for one, other in draws], method
    )
    compared = [metric for metric in criteria.class_metrics if Use.COMPARED in metric.use]
    gaps = {metric.name: counted.difference(metric) for metric in compared}
    if joint is not None and sampler.cluster_sizes is None:
        truth, first, second, _ = joint.keys
        wrong = joint.regroup([truth != first, truth != second], (2, 2)).dense()
        gaps |= {
            metric.name: with_mcnemar(gaps[metric.name], wrong[1, 0], wrong[0, 1])
            for metric in compared
            if metric.is_share
        }
    if prices[0] is not None:
        priced, flows = _Resampled(observed, draws, method), matrices[0].amount.sum()
        gaps[COST_PER_FLOW.name] = priced.difference(lambda drawn: drawn.cost_per_flow)
        gaps[COST.name] = priced.difference(lambda drawn: drawn.cost if joint is None else drawn.cost_per_flow * flows)
    return gaps


def _as_one_draw(cells: Cells, prices: Array | None) -> ClassDraws:
    matrix = cells.dense()
    counts, cost = one_against_rest(matrix), 0 if prices is None else (matrix * prices).sum()
    return ClassDraws(counts.tp[None], counts.fn[None], counts.fp[None], np.array([cost]))


def _of_scores(a: DetectorTally, b: DetectorTally, criteria: Criteria) -> dict[str, Difference]:
    if a.scores is None or b.scores is None:
        return {}
    gaps = {}
    for area in of_kind(AreaMetric):
        gap = difference(*(area.of_ranking(scores.ranking, criteria.max_fpr) for scores in (a.scores, b.scores)))
        gaps[area.name] = of_covariance(gap, area_covariance(area, a.scores, criteria), a.scores.place, b.scores.place)
    if a.losses is None or b.losses is None:
        return gaps
    for loss in of_kind(LossMetric):
        (first, covariance), (second, _) = (
            mean_loss(loss, a.losses, a.scores, criteria),
            mean_loss(loss, b.losses, b.scores, criteria),
        )
        gaps[loss.name] = of_covariance(
            difference(first, second), covariance, a.losses.place, b.losses.place, loss.largest
        )
    return gaps
