"""The tables about each detector."""

from collections.abc import Iterator

from msgspec.structs import asdict

from idseval.results.model import Detector, Measure, Result
from idseval.results.phrases import joined
from idseval.views.tables.cells import MOST_NAMES, Row, all_metrics, in_full, measures, outcomes
from idseval.views.text import title

_AT_A_GLANCE = ("cost", "recall", "fpr", "precision", "f1", "roc_auc", "class_accuracy", "macro_f1")


def _threshold(own: Detector, threshold: float | None) -> Row:
    """An alert log's score is its severity, negated."""
    severity = -threshold if own.alerts and threshold is not None else None
    return {"Threshold": None if own.alerts else in_full(threshold), "Down to severity": severity}


def summary(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        yield {"Detector": name, **measures(all_metrics(own), _AT_A_GLANCE)}


def metrics(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        for metric, found in all_metrics(own).items():
            yield {"Detector": name, "Metric": title(metric), "Value": found}


def counts(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        if own.counts:
            yield {"Detector": name, **_threshold(own, own.threshold), **outcomes(own.counts)}


def classes(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        per_class = own.classes.per_class if own.classes else {}
        for label, found in sorted(per_class.items(), key=lambda item: item[1].metrics["f1"].value or 0):
            shown = measures(found.metrics, ("recall", "precision", "f1", "roc_auc"))
            yield {"Detector": name, "Class": label, "Flows": found.support, **shown}


def attacks(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        for label, found in own.by_attack.items():
            yield {
                "Detector": name,
                "Attack": label,
                "Flows": found.flows,
                "Flagged": found.detected,
                "Recall": found.recall,
            }


def whole_attacks(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        if whole := own.attacks:
            yield {
                "Detector": name,
                "Attacks": whole.total,
                "Found": whole.found,
                "Share found": whole.recall,
                "Missed": joined(whole.missed, MOST_NAMES),
            }


def thresholds(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        projected = own.projection.best_threshold if own.projection else None
        points = {"lowest cost": own.best_threshold, "lowest cost on your network": projected, **own.thresholds}
        for goal, point in points.items():
            if point:
                yield {
                    "Detector": name,
                    "Chosen for": ("best F1" if goal == "f1" else goal) + ": flag nothing" * (point.threshold is None),
                    **_threshold(own, point.threshold),
                    "FN": point.counts.fn,
                    "FP": point.counts.fp,
                    "Cost": point.metrics.get("cost"),
                }


def projection(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        parts = asdict(own.projection) if own.projection else {}
        if figures := {title(key): found for key, found in parts.items() if isinstance(found, Measure)}:
            yield {"Detector": name, **figures}


def slices(result: Result) -> Iterator[Row]:
    for name, own in result.detectors.items():
        for by, found in own.slices.items():
            for part in found:
                shown = measures(part.metrics, ("recall", "fpr", "accuracy", "cost_per_flow", "roc_auc"))
                yield {"Detector": name, "By": by, "Slice": part.name, "Flows": part.flows, **shown}
