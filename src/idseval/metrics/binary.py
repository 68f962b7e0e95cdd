"""Metrics of attack against benign. To add one, add a `Metric` to `METRICS`.

Each formula takes arrays of counts, so it also serves classes, slices, thresholds and resamples.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from idseval.errors import InputError
from idseval.typedefs import Array


class Counts(NamedTuple):
    """Floats or arrays of floats: products of counts overflow 64-bit integers early."""

    tn: Any
    fp: Any
    fn: Any
    tp: Any

    @classmethod
    def of(cls, matrices: Array) -> "Counts":
        """From 2 by 2 matrices on the last two axes, rows actual, benign first."""
        cells = np.asarray(matrices, np.float64)
        return cls(cells[..., 0, 0], cells[..., 0, 1], cells[..., 1, 0], cells[..., 1, 1])

    @property
    def attacks(self) -> Any:
        return self.tp + self.fn

    @property
    def benign(self) -> Any:
        return self.tn + self.fp

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def passed(self) -> Any:
        return self.tn + self.fn

    @property
    def total(self) -> Any:
        return self.attacks + self.benign


def ratio(part: Any, whole: Any) -> Any:
    """`part / whole`, and NaN where `whole` is 0."""
    if isinstance(whole, int | float) and whole:  # on small input, silencing NumPy costs more than the rest
        return part / whole
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(part, whole)


_EMPTY_MARGINS = {
    "attacks": "there are no attacks",
    "benign": "there are no benign flows",
    "flagged": "nothing was flagged",
    "passed": "everything was flagged",
    "total": "there are no flows",
}


@dataclass(frozen=True)
class Metric:
    """`terms` gives the numerator and denominator. A `share` is a plain proportion of rows.

    In `formula`, TP, FP, FN and TN stand for the counts. `needs` names the margins that must not be empty.
    """

    title: str
    formula: str
    meaning: str
    terms: Callable[[Counts], tuple[Any, Any]]
    needs: tuple[str, ...]
    share: bool = False
    higher_is_better: bool = True
    lowest: float = 0.0

    def __call__(self, counts: Counts) -> Any:
        return ratio(*self.terms(counts))

    def why_undefined(self, counts: Counts) -> str:
        return " and ".join(_EMPTY_MARGINS[margin] for margin in self.needs if not getattr(counts, margin))


Pool = Callable[[Any], Any]


def _covariance(c: Counts) -> Any:
    return c.tp * c.tn - c.fp * c.fn


def mcc_terms(c: Counts, pool: Pool = lambda term: term) -> tuple[Any, Any]:
    """With `pool` summing over classes, this and `kappa_terms` are the multi-class forms."""
    return pool(_covariance(c)), np.sqrt(pool(c.flagged * c.passed) * pool(c.attacks * c.benign))


def kappa_terms(c: Counts, pool: Pool = lambda term: term) -> tuple[Any, Any]:
    return 2 * pool(_covariance(c)), pool(c.flagged * c.benign + c.attacks * c.passed)


def f_beta(beta: float) -> Metric:
    if not 0 < beta < np.inf:
        raise InputError(f"--beta must be above 0, not {beta}.")
    weight = beta * beta
    return Metric(
        f"F{beta:g}",
        f"{1 + weight:g}*TP / ({1 + weight:g}*TP + FP + {f'{weight:g}*' * (weight != 1)}FN)",
        "Precision and recall in one figure" + f", with recall counting {beta:g} times as much" * (beta != 1) + ".",
        lambda c: ((1 + weight) * c.tp, (1 + weight) * c.tp + c.fp + weight * c.fn),
        ("attacks", "flagged"),
    )


METRICS: dict[str, Metric] = {
    "accuracy": Metric(
        "Accuracy",
        "(TP + TN) / (TP + TN + FP + FN)",
        "The share of flows judged right. Where attacks are rare, flagging nothing scores high too.",
        lambda c: (c.tp + c.tn, c.total),
        ("total",),
        share=True,
    ),
    "recall": Metric(
        "Recall (TPR)",
        "TP / (TP + FN)",
        "The share of attack flows that were flagged.",
        lambda c: (c.tp, c.attacks),
        ("attacks",),
        share=True,
    ),
    "precision": Metric(
        "Precision (PPV)",
        "TP / (TP + FP)",
        "The share of flagged flows that were attacks. It falls where attacks are rarer than here.",
        lambda c: (c.tp, c.flagged),
        ("flagged",),
        share=True,
    ),
    "f1": f_beta(1),
    "fpr": Metric(
        "False alarm rate (FPR)",
        "FP / (FP + TN)",
        "The share of benign flows that were flagged.",
        lambda c: (c.fp, c.benign),
        ("benign",),
        share=True,
        higher_is_better=False,
    ),
    "fnr": Metric(
        "Miss rate (FNR)",
        "FN / (TP + FN)",
        "The share of attack flows that were missed.",
        lambda c: (c.fn, c.attacks),
        ("attacks",),
        share=True,
        higher_is_better=False,
    ),
    "tnr": Metric(
        "Specificity (TNR)",
        "TN / (FP + TN)",
        "The share of benign flows that were left alone.",
        lambda c: (c.tn, c.benign),
        ("benign",),
        share=True,
    ),
    "npv": Metric(
        "NPV",
        "TN / (TN + FN)",
        "The share of unflagged flows that were benign.",
        lambda c: (c.tn, c.passed),
        ("passed",),
        share=True,
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "(TP / (TP + FN) + TN / (FP + TN)) / 2",
        "The mean of recall and specificity. Chance scores 0.5, however rare attacks are.",
        lambda c: (METRICS["recall"](c) + METRICS["tnr"](c), 2),
        ("attacks", "benign"),
    ),
    "mcc": Metric(
        "MCC",
        "(TP*TN - FP*FN) / sqrt((TP + FP)*(TP + FN)*(TN + FP)*(TN + FN))",
        "The correlation of alerts with attacks: 1 is perfect and 0 is chance.",
        mcc_terms,
        ("attacks", "benign", "flagged", "passed"),
        lowest=-1.0,
    ),
    "kappa": Metric(
        "Cohen's kappa",
        "2*(TP*TN - FP*FN) / ((TP + FP)*(FP + TN) + (TP + FN)*(FN + TN))",
        "Agreement with the truth beyond what chance would give.",
        kappa_terms,
        ("attacks", "benign", "flagged", "passed"),
        lowest=-1.0,
    ),
}
_ALIASES = {"tpr": "recall", "sensitivity": "recall", "ppv": "precision", "specificity": "tnr"}


def find_metric(name: str) -> Metric | None:
    """A metric by its name or an alias; `f2`, `f0.5` and so on are F-beta."""
    name = _ALIASES.get(name, name)
    if name not in METRICS and (match := re.fullmatch(r"f(\d+(?:\.\d+)?)", name)):
        return f_beta(float(match[1]))
    return METRICS.get(name)


def usual_name(name: str) -> str:
    return _ALIASES.get(name, name)
