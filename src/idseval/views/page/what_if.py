"""What the page's controls need: exact operating points to look up, and the values to start from."""

from typing import Any

from msgspec.structs import asdict

from idseval.result.model import CostSetting, Detector
from idseval.views.selection import Selection


def settings(shown: Selection) -> dict[str, Any] | None:
    found = {name: _points(own, shown.room.curves) for name, own in shown.detectors.items()}
    detectors = [{"name": shown.short(name), "place": shown.place(name), **own} for name, own in found.items() if own]
    if not detectors:
        return None
    cost = shown.result.settings.cost or CostSetting()
    is_priced = isinstance(cost.fp, int | float) and isinstance(cost.fn, int | float)
    network = next((own.projection for own in shown.detectors.values() if own.projection), None)
    return {
        "detectors": detectors,
        "prices": {"fp": cost.fp, "fn": cost.fn, "tp": cost.tp or 0, "tn": cost.tn or 0}
        if is_priced
        else {"fp": 1, "fn": 1, "tp": 0, "tn": 0},
        "priced": is_priced,
        # Rates can be carried to other traffic only if both kinds of flow were seen and counted.
        "projects": all(own["attacks"] and own["benign"] for own in detectors),
        "network": network and {"rate": network.base_rate, "flows": network.flows_per_day},
        "scored": any(len(own["tp"]) > 1 for own in detectors),
    }


def _points(own: Detector, with_curve: bool) -> dict[str, Any] | None:
    """`start` indexes the point that was evaluated, and is None for scores without a threshold."""
    counts = own.counts
    if with_curve and (curve := own.curve):
        points = asdict(curve) | {"isLog": own.alerts is not None}
        if counts is None:
            return points | {"start": None}
        if (own.threshold is not None or own.threshold_rule) and own.threshold in curve.thresholds:
            return points | {"start": curve.thresholds.index(own.threshold)}
        # Predictions made apart from the scores are one more point, which has no threshold.
        return points | {"tp": [*curve.tp, counts.tp], "fp": [*curve.fp, counts.fp], "start": len(curve.tp)}
    if counts is None:
        return None
    return {
        "attacks": counts.tp + counts.fn,
        "benign": None if counts.tn is None else counts.tn + counts.fp,
        "tp": [counts.tp],
        "fp": [counts.fp],
        "hull": [0],
        "start": 0,
    }
