"""The sections about each detector."""

from rich.columns import Columns

from idseval.results.model import Classes, Detector, Measure, Number, OperatingPoint, Result
from idseval.results.phrases import amount, joined, percent
from idseval.views.terminal.parts import MOST_ROWS, Parts, measure, plain, side_by_side, table
from idseval.views.text import title

# The rest follow from these or are seldom needed at a glance; the JSON has all.
_LEFT_TO_JSON = ("tnr", "npv", "kappa")
_CLASS_METRICS = (
    "accuracy",
    "balanced_accuracy",
    "macro_precision",
    "macro_recall",
    "macro_f1",
    "weighted_f1",
    "mcc",
    "macro_roc_auc",
)
_MOST_MATRIX_CLASSES = 8
_MOST_ATTACKS = 20
_MOST_SLICES = 6
_MOST_CLASS_TABLES = 3


def _count(value: Number | None) -> str:
    return "unknown" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _heading(name: str, detector: Detector) -> str:
    if (alerts := detector.alerts) and alerts.severity != 0:
        return f"{name}, at any alert" if alerts.severity is None else f"{name}, down to severity {alerts.severity}"
    if detector.threshold is not None:
        return f"{name}, at score >= {detector.threshold!r}"
    return f"{name}, flagging nothing" if detector.threshold_rule else name


def matrices(result: Result) -> Parts:
    grids = [
        table(
            _heading(name, detector),
            ["actual", "not flagged", "flagged"],
            [
                ["benign", f"TN {_count(own.tn)}", f"FP {_count(own.fp)}"],
                ["attack", f"FN {_count(own.fn)}", f"TP {_count(own.tp)}"],
            ],
            numeric=True,
        )
        for name, detector in result.detectors.items()
        if (own := detector.counts) is not None
    ]
    if grids:
        yield Columns(grids, padding=(1, 6))


def metrics(result: Result) -> Parts:
    def label(metric: str) -> str:
        limit = percent(result.settings.max_fpr or 0)
        return {"partial_auc": f"Partial AUC to {limit} FPR", "recall_at_fpr": f"Recall at {limit} FPR"}.get(
            metric
        ) or title(metric)

    columns = {
        name: {label(metric): measure(found) for metric, found in own.metrics.items() if metric not in _LEFT_TO_JSON}
        for name, own in result.detectors.items()
    }
    yield from side_by_side("Metrics, with 95% intervals", "", columns)


def classes(result: Result) -> Parts:
    found = {name: own.classes for name, own in result.detectors.items() if own.classes}
    columns = {
        name: {title(key): measure(own.metrics[key]) for key in _CLASS_METRICS if key in own.metrics}
        for name, own in found.items()
    }
    yield from side_by_side("Over all classes", "", columns)
    ranked = sorted(found.items(), key=lambda item: -(item[1].metrics["macro_f1"].value or 0))
    for name, own in ranked[:_MOST_CLASS_TABLES]:
        if len(own.labels) <= _MOST_MATRIX_CLASSES:
            rows = [[label, *map(_count, row)] for label, row in zip(own.labels, own.matrix, strict=True)]
            yield table(f"{name}: rows are actual, columns predicted", ["", *own.labels], rows, numeric=True)
        yield from _per_class(name, own)
    if rest := [name for name, _ in ranked[_MOST_CLASS_TABLES:]]:
        yield plain(f"The matrices of {joined(rest)} are in the JSON and on the page.", "dim")


def _per_class(name: str, own: Classes) -> Parts:
    worst = sorted(own.per_class.items(), key=lambda item: item[1].metrics["f1"].value or 0)
    shown = [key for key in ("recall", "precision", "f1", "roc_auc") if any(key in found.metrics for _, found in worst)]
    rows = [
        [label, _count(found.support), *(measure(found.metrics.get(key)) for key in shown)]
        for label, found in worst[:MOST_ROWS]
    ]
    yield table(f"{name} by class, worst first", ["", "flows", *map(title, shown)], rows, more=len(worst) - len(rows))


def _found(found: Number, total: Number, recall: Measure) -> object:
    return plain(f"{_count(found)} of {_count(total)}  ") + measure(recall)


def attacks(result: Result) -> Parts:
    named = {
        name: {label: _found(attack.detected, attack.flows, attack.recall) for label, attack in own.by_attack.items()}
        for name, own in result.detectors.items()
    }
    yield from side_by_side("Attack flows flagged, worst first", "", named, _MOST_ATTACKS)
    rows = [
        [name, _found(whole.found, whole.total, whole.recall), joined(whole.missed, MOST_ROWS)]
        for name, own in result.detectors.items()
        if (whole := own.attacks)
    ]
    if rows:
        yield table("Whole attacks", ["", "found", "missed"], rows)


def _point_row(name: str, rule: str, point: OperatingPoint, *, is_log: bool) -> list[object]:
    threshold = "flag nothing" if point.threshold is None else repr(point.threshold)
    if is_log and point.threshold is not None:
        threshold = f"severity {-point.threshold:g}"
    return [
        name,
        rule,
        threshold,
        _count(point.counts.fn),
        _count(point.counts.fp),
        "" if point.cost is None else amount(point.cost),
    ]


def thresholds(result: Result) -> Parts:
    rows = []
    for name, own in result.detectors.items():
        projected = own.projection.best_threshold if own.projection else None
        points = {"lowest cost": own.best_threshold, "lowest cost, your network": projected, **own.thresholds}
        rows += [
            _point_row(name, "best F1" if rule == "f1" else rule, point, is_log=own.alerts is not None)
            for rule, point in points.items()
            if point
        ]
    if rows:
        yield table(
            "Thresholds chosen on these rows, so optimistic",
            ["", "for", "threshold", "FN", "FP", "cost"],
            rows,
        )


def projections(result: Result) -> Parts:
    found = {name: own.projection for name, own in result.detectors.items() if own.projection}
    columns = {
        name: {
            title(key): measure(figure)
            for key in own.__struct_fields__
            if isinstance(figure := getattr(own, key), Measure)
        }
        for name, own in found.items()
    }
    if first := next(iter(found.values()), None):
        volume = f" in {amount(first.flows_per_day)} flows a day" if first.flows_per_day else ""
        yield from side_by_side(f"On your network: {percent(first.base_rate)} attacks{volume}", "", columns)


def slices(result: Result) -> Parts:
    for name, own in result.detectors.items():
        for by, found in own.slices.items():
            if not found:
                continue
            shown = [
                key for key in ("recall", "fpr", "cost_per_flow", "accuracy", "roc_auc") if key in found[0].metrics
            ][:3]
            rows = [
                [part.name, _count(part.flows), *(measure(part.metrics[key]) for key in shown)]
                for part in found[:_MOST_SLICES]
            ]
            yield table(
                f"{name} by {by}, worst first",
                ["", "flows", *map(title, shown)],
                rows,
                more=len(found) - len(rows),
            )
