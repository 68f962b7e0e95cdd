"""The sections of `audit` and `baseline`."""

from collections.abc import Callable

from rich.text import Text

from idseval.results.model import Result
from idseval.results.phrases import figure
from idseval.results.research_values import Conflicts, Subset, TrainedModel
from idseval.views import text
from idseval.views.terminal.parts import MOST_ROWS, Parts, measure, plain, side_by_side, table

_SUBSET_METRICS = ("recall", "precision", "fpr", "cost_per_flow")


def audit(result: Result) -> Parts:
    if (found := result.audit) is None or result.baseline:  # beside trained models, the findings say enough
        return
    sides = {"data" if found.test_rows is None else "training": _side(found.rows, found.distinct_rows, found.conflicts)}
    if found.test_rows and found.test_distinct_rows and found.test_conflicts:
        sides["test"] = _side(found.test_rows, found.test_distinct_rows, found.test_conflicts)
        sides["test"]["Rows seen in training"] = f"{found.test_rows_seen_in_training:,}"
    if found.training_rows_later_than_test is not None:
        sides["training"]["Rows later than the first test row"] = f"{found.training_rows_later_than_test:,}"
    yield from side_by_side("Audit", "", sides)
    if found.telling_columns:
        rows = [
            [own.column + " (not a feature)" * (not own.is_feature), figure(own.balanced_accuracy), own.rule]
            for own in found.telling_columns
        ]
        headings = ["column", "balanced accuracy", "by"]
        yield table("The columns that tell most alone", headings, rows[:MOST_ROWS], more=len(rows) - MOST_ROWS)
    yield _features(result)


def _side(rows: int, distinct: int, conflicts: Conflicts) -> dict[str, str]:
    side = {
        "Rows": f"{rows:,}",
        "Distinct rows": f"{distinct:,}",
        "Feature vectors with several labels": f"{conflicts.vectors:,}",
        "Best possible accuracy": figure(conflicts.best_accuracy),
    }
    if conflicts.best_binary_accuracy is not None:
        side["The same, attack against benign"] = figure(conflicts.best_binary_accuracy)
    return side


def _features(result: Result) -> Text:
    assert result.audit
    aside = ", ".join(f"{column} ({reason})" for column, reason in result.audit.not_features.items())
    return plain(f"Features: {len(result.audit.features)} columns." + f" Set aside: {aside}." * bool(aside), "dim")


def baseline(result: Result) -> Parts:
    if (found := result.baseline) is None:
        return
    yield from _subsets("On novel rows, whose features are not in training", found.models, lambda own: own.novel_rows)
    yield from _subsets("On attacks that training lacks", found.models, lambda own: own.unseen_attacks)
    yield table(
        f"Trained on {found.training_rows:,} rows and tested on {found.test_rows:,} ({found.split})",
        ["model", "what it is", "decides by"],
        [[name, own.description, own.decision] for name, own in found.models.items()],
    )
    yield _features(result)


def _subsets(title: str, models: dict[str, TrainedModel], pick: Callable[[TrainedModel], Subset | None]) -> Parts:
    columns = {}
    for name, model in models.items():
        if subset := pick(model):
            shown = {text.title(key): subset.metrics.get(key) for key in _SUBSET_METRICS}
            shown["Accuracy over classes"] = subset.class_metrics.get("accuracy")
            columns[name] = {"Flows": f"{subset.flows:,}"} | {key: measure(own) for key, own in shown.items() if own}
    yield from side_by_side(title, "", columns)
