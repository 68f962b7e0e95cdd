"""A detector's alerts and rules, and what a reader must know about them."""

import math
import statistics
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from idseval.align.placed import AMBIGUOUS, STATUSES, UNMATCHED, UNREADABLE
from idseval.errors import plural
from idseval.metrics.binary import METRICS, Counts
from idseval.read.clock import DAY, SECOND
from idseval.results.alert_values import Alerts, RuleResult
from idseval.results.evidence import Evidence, Terms
from idseval.results.measures import measure, number, outcomes
from idseval.results.model import Detector, Finding, Measure, Outcomes
from idseval.results.phrases import amount, joined
from idseval.statistics.groups import share_bounds
from idseval.statistics.intervals import LEVEL, Interval
from idseval.tally.alerts import AlertTally


def describe_alerts(tally: AlertTally, evidence: Evidence) -> Alerts:
    log, alerts = tally.log, tally.log.alerts
    statuses = dict(alerts["status"].value_counts().iter_rows())
    on_attacks = int(alerts["attack"].sum())
    on_benign = alerts["attack"].count() - on_attacks
    delays = {name: delay / SECOND for name, delay in tally.delays.items()}
    cut = -math.inf if evidence.threshold is None else evidence.threshold
    return Alerts(
        total=len(alerts),
        **{status: statuses.get(status, 0) for status in STATUSES},
        format=log.format,
        other_lines=log.other_lines,
        reasons=dict(sorted(alerts["reason"].drop_nulls().value_counts().iter_rows())),
        on_attacks=on_attacks,
        on_benign=on_benign,
        precision=_precision(alerts, on_attacks, on_benign),
        observed_seconds=tally.observed / SECOND,
        per_day=_per_day(len(alerts) - statuses.get(UNREADABLE, 0), tally.observed),
        first_alert_seconds=delays,
        median_first_alert_seconds=statistics.median(delays.values()) if delays else None,
        severity=int(max(0, -cut)) if (-tally.rules["severity"] < cut).any() else None,
        by_severity={} if evidence.counts is None else _by_severity(tally, evidence.counts),
    )


def _precision(alerts: pl.DataFrame, on_attacks: int, on_benign: int) -> Measure:
    """Alerts on one flow are right or wrong together, so the interval rests on the effective number of flows."""
    sizes = alerts.filter(pl.col("attack").is_not_null())["unit"].unique_counts().to_numpy().astype(np.float64)
    scale = sizes.sum() / (sizes @ sizes) if len(sizes) else 1.0
    precision = METRICS["precision"]
    bounds = share_bounds(precision, Counts(0, on_benign * scale, 0, on_attacks * scale))
    interval = Interval.around(precision(Counts(0, on_benign, 0, on_attacks)), bounds, "wilson, design effect")
    return measure(interval, "no alert was matched")


def _per_day(alerts: int, observed: int) -> Measure:
    if not observed:
        return Measure(None, undefined="the traffic lasts no time")
    tail, scale = (1 - LEVEL) / 2, DAY / observed
    low, high = float(gammaincinv(alerts, tail)) if alerts else 0.0, float(gammaincinv(alerts + 1, 1 - tail))
    return Measure(alerts * scale, low * scale, high * scale, "poisson")


def _by_severity(tally: AlertTally, counts: Counts) -> dict[str, Outcomes]:
    running = tally.severities.select("severity", pl.col("true", "false").cum_sum())
    return {
        str(severity): outcomes((max(0, counts.benign - fp), fp, max(0, counts.attacks - tp), tp))
        for severity, tp, fp in running.iter_rows()
    }


def describe_rules(tally: AlertTally, evidence: Evidence, terms: Terms) -> list[RuleResult]:
    """Those with the most false flows first."""
    paid = evidence.counts if evidence.priced is None else Counts.of(evidence.priced.dense())

    def cost_without(lost: float, spared: float) -> float | None:
        if terms.prices is None or paid is None:
            return None
        return number(terms.prices(Counts(paid.tn + spared, paid.fp - spared, paid.fn + lost, paid.tp - lost)))

    return [
        RuleResult(
            own["rule"],
            tally.log.messages.get(own["rule"], ""),
            own["alerts"],
            number(own["true"]),
            number(own["false"]),
            own["only_attacks"],
            cost_without(own["only_true"], own["only_false"]),
            own["severity"],
        )
        for own in tally.rules.sort("false", "alerts", "rule", descending=[True, True, False]).iter_rows(named=True)
    ]


def alert_findings(detectors: Mapping[str, Detector], *, of_flows: bool = True) -> Iterator[Finding]:
    for name, detector in detectors.items():
        if (alerts := detector.alerts) is None:
            continue
        counts = {AMBIGUOUS: alerts.ambiguous, UNMATCHED: alerts.unmatched * of_flows, UNREADABLE: alerts.unreadable}
        if outside := [f"{count:,} {status}" for status, count in counts.items() if count]:
            yield Finding(
                "alerts_outside",
                f"{name} has alerts that count as neither true nor false: {joined(outside)}, of {alerts.total:,}. "
                "List them with --list-alerts.",
                name,
            )
        if not alerts.total:
            yield Finding("no_alerts", f"{name} has no alert in its log.", name)
        if (cost := detector.metrics.get("cost")) and detector.rules:
            rule = min(detector.rules, key=lambda own: own.cost_without or 0)
            if (rule.cost_without or 0) < (cost.value or 0) * (1 - 1e-9):
                lost = f", but miss {plural(len(rule.only_attacks), 'more attack')}" * bool(rule.only_attacks)
                yield Finding(
                    "rule_costs_more",
                    f"{name} would cost {amount(rule.cost_without or 0)} rather than {amount(cost.value or 0)} "
                    f"without rule {rule.rule}{lost}.",
                    name,
                )
    yield from _disagreement(detectors)


def _disagreement(detectors: Mapping[str, Detector]) -> Iterator[Finding]:
    """Logs are ranked among themselves; a lone log against the other detectors."""
    logs = {name: own for name, own in detectors.items() if own.alerts}
    rivals = logs if len(logs) != 1 else {name: own for name, own in detectors.items() if own.counts}
    metric, sign = ("cost", -1) if all("cost" in own.metrics for own in rivals.values()) else ("f1", 1)
    views: dict[str, list[float | None]] = {
        f"by {'cost' if sign < 0 else 'F1 over flows'}": [
            None if (found := own.metrics.get(metric)) is None or found.value is None else sign * found.value
            for own in rivals.values()
        ],
        "by attacks found": [own.attacks.found if own.attacks else None for own in rivals.values()],
        "by the share of alerts that are true": [
            own.alerts.precision.value if own.alerts and own.alerts.precision else None for own in rivals.values()
        ],
    }
    winners = {}
    for view, values in views.items():
        if len(known := [value for value in values if value is not None]) == len(rivals) > 1:
            winners[view] = tuple(name for name, value in zip(rivals, known, strict=True) if value == max(known))
    if len(set(winners.values())) > 1:
        said = (f"{view}, {joined(names)} {'tie' if names[1:] else 'leads'}" for view, names in winners.items())
        yield Finding("views_disagree", f"The winner depends on what is counted: {'; '.join(said)}.")
