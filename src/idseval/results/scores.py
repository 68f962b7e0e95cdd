"""The parts of a detector's result that come from its scores: areas, chosen thresholds and curves."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from idseval.metrics.areas import mcclish
from idseval.metrics.binary import Counts, ratio
from idseval.metrics.cost import Network
from idseval.metrics.digest import Digest
from idseval.metrics.points import Goal, Points
from idseval.results.evidence import Evidence, Scores, Terms
from idseval.results.measures import binary_measures, group_measures, measure, number, numbers, outcomes
from idseval.results.model import CurvePoints, Histogram, Measure, OperatingPoint
from idseval.statistics.groups import Formula
from idseval.statistics.ranks import AREAS, Spread, resample_runs
from idseval.tally.runs import Frame

_POINT_METRICS = ("recall", "precision", "f1", "fpr")
_CURVE_RESAMPLES = 1_000


def why_no_area(frame: Frame) -> str:
    return "there are no benign flows" if frame.attacks else "there are no attacks"


def inflation(scores: Scores) -> float:
    """How much clustering inflates the variance of this detector's AUC; 1 for independent rows."""
    if scores.spread.freedom is None:
        return 1.0
    alone = Spread.of_digest(scores.digest)
    clustered, independent = (
        scores.spread.covariance[0, scores.place, scores.place],
        alone.covariance[0, 0, 0],
    )
    if not independent > 0:  # a perfect ranking has no variance to compare, so count each cluster as one row
        return max(1.0, alone.units[0] / scores.spread.units[0])
    return max(1.0, float(clustered / independent))


def area_measures(scores: Scores, terms: Terms) -> dict[str, Measure]:
    digest, frame = scores.digest, scores.digest.frame
    intervals = {
        name: scores.spread.interval(metric, getattr(digest, name), scores.place) for metric, name in enumerate(AREAS)
    }
    found = {name: measure(interval, why_no_area(frame)) for name, interval in intervals.items()}
    within = digest.best(Goal("fpr", terms.max_fpr))
    if within is None or not frame.attacks:
        return found | dict.fromkeys(("partial_auc", "recall_at_fpr"), Measure(None, undefined=why_no_area(frame)))
    values = {
        "partial_auc": float(mcclish(digest.partial_area, terms.max_fpr)),
        "recall_at_fpr": float(ratio(within.tp[0], frame.attacks)),
    }
    sampler = replace(terms.sampler, resamples=min(terms.sampler.resamples, _CURVE_RESAMPLES))
    resampled = resample_runs(digest.drawn, frame, values, terms.max_fpr, sampler, inflation=inflation(scores))
    return found | {name: measure(interval) for name, interval in resampled.items()}


def operating_point(scores: Scores, goal: Goal, terms: Terms) -> OperatingPoint | None:
    """The best threshold for a goal on the evaluated rows. With a network, metrics and cost are projected."""
    frame = scores.digest.frame
    if (not (frame.attacks and frame.benign) and (goal.network or goal.kind != "cost")) or (
        point := scores.digest.best(goal)
    ) is None:
        return None
    counts = point.counts(frame)
    formulas: dict[str, Formula] = {name: terms.metrics[name] for name in _POINT_METRICS}
    if terms.fixed_prices:
        formulas["cost"] = terms.fixed_prices
    if (network := goal.network) is not None:
        formulas = {name: partial(_projected, own, network) for name, own in formulas.items()}
    effects = Counts(*np.full((4, 1), inflation(scores)))
    [metrics] = group_measures(counts, formulas, effects, terms.sampler)

    cost = number(metrics["cost"].value) if "cost" in metrics else None
    return OperatingPoint(
        finite(point.thresholds[0]), str(goal), True, outcomes(cell[0] for cell in counts), metrics, cost
    )


def _projected(formula: Formula, network: Network, counts: Counts) -> Any:
    return formula(network.project(counts))


def best_threshold(evidence: Evidence, terms: Terms) -> OperatingPoint | None:
    if evidence.cheapest is not None:
        threshold, cells, priced = evidence.cheapest
        metrics = binary_measures(cells, priced, terms, _POINT_METRICS)
        return OperatingPoint(
            finite(threshold),
            "cost",
            True,
            outcomes(Counts.of(cells.dense())),
            metrics,
            metrics["cost"].value,
        )
    if evidence.scores is None or terms.fixed_prices is None:
        return None
    return operating_point(evidence.scores, Goal("cost", prices=terms.fixed_prices), terms)


def finite(threshold: float | None) -> float | None:
    return None if threshold is None or math.isinf(threshold) else float(threshold)


def curve_points(evidence: Evidence, digest: Digest) -> CurvePoints:
    parts = [Points.of(digest.drawn), digest.hull]
    if evidence.threshold is not None and evidence.counts is not None:
        parts.append(Points(*np.array([[evidence.threshold], [evidence.counts.tp], [evidence.counts.fp]])))
    points = Points(*map(np.concatenate, zip(*parts, strict=True)))
    points = points.take(np.unique(points.thresholds, return_index=True)[1][::-1])
    return CurvePoints(
        number(digest.frame.attacks),
        number(digest.frame.benign),
        list(map(finite, points.thresholds.tolist())),
        numbers(points.tp),
        numbers(points.fp),
        np.flatnonzero(np.isin(points.thresholds, digest.hull.thresholds)).tolist(),
    )


def histogram(digest: Digest) -> Histogram | None:
    if digest.detail is None or digest.detail.histogram_edges is None:
        return None
    return Histogram(digest.detail.histogram_edges.tolist(), *numbers(digest.histogram))
