"""The tables of `audit` and `baseline`."""

from collections.abc import Callable, Iterator

from idseval.results.model import Result
from idseval.results.research_values import Conflicts, Subset, TrainedModel
from idseval.views.tables.cells import Row, Share, measures, merged

_SUBSET_METRICS = ("recall", "precision", "fpr", "class_accuracy", "cost_per_flow")


def _side(name: str, rows: int | None, distinct: int | None, conflicts: Conflicts) -> Row:
    binary = conflicts.best_binary_accuracy
    return {
        "Data": name,
        "Rows": rows,
        "Distinct rows": distinct,
        "Feature vectors with several labels": conflicts.vectors,
        "Best possible accuracy": Share(conflicts.best_accuracy),
        "The same, attack against benign": None if binary is None else Share(binary),
    }


def audit(result: Result) -> Iterator[Row]:
    if own := result.audit:
        training = _side("all" if own.test_rows is None else "training", own.rows, own.distinct_rows, own.conflicts)
        yield training | {"Later than the first test row": own.training_rows_later_than_test}
        if own.test_conflicts:
            test = _side("test", own.test_rows, own.test_distinct_rows, own.test_conflicts)
            yield test | {"Seen in training": own.test_rows_seen_in_training}


def telling_columns(result: Result) -> Iterator[Row]:
    for own in result.audit.telling_columns if result.audit else ():
        notes = ["gives the label away"] * own.gives_label_away + ["not a feature"] * (not own.is_feature)
        yield {
            "Column": own.column,
            "Balanced accuracy": Share(own.balanced_accuracy),
            "By": own.rule,
            "Note": "; ".join(notes) or None,
        }


def test_only_classes(result: Result) -> Iterator[Row]:
    for label, rows in ((result.audit and result.audit.test_only_classes) or {}).items():
        yield {"Class": label, "Test rows": rows}


def set_aside(result: Result) -> Iterator[Row]:
    for column, reason in result.audit.not_features.items() if result.audit else ():
        yield {"Column": column, "Reason": reason}


def models(result: Result) -> Iterator[Row]:
    for name, own in result.baseline.models.items() if result.baseline else ():
        yield {
            "Detector": name,
            "What it is": own.description,
            "Decides by": own.decision,
            "Fitted on": own.fitted_rows,
        }


def _subsets(result: Result, pick: Callable[[TrainedModel], Subset | None]) -> Iterator[Row]:
    for name, model in result.baseline.models.items() if result.baseline else ():
        if own := pick(model):
            found = merged(own.metrics, own.class_metrics)
            yield {"Detector": name, "Flows": own.flows, **measures(found, _SUBSET_METRICS)}


def novel_rows(result: Result) -> Iterator[Row]:
    return _subsets(result, lambda model: model.novel_rows)


def unseen_attacks(result: Result) -> Iterator[Row]:
    return _subsets(result, lambda model: model.unseen_attacks)
