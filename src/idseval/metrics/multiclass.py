"""Metrics of many classes, from each class's counts against the rest. Classes lie on the last axis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from idseval.metrics.binary import METRICS, Counts, Metric, kappa_terms, mcc_terms, ratio
from idseval.typedefs import Array

AVERAGES = ("macro", "weighted", "micro")


def from_margins(tp: Array, fn: Array, fp: Array) -> Counts:
    total = (tp + fn).sum(axis=-1, keepdims=True)
    return Counts(np.maximum(total - tp - fn - fp, 0), fp, fn, tp)


def one_against_rest(matrix: Array) -> Counts:
    """Each class's counts from a matrix whose rows are actual."""
    errors = matrix.astype(np.float64)
    tp = errors.diagonal().copy()
    np.fill_diagonal(errors, 0)
    return from_margins(tp, errors.sum(axis=1), errors.sum(axis=0))


def _over_classes(values: Array) -> Any:
    return values.sum(axis=-1)


def average(how: str, metric: Metric, counts: Counts) -> Any:
    """Over the classes in truth or predictions. An undefined class value counts as 0, as in scikit-learn."""
    if how == "micro":
        return metric(Counts(*map(_over_classes, counts)))
    weights = counts.attacks if how == "weighted" else (counts.attacks + counts.fp > 0)
    return ratio(_over_classes(np.nan_to_num(metric(counts)) * weights), _over_classes(weights))


def _balanced_accuracy(counts: Counts) -> Any:
    return ratio(np.nansum(METRICS["recall"](counts), axis=-1), _over_classes(counts.attacks > 0))


OVERALL: dict[str, Callable[[Counts], Any]] = {
    "accuracy": partial(average, "micro", METRICS["recall"]),
    "balanced_accuracy": _balanced_accuracy,
    "mcc": lambda counts: ratio(*mcc_terms(counts, _over_classes)),
    "kappa": lambda counts: ratio(*kappa_terms(counts, _over_classes)),
}
