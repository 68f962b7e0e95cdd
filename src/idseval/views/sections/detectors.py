"""The rows about each detector. `in_brief` is for the terminal."""

from collections.abc import Iterator

from msgspec.structs import asdict

from idseval.metrics.kinds import Use
from idseval.metrics.registry import PROJECTED_COST, PROJECTED_F1
from idseval.result.model import Classes, Detector, Result
from idseval.result.phrases import amount, joined, percent
from idseval.result.values import Measure
from idseval.views.sections.cells import MOST_NAMES, Row, in_full, in_order, measures, outcomes
from idseval.views.text import title

_MOST_CLASS_TABLES = 3
_MOST_SLICE_METRICS = 3


def _threshold(detector: Detector, threshold: float | None) -> Row:
    """An alert log's score is its severity, negated."""
    severity = -threshold if detector.alerts and threshold is not None else None
    return {"Threshold": None if detector.alerts else in_full(threshold), "Down to severity": severity}


def summary(result: Result) -> Iterator[Row]:
    """With the figure of the user's network, where that decides."""
    bases = {pair.basis for pair in result.comparisons}
    for name, detector in result.detectors.items():
        there = detector.projection
        projected = {PROJECTED_COST.name: there.cost_per_flow, PROJECTED_F1.name: there.f1} if there else {}
        deciding = {title(basis): figure for basis, figure in projected.items() if basis in bases}
        yield {"Detector": name, **measures(detector.all_metrics, Use.SUMMARY), **deciding}


def metrics(result: Result, *, in_brief: bool = False) -> Iterator[Row]:
    max_fpr = result.settings.max_fpr if in_brief else None
    for name, detector in result.detectors.items():
        for metric, measured in in_order(detector.all_metrics, without=Use.DETAIL if in_brief else Use.NONE).items():
            yield {"Detector": name, "Metric": title(metric, max_fpr), "Value": measured}


def counts(result: Result) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        if detector.counts:
            yield {"Detector": name, **_threshold(detector, detector.threshold), **outcomes(detector.counts)}


def with_classes(result: Result, *, in_brief: bool) -> dict[str, Classes]:
    """In brief, only the best few."""
    named = {name: detector.classes for name, detector in result.detectors.items() if detector.classes}
    best_first = sorted(named, key=lambda name: -(named[name].metrics["macro_f1"].value or 0))
    return {name: named[name] for name in best_first[:_MOST_CLASS_TABLES]} if in_brief else named


def classes(result: Result, *, in_brief: bool = False) -> Iterator[Row]:
    for name, matrix in with_classes(result, in_brief=in_brief).items():
        for label, of_class in sorted(matrix.per_class.items(), key=lambda item: item[1].metrics["f1"].value or 0):
            yield {
                "Detector": name,
                "Class": label,
                "Flows": of_class.support,
                **measures(of_class.metrics, Use.BY_CLASS),
            }


def attacks(result: Result) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        for label, attack in detector.by_attack.items():
            yield {
                "Detector": name,
                "Attack": label,
                "Flows": attack.flows,
                "Flagged": attack.detected,
                "Recall": attack.recall,
            }


def whole_attacks(result: Result) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        if whole := detector.attacks:
            yield {
                "Detector": name,
                "Attacks": whole.total,
                "Found": whole.found,
                "Share found": whole.recall,
                "Missed": joined(whole.missed, MOST_NAMES),
            }


def thresholds(result: Result) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        projected = detector.projection.best_threshold if detector.projection else None
        points = {
            "lowest cost": detector.best_threshold,
            "lowest cost on your network": projected,
            **detector.thresholds,
        }
        for rule, point in points.items():
            if point:
                purpose = "best F1" if rule == "f1" else rule
                yield {
                    "Detector": name,
                    "Chosen for": f"{purpose}: flag nothing" if point.threshold is None else purpose,
                    **_threshold(detector, point.threshold),
                    "FN": point.counts.fn,
                    "FP": point.counts.fp,
                    "Cost": point.metrics.get("cost"),
                }


def projection(result: Result) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        parts = asdict(detector.projection) if detector.projection else {}
        if figures := {title(metric): part for metric, part in parts.items() if isinstance(part, Measure)}:
            yield {"Detector": name, **figures}


def network(result: Result) -> str:
    """The traffic that is projected to."""
    projected = next(detector.projection for detector in result.detectors.values() if detector.projection)
    volume = f" in {amount(projected.flows_per_day)} flows a day" if projected.flows_per_day else ""
    return f"{percent(projected.base_rate)} attacks{volume}"


def slices(result: Result, *, in_brief: bool = False) -> Iterator[Row]:
    for name, detector in result.detectors.items():
        for by, parts in detector.slices.items():
            for part in parts:
                figures = [(metric, cell) for metric, cell in measures(part.metrics, Use.BY_SLICE).items() if cell]
                if in_brief and len(figures) > _MOST_SLICE_METRICS:  # the last is cost, where there are prices
                    figures = [*figures[: _MOST_SLICE_METRICS - 1], figures[-1]]
                yield {"Detector": name, "By": by, "Slice": part.name, "Flows": part.flows, **dict(figures)}
