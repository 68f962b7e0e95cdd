"""A detector's alerts and rules."""

import math
import statistics

import numpy as np
import polars as pl

from idseval.align.placed import STATUSES, UNREADABLE
from idseval.metrics.binary import METRICS, Counts
from idseval.read.durations import DAY, SECOND
from idseval.results.alert_values import Alerts, RuleResult
from idseval.results.evidence import Evidence, Terms
from idseval.results.measures import measure, number, outcomes
from idseval.results.model import Measure, Outcomes
from idseval.statistics.groups import share_bounds
from idseval.statistics.intervals import LEVEL, Interval
from idseval.statistics.sampler import effective_units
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
    units = alerts["unit"].filter(alerts["attack"].is_not_null()).to_numpy()
    scale = effective_units(np.unique(units, return_counts=True)[1]) / len(units) if len(units) else 1.0
    precision = METRICS["precision"]
    bounds = share_bounds(precision, Counts(0, on_benign * scale, 0, on_attacks * scale))
    interval = Interval.around(precision(Counts(0, on_benign, 0, on_attacks)), bounds, "wilson, design effect")
    return measure(interval, "no alert was matched")


def _per_day(alerts: int, observed: int) -> Measure:
    if not observed:
        return Measure(None, undefined="the traffic lasts no time")

    from scipy.special import gammaincinv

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
