"""What a detector would do on the user's own traffic."""

from typing import Any

import numpy as np

from idseval.analysis.criteria import Criteria
from idseval.analysis.measures import measure
from idseval.analysis.thresholds import operating_point
from idseval.collect.tallies import DetectorTally, Outcome
from idseval.metrics.cost import Network
from idseval.metrics.counts import Counts
from idseval.metrics.kinds import CountMetric, DailyMetric, Formula
from idseval.metrics.points import ThresholdRule
from idseval.metrics.registry import COST_PER_FLOW, F1, PRECISION, metric_called, of_kind
from idseval.result.alerts import AlertCounts
from idseval.result.model import Projection
from idseval.result.values import Measure, number
from idseval.statistics.classes import present_classes, resample_classes
from idseval.statistics.counts import CountIntervals
from idseval.statistics.intervals import Interval, percentiles
from idseval.typedefs import Array


def project(tally: DetectorTally, criteria: Criteria, logged: AlertCounts | None) -> Projection | None:
    network, prices = criteria.network, criteria.pricing.fixed
    sizes = tally.counts or (tally.scores.ranking.totals if tally.scores else None)
    if sizes is None or not network.is_given:
        return None
    parts: dict[str, Any] = {} if tally.outcome is None else _figures(tally, tally.outcome, criteria, logged)
    if tally.scores is not None and prices is not None:
        parts["best_threshold"] = operating_point(tally.scores, ThresholdRule("cost", 0, prices, network), criteria)
    base_rate = sizes.attacks / (sizes.attacks + sizes.benign) if network.base_rate is None else network.base_rate
    return Projection(
        float(base_rate), None if network.flows_per_day is None else number(network.flows_per_day), **parts
    )


def _figures(
    tally: DetectorTally, outcome: Outcome, criteria: Criteria, logged: AlertCounts | None
) -> dict[str, Measure]:
    network, here = criteria.network, CountIntervals.of_binary(outcome.cells, criteria.sampler)
    alerts = _Alerts(here.observed, logged, network)
    formulas: dict[str, Formula] = {PRECISION.name: alerts.precision, F1.name: F1}
    if network.flows_per_day is not None:
        formulas |= {metric.name: metric.of_day for metric in of_kind(DailyMetric)}
        formulas |= {"alerts_per_day": alerts.all, "false_alerts_per_day": alerts.false}
    there = CountIntervals(network.project(here.observed), criteria.sampler, lambda: network.project(here.resample()))
    intervals = {name: there.resampled(formula) for name, formula in formulas.items()}
    if (cost := _cost_per_flow(tally, outcome, there, criteria)) is not None:
        intervals[COST_PER_FLOW.name] = cost
        if (flows := network.flows_per_day) is not None:
            intervals["cost_per_day"] = Interval(cost.value * flows, cost.low * flows, cost.high * flows, cost.method)
    why = metric_called("balanced_accuracy", CountMetric).why_undefined(here.observed) or "nothing was flagged"
    return {name: measure(interval, why) for name, interval in intervals.items()}


class _Alerts:
    """The alerts of a projected day. A flagged flow is one alert, or with a log as many as it logged on average."""

    def __init__(self, flows: Counts, logged: AlertCounts | None, network: Network) -> None:
        self._per_true = logged.true / flows.tp if logged and flows.tp else 1.0
        self._per_false = logged.false / flows.fp if logged and flows.fp else 1.0
        self._other = network.daily(logged.other, flows) if logged else 0.0

    def false(self, day: Counts) -> Any:
        return day.fp * self._per_false

    def all(self, day: Counts) -> Any:
        return day.tp * self._per_true + self.false(day) + self._other

    def precision(self, day: Counts) -> Any:
        return PRECISION(Counts(0, self.false(day), 0, day.tp * self._per_true))


def _cost_per_flow(
    tally: DetectorTally, outcome: Outcome, there: CountIntervals, criteria: Criteria
) -> Interval | None:
    sampler, prices, flows = criteria.sampler, criteria.pricing.prices, Counts.of(outcome.cells.dense())
    if tally.classes is not None and criteria.pricing.matrix is not None:
        present, cells = present_classes(tally.classes)
        by_class = projected_prices(tally, present, criteria)
        drawn = resample_classes(cells, by_class, sampler).cost_per_flow * flows.total
        return Interval.around((cells.dense() * by_class).sum(), percentiles(drawn), sampler.method)
    if prices is None:
        return None
    if outcome.priced is None:
        return there.resampled(prices.per_flow)
    paid = CountIntervals.of_binary(outcome.priced, sampler, rescale=False)
    return paid.resampled(lambda sums: prices(criteria.network.one_flow.project(sums, flows)))


def projected_prices(tally: DetectorTally, present: Array, criteria: Criteria) -> Array:
    """The cost matrix over some classes, scaled so that it sums these flows to the cost of one on the network."""
    prices = criteria.pricing.by_class([tally.labels[code] for code in present])
    assert prices is not None and tally.is_attack is not None and tally.counts is not None
    per_benign, per_attack = criteria.network.one_flow.scales(tally.counts)
    if np.isnan(per_benign + per_attack):  # the flows lack a class that the network has
        return np.full_like(prices, np.nan)
    scales: Array = np.where(tally.is_attack[present], per_attack, per_benign)
    return prices * scales[:, None]
