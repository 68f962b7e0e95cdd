"""Tally flows among whose detectors are alert logs. A log's threshold is a severity, and its budget counts alerts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from idseval.alerts.log import Log
from idseval.alerts.match import AlertMatcher
from idseval.alerts.sources import severity_threshold
from idseval.alerts.tally import AlertTally, Units, alerted_flows, count_by_severity, tally_alerts
from idseval.align.flows import Flows
from idseval.collect.flows import tally_flows
from idseval.collect.scores import Ranker
from idseval.collect.tallies import FlowTally, Threshold
from idseval.engine.base import Engine
from idseval.metrics.cost import Network
from idseval.metrics.counts import Counts, difference
from idseval.metrics.points import ThresholdRule
from idseval.options.parsed import Options
from idseval.result.findings import Code
from idseval.result.model import Finding
from idseval.result.phrases import amount


def tally_with_logs(
    matcher: AlertMatcher,
    flows: Flows,
    detectors: Sequence[str],
    thresholds: Mapping[str, Threshold | ThresholdRule],
    options: Options,
    engine: Engine,
) -> tuple[FlowTally, dict[str, AlertTally], list[Finding]]:
    flows.scheme.attack_mask("an alert log")
    units, settled, notes = alerted_flows(flows, engine), dict(thresholds), []
    for name, log in matcher.logs.items():
        if not isinstance(asked := thresholds.get(name), ThresholdRule):
            settled[name] = Threshold(severity_threshold(name, log, asked.value if asked else None))
        elif asked.kind == "alerts":
            severity, alerts = _within_budget(
                log, units, asked.limit, options.network, Ranker(flows, engine).class_sizes()
            )
            settled[name] = Threshold(-severity, asked, is_optimistic=True)
            if difference(alerts, asked.limit) > 0:
                daily = " a day" if options.network.flows_per_day else ""
                message = (
                    f"{name} cannot keep to {amount(asked.limit)} alerts{daily} by severity: its most severe alone "
                    f"are {amount(alerts)}. Switch off or rate-limit its busiest rules."
                )
                notes.append(Code.OVER_BUDGET.finding(message, name))
        else:
            settled[name] = replace(asked, lowest=False)
    tallied = tally_flows(flows, detectors, options, engine, settled)
    cuts = {name: detector.threshold.value for name, detector in tallied.detectors.items() if detector.threshold}
    observed = matcher.activity.observed()
    return tallied, {name: tally_alerts(log, units, cuts[name], observed) for name, log in matcher.logs.items()}, notes


def _within_budget(log: Log, units: Units, budget: float, network: Network, flows: Counts) -> tuple[float, float]:
    """The mildest severity down to which the alerts fit the budget, or else the most severe; and those alerts."""
    spent = [
        (severity, float(network.project(Counts(0, false, 0, true), flows).flagged) + network.daily(other, flows))
        for severity, (true, false, other) in count_by_severity(log, units).items()
    ] or [(1, 0.0)]
    return [spent[0], *(cutoff for cutoff in spent if difference(cutoff[1], budget) <= 0)][-1]
