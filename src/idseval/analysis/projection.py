"""What a detector would do on the user's own traffic."""

from typing import Any

from idseval.analysis.criteria import Criteria
from idseval.analysis.measures import measure
from idseval.analysis.thresholds import operating_point
from idseval.collect.tallies import DetectorTally, Outcome
from idseval.metrics.kinds import CountMetric, DailyMetric, Formula
from idseval.metrics.points import ThresholdRule
from idseval.metrics.registry import COST_PER_FLOW, PRECISION, metric_called, of_kind
from idseval.result.model import Projection
from idseval.result.values import Measure, number
from idseval.statistics.counts import CountIntervals


def project(tally: DetectorTally, criteria: Criteria) -> Projection | None:
    network, prices = criteria.network, criteria.pricing.fixed
    sizes = tally.counts or (tally.scores.ranking.totals if tally.scores else None)
    if sizes is None or not network.is_given:
        return None
    parts: dict[str, Any] = {} if tally.outcome is None else _figures(tally.outcome, criteria)
    if tally.scores is not None and prices is not None:
        parts["best_threshold"] = operating_point(tally.scores, ThresholdRule("cost", 0, prices, network), criteria)
    base_rate = sizes.attacks / (sizes.attacks + sizes.benign) if network.base_rate is None else network.base_rate
    return Projection(
        float(base_rate), None if network.flows_per_day is None else number(network.flows_per_day), **parts
    )


def _figures(outcome: Outcome, criteria: Criteria) -> dict[str, Measure]:
    network, prices = criteria.network, criteria.pricing.fixed
    formulas: dict[str, Formula] = {PRECISION.name: PRECISION}
    if prices is not None:
        formulas[COST_PER_FLOW.name] = prices.per_flow
    if network.flows_per_day is not None:
        formulas |= {metric.name: metric.of_day for metric in of_kind(DailyMetric)}
        formulas |= {"cost_per_day": prices} if prices else {}
    here = CountIntervals.of_binary(outcome.cells, criteria.sampler)
    there = CountIntervals(network.project(here.observed), criteria.sampler, lambda: network.project(here.resample()))
    why = metric_called("balanced_accuracy", CountMetric).why_undefined(here.observed) or "nothing was flagged"
    return {name: measure(there.resampled(formula), why) for name, formula in formulas.items()}
