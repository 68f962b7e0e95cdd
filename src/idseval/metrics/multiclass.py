"""Metrics of many classes, from each class's counts against the rest. Classes lie on the last axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from idseval.metrics.counts import Counts, ratio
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


def over_classes(values: Array) -> Any:
    return values.sum(axis=-1)


def accuracy_terms(counts: Counts) -> tuple[Any, Any]:
    return over_classes(counts.tp), over_classes(counts.attacks)


def recalls(counts: Counts) -> tuple[Any, Any]:
    return np.nan_to_num(ratio(counts.tp, counts.attacks)), counts.attacks > 0


def mean_recall_terms(counts: Counts) -> tuple[Any, Any]:
    values, weights = recalls(counts)
    return over_classes(values), over_classes(weights)


def weighted_values(how: str, terms: Callable[[Counts], tuple[Any, Any]], counts: Counts) -> tuple[Any, Any]:
    """Each class's value times its weight, and that weight. An undefined value counts as 0, as in scikit-learn."""
    weights = counts.attacks if how == "weighted" else (counts.attacks + counts.fp > 0)
    return np.nan_to_num(ratio(*terms(counts))) * weights, weights


def average_terms(how: str, terms: Callable[[Counts], tuple[Any, Any]], counts: Counts) -> tuple[Any, Any]:
    """Over the classes in truth or predictions."""
    if how == "micro":
        return terms(Counts(*map(over_classes, counts)))
    values, weights = weighted_values(how, terms, counts)
    return over_classes(values), over_classes(weights)
