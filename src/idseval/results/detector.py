"""One detector's result, from its tallies."""

from collections.abc import Callable
from typing import Any

from idseval.metrics.binary import METRICS, Counts
from idseval.metrics.points import Goal
from idseval.results import breakdowns, scores
from idseval.results.classes import describe_classes
from idseval.results.evidence import Evidence, Terms
from idseval.results.measures import binary_measures, number, outcomes, resampled
from idseval.results.model import Detector, Measure, Projection


def describe(evidence: Evidence, terms: Terms) -> Detector:
    metrics: dict[str, Measure] = {}
    classes = describe_classes(evidence, terms)
    if evidence.binary is not None:
        metrics |= binary_measures(evidence.binary, evidence.priced, terms)
    if classes is not None:
        metrics |= {name: found for name, found in classes.metrics.items() if name.startswith("cost")}
    ranked: dict[str, Any] = {}
    if (own := evidence.scores) is not None:
        metrics |= scores.area_measures(own, terms)
        points = {
            str(goal): scores.operating_point(own, goal, terms) for goal in (Goal("f1"), Goal("fpr", terms.max_fpr))
        }
        ranked = {
            "best_threshold": scores.best_threshold(evidence, terms),
            "thresholds": {rule: point for rule, point in points.items() if point is not None},
            "curve": scores.curve_points(evidence, own.digest),
            "histogram": scores.histogram(own.digest),
        }
    of_log: dict[str, Any] = {}
    if (tally := evidence.alerts) is not None:
        from idseval.results.alerts import describe_alerts, describe_rules  # late, since it needs Polars

        of_log = {"alerts": describe_alerts(tally, evidence), "rules": describe_rules(tally, evidence, terms)}
    return Detector(
        counts=None if evidence.counts is None else outcomes(evidence.counts),
        metrics=metrics,
        threshold=scores.finite(evidence.threshold),
        threshold_rule=None if evidence.rule is None else str(evidence.rule),
        optimistic=evidence.rule is not None and not evidence.tuned_elsewhere,
        classes=classes,
        by_attack=breakdowns.by_attack(evidence, terms),
        attacks=breakdowns.whole_attacks(evidence),
        projection=_project(evidence, terms) if terms.projects else None,
        slices={by: breakdowns.slices(slicing, evidence, terms) for by, slicing in evidence.slicings.items()},
        **of_log,
        **ranked,
    )


def _project(evidence: Evidence, terms: Terms) -> Projection | None:
    network, prices, counts = terms.network, terms.fixed_prices, evidence.counts
    if counts is not None:
        share = counts.attacks / counts.total
    elif evidence.scores is not None:
        frame = evidence.scores.digest.frame
        share = frame.attacks / (frame.attacks + frame.benign)
    else:
        return None
    formulas: dict[str, Callable[[Counts], Any]] = {"precision": METRICS["precision"]}
    if prices is not None:
        formulas["cost_per_flow"] = lambda day: prices(day) / day.total
    if network.flows_per_day is not None:
        formulas |= {
            "alerts_per_day": lambda day: day.flagged,
            "false_alerts_per_day": lambda day: day.fp,
            "missed_per_day": lambda day: day.fn,
        } | ({"cost_per_day": prices} if prices else {})
    figures: dict[str, Any] = {}
    if evidence.binary is not None and counts is not None:
        day, days = network.project(counts), network.project(terms.sampler.binary(evidence.binary))
        reason = METRICS["balanced_accuracy"].why_undefined(counts) or "nothing was flagged"
        figures = {name: resampled(own(day), own(days), terms.sampler, reason) for name, own in formulas.items()}
    if evidence.scores is not None and prices is not None:
        figures["best_threshold"] = scores.operating_point(
            evidence.scores, Goal("cost", prices=prices, network=network), terms
        )
    flows = None if network.flows_per_day is None else number(network.flows_per_day)
    return Projection(float(share if network.base_rate is None else network.base_rate), flows, **figures)
