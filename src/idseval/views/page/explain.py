"""Each metric with its meaning, its formula, and this run's counts in that formula."""

import re
from dataclasses import dataclass

from idseval.metrics.binary import METRICS, Counts, find_metric
from idseval.metrics.catalogue import Description, describe
from idseval.results.model import CostSetting, Detector, Measure, Outcomes
from idseval.results.phrases import amount, figure, percent
from idseval.views.selection import Selection
from idseval.views.tables.cells import all_metrics

_MAIN = (
    "cost",
    "recall",
    "fpr",
    "precision",
    "f1",
    "accuracy",
    "roc_auc",
    "average_precision",
    "class_accuracy",
    "macro_f1",
)
_COUNT = re.compile(r"\b(?:TP|FP|FN|TN)\b")
# The catalogue words these for attack against benign.
_OVER_CLASSES = {
    "class_accuracy": ("flows given the right class / flows", "The share of flows whose class was named right."),
    "class_balanced_accuracy": ("mean, over classes, of recall", "Accuracy as if all classes were equally common."),
    "class_mcc": ("MCC of the whole matrix (Gorodkin)", "The correlation of predicted with actual classes."),
    "class_kappa": ("(accuracy - chance) / (1 - chance)", "Agreement on the class beyond what chance would give."),
}


@dataclass(frozen=True)
class Reading:
    """`places` are those of the interval's start, the value and the interval's end, in percent of the track."""

    detector: str
    measure: Measure
    worked: str | None
    places: list[float] | None


@dataclass(frozen=True)
class Explained:
    description: Description
    is_main: bool
    readings: list[Reading]
    track: tuple[str, str] | None
    lesson: str | None


def metrics(shown: Selection) -> list[Explained]:
    found = {name: all_metrics(own) for name, own in shown.detectors.items()}
    present = dict.fromkeys(key for own in found.values() for key in own)
    return [
        _explained(shown, key, {name: own[key] for name, own in found.items() if key in own})
        for key in dict.fromkeys([*_MAIN, *present])
        if key in present
    ][: len(_MAIN) + shown.room.rows]


def _description(key: str, max_fpr: float | None) -> Description:
    description = describe(key) or Description(key, "", "")
    if key in _OVER_CLASSES:
        return Description(description.title, *_OVER_CLASSES[key])
    if key in ("partial_auc", "recall_at_fpr") and max_fpr:
        return description._replace(meaning=f"{description.meaning} The limit is {percent(max_fpr)}.")
    return description


def _ends(own: Measure) -> list[float]:
    return [] if own.value is None else [own.value if end is None else end for end in (own.low, own.value, own.high)]


def _explained(shown: Selection, key: str, found: dict[str, Measure]) -> Explained:
    settings, ends = shown.result.settings, [end for own in found.values() for end in _ends(own)]
    low, high = min(ends, default=0), max(ends, default=0)
    if len(found) == 1:  # with nothing to compare, show where it lies in the metric's whole range
        low, high = min(0, low), high if key.startswith("cost") else max(1, high)
    readings = [
        Reading(
            name,
            own,
            _worked(key, shown.detectors[name], settings.cost),
            [round(100 * (end - low) / (high - low), 1) for end in _ends(own)] if high > low else None,
        )
        for name, own in found.items()
    ]
    track = (figure(low, 3), figure(high, 3)) if high > low else None
    lesson = _accuracy_lesson([own.counts for own in shown.detectors.values()]) if key == "accuracy" else None
    return Explained(_description(key, settings.max_fpr), key in _MAIN, readings, track, lesson)


def _worked(key: str, detector: Detector, cost: CostSetting | None) -> str | None:
    if (counts := detector.counts) is None:
        return None
    if key == "cost" and cost and not cost.matrix:
        prices = {"FP": cost.fp, "FN": cost.fn, "TP": cost.tp or None, "TN": cost.tn or None}
        if any(isinstance(price, str) for price in prices.values()):
            return None
        formula = " + ".join(f"{price:g}*{cell}" for cell, price in prices.items() if price is not None)
    # Without true negatives, the counts are of whole attacks and of connections, which no rate may mix.
    elif (metric := find_metric(key)) and (counts.tn is not None or metric.needs == ("attacks",)):
        formula = metric.formula
    else:
        return None
    return _COUNT.sub(lambda cell: amount(getattr(counts, cell[0].lower()) or 0), formula)


def _accuracy_lesson(outcomes: list[Outcomes | None]) -> str | None:
    totals = {(own.tn + own.fp, own.tp + own.fn) for own in outcomes if own and own.tn is not None}
    if len(totals) != 1 or not all(sizes := totals.pop()):
        return None
    benign, attacks = sizes
    if benign >= attacks:
        idle = METRICS["accuracy"](Counts(benign, 0, attacks, 0))
        return f"Flagging nothing scores {figure(idle)} here, and finds no attack."
    return f"Flagging everything scores {figure(METRICS['accuracy'](Counts(0, benign, 0, attacks)))} here."
