"""The multi-class part of a detector's result."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from idseval.metrics.binary import METRICS, Counts
from idseval.metrics.multiclass import AVERAGES, OVERALL, average, one_against_rest
from idseval.results.evidence import Evidence, Terms
from idseval.results.measures import (
    cost_measures,
    group_measures,
    measure,
    number,
    numbers,
    outcomes,
    resampled,
)
from idseval.results.model import Classes, ClassResult, Measure
from idseval.statistics.classes import class_prior, draw_classes
from idseval.statistics.groups import share_bounds
from idseval.statistics.intervals import Interval
from idseval.statistics.sampler import design_effects
from idseval.tally.cells import Cells
from idseval.typedefs import Array

AVERAGED = ("precision", "recall", "f1")
_CLASS_REASONS = {
    "there are no attacks": "the class has no rows",
    "there are no benign flows": "there is no other class",
    "nothing was flagged": "the class was never predicted",
    "everything was flagged": "no other class was predicted",
}


def class_formulas(terms: Terms) -> dict[str, Callable[[Counts], Any]]:
    names = dict.fromkeys([*AVERAGED, f"f{terms.beta:g}"])
    return OVERALL | {f"{how}_{name}": partial(average, how, terms.metrics[name]) for how in AVERAGES for name in names}


def present_classes(cells: Cells) -> tuple[Array, Cells]:
    """The labels that occur on any axis of a tally, and the tally over those alone."""
    axes = cells.keys[:-1]
    occurs = np.zeros(cells.shape[0], bool)
    occurs[np.concatenate(axes)] = True
    place = np.cumsum(occurs) - 1
    present = np.flatnonzero(occurs)
    return present, cells if occurs.all() else cells.regroup(
        [place[axis] for axis in axes], (len(present),) * len(axes)
    )


def describe_classes(evidence: Evidence, terms: Terms) -> Classes | None:
    if evidence.classes is None:
        return None
    present, cells = present_classes(evidence.classes)
    labels, sampler = [evidence.labels[at] for at in present], terms.sampler
    matrix = cells.dense()
    counts = one_against_rest(matrix)
    prices = terms.matrix.over(labels) if terms.matrix and terms.prices is None else None
    [drawn] = draw_classes(cells, prices, sampler)
    drawn = drawn.plus(class_prior(cells, prices, sampler, hits=True))
    draws, total = drawn.counts, matrix.sum()
    metrics = {
        name: resampled(formula(counts), formula(draws), sampler, "the truth or the predictions hold one class only")
        for name, formula in class_formulas(terms).items()
    }
    if sampler.cluster_sizes is None:
        right = Counts(0, 0, counts.fn.sum(), counts.tp.sum())
        accuracy = measure(Interval.around(METRICS["recall"](right), share_bounds(METRICS["recall"], right), "wilson"))
        metrics |= {name: accuracy for name in metrics if name == "accuracy" or name.startswith("micro_")}
    if prices is not None:
        metrics |= cost_measures((matrix * prices).sum(), drawn.cost_per_flow * total, total, sampler)

    per_class = _per_class(cells, counts, terms)
    for at, label in enumerate(present):
        if (scores := evidence.class_scores.get(int(label))) is not None:
            per_class[at]["roc_auc"] = measure(
                scores.spread.interval(0, scores.digest.roc_auc), "the truth lacks the class or any other"
            )
    if evidence.class_scores:
        metrics |= _mean_auc(per_class, counts.attacks)
    undefined = {
        name: [str(label) for label, own in zip(labels, per_class, strict=True) if own[name].value is None]
        for name in AVERAGED
    }
    return Classes(
        labels,
        numbers(matrix),
        metrics,
        {
            str(label): ClassResult(number(support), outcomes(own), found)
            for label, support, own, found in zip(
                labels, counts.attacks, zip(*counts, strict=True), per_class, strict=True
            )
        },
        {name: classes for name, classes in undefined.items() if classes},
    )


def _per_class(cells: Cells, counts: Counts, terms: Terms) -> list[dict[str, Measure]]:
    truth, predicted, _ = cells.keys
    actual, flagged = (
        design_effects(cells.regroup([axis, truth == predicted], (cells.shape[0], 2))) for axis in (truth, predicted)
    )
    groups = group_measures(counts, terms.metrics, Counts(flagged, flagged, actual, actual), terms.sampler)
    for group in groups:
        for name, found in group.items():
            if found.undefined:
                group[name] = replace(
                    found,
                    undefined=" and ".join(map(_CLASS_REASONS.__getitem__, found.undefined.split(" and "))),
                )
    return groups


def _mean_auc(per_class: list[dict[str, Measure]], support: Array) -> dict[str, Measure]:
    """Means of the classes' AUCs. Averaging their bounds too is safe whatever their correlation."""
    rows = [at for at, own in enumerate(per_class) if "roc_auc" in own and own["roc_auc"].value is not None]
    if not rows:
        return {}
    figures = np.array([[getattr(per_class[at]["roc_auc"], part) for part in ("value", "low", "high")] for at in rows])
    return {
        f"{how}_roc_auc": measure(
            Interval._make([*np.average(figures, axis=0, weights=weights).tolist(), "mean of delong bounds"])
        )
        for how, weights in (("macro", None), ("weighted", support[rows]))
    }
