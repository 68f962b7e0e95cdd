"""Confusion matrices of columns in memory, or of bare counts."""

import math
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from idseval.align.columns import coded_labels, lookup, meaning_of, vocabulary
from idseval.align.scheme import resolve, unclear
from idseval.align.vocabulary import Meaning
from idseval.engine.threads import in_parallel, spans
from idseval.errors import InputError, quote
from idseval.metrics.binary import METRICS, Counts, f_beta, find_metric
from idseval.metrics.cost import Prices
from idseval.metrics.multiclass import AVERAGES, OVERALL, average, one_against_rest
from idseval.read.arrays import Coded, as_labels, as_weights, check_aligned, encode, is_pandas
from idseval.statistics.classes import class_prior, draw_classes
from idseval.statistics.groups import share_bounds
from idseval.statistics.intervals import LEVEL, Interval, check_resamples, percentiles
from idseval.statistics.sampler import RESAMPLES, Sampler
from idseval.tally.cells import Cells
from idseval.tally.counts import count_pairs
from idseval.typedefs import Array, Column, Label

_SECOND_IS_ATTACK = np.array([False, True])
_OUTCOMES = ("tp", "fp", "fn", "tn")


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix: rows are actual, columns predicted, both in the order of `labels`.

    Metrics are attributes, and an undefined one is NaN. `tp`, `recall`, `precision`, `f1`, `fpr` and so on
    are about attack against benign. With more than two classes, `accuracy`, `balanced_accuracy`, `mcc` and
    `kappa` are over the classes (`binary` has the other view), as are `macro_f1`, `weighted_recall`,
    `micro_precision` and their like.
    """

    matrix: Array
    labels: list[Label]
    is_attack: Array | None = field(default=None, repr=False)
    _by_truth: tuple[list[Label], Array] | None = field(default=None, repr=False)

    @classmethod
    def from_counts(cls, *, tp: float, fp: float, fn: float, tn: float) -> "Confusion":
        return cls(checked_counts([[tn, fp], [fn, tp]]), ["benign", "attack"], _SECOND_IS_ATTACK)

    @classmethod
    def from_matrix(
        cls, matrix: Any, labels: Sequence[Any] = (), *, benign: Any = None, positive: Any = None
    ) -> "Confusion":
        """From a square table of counts whose rows are actual. A labelled pandas frame brings its own labels."""
        counts = checked_counts(matrix)
        if is_pandas(matrix) and (not len(labels) or set(labels) == set(matrix.index)):
            return from_pairs(counts, list(matrix.index), list(matrix.columns), meaning_of(benign, positive))
        if counts.shape != (len(labels), len(labels)):
            raise InputError(f"a matrix of shape {counts.shape} does not fit {len(labels)} labels.")
        return from_pairs(counts, labels, labels, meaning_of(benign, positive))

    @cached_property
    def binary(self) -> "Confusion":
        """Attack against benign."""
        if self.is_attack is None:
            raise unclear(self.labels, "attack against benign")
        if self.is_attack.tolist() == [False, True]:
            return self
        sides = np.array([~self.is_attack, self.is_attack], self.matrix.dtype)
        return Confusion(sides @ self.matrix @ sides.T, ["benign", "attack"], _SECOND_IS_ATTACK)

    @cached_property
    def per_class(self) -> dict[Label, "Confusion"]:
        """Each class against the rest."""
        matrices = np.column_stack(one_against_rest(self.matrix)).astype(self.matrix.dtype).reshape(-1, 2, 2)
        return {
            label: Confusion(own, ["rest", label], _SECOND_IS_ATTACK)
            for label, own in zip(self.labels, matrices, strict=True)
        }

    @property
    def by_attack(self) -> dict[Label, float]:
        """For each attack in the truth, the share of its flows that were flagged."""
        if self._by_truth is not None:
            labels, rows = self._by_truth
        elif self.is_attack is None:
            raise unclear(self.labels, "detection by attack")
        else:
            labels = [label for label, is_attack in zip(self.labels, self.is_attack, strict=True) if is_attack]
            rows = self.matrix[self.is_attack] @ np.column_stack([~self.is_attack, self.is_attack])
        return {
            label: found / (missed + found)
            for label, (missed, found) in zip(labels, rows.tolist(), strict=True)
            if missed + found
        }

    def __getattr__(self, name: str) -> Any:
        if name in _OUTCOMES:
            return self.binary.matrix[int(name in ("tp", "fn")), int(name in ("tp", "fp"))].item()
        if name.startswith("_") or (formula := self._formula(name)) is None:
            raise AttributeError(f"a confusion matrix has no {name!r}")
        return float(
            formula(one_against_rest(self.matrix) if self._over_classes(name) else Counts.of(self.binary.matrix))
        )

    def __dir__(self) -> list[str]:
        averages = [f"{how}_{name}" for how in AVERAGES for name in ("precision", "recall", "f1")]
        return [*super().__dir__(), *_OUTCOMES, *METRICS, *averages]

    def _over_classes(self, name: str) -> bool:
        return name.startswith(AVERAGES) or (name in OVERALL and (len(self.labels) > 2 or self.is_attack is None))

    def _formula(self, name: str) -> Callable[[Counts], Any] | None:
        how, _, rest = name.partition("_")
        if how in AVERAGES:
            return partial(average, how, metric) if (metric := find_metric(rest)) else None
        return OVERALL[name] if self._over_classes(name) else find_metric(name)

    def fbeta(self, beta: float) -> float:
        return float(f_beta(beta)(Counts.of(self.binary.matrix)))

    def cost(self, matrix: Any = None, **prices: float) -> float:
        """The total price of the errors: `cost(fp=10, fn=1)`, or `cost(matrix)` with "kdd99", a path or
        `{actual: {predicted: price}}`.
        """
        from idseval.api.options import parse_cost

        cost = parse_cost(prices if matrix is None else matrix)
        if cost.matrix is not None and (len(self.labels) > 2 or cost.matrix.binary() is None):
            return float((self.matrix * cost.matrix.over(self.labels)).sum())
        fixed = cost.matrix.binary() if cost.matrix else Prices.checked(**cost.outcomes)
        assert fixed is not None
        return float(fixed(Counts.of(self.binary.matrix)))

    def interval(
        self,
        metric: str,
        *,
        method: str | None = None,
        level: float = LEVEL,
        resamples: int = RESAMPLES,
        seed: int = 0,
    ) -> Interval:
        """A metric's confidence interval: "wilson" for a plain share, else "bootstrap"."""
        if (formula := self._formula(metric)) is None:
            raise InputError(f"there is no metric {quote(metric)}. Try one of {', '.join(METRICS)}, or macro_f1.")
        value, share, counts = getattr(self, metric), METRICS["recall"], None
        if metric == "accuracy":
            counts = Counts(0, 0, self.matrix.sum() - self.matrix.trace(), self.matrix.trace())
        elif (own := find_metric(metric)) and own.share:
            share, counts = own, Counts.of(self.binary.matrix)
        if method not in (None, "bootstrap", *["wilson"] * (counts is not None)):
            raise InputError(f"method {quote(method)} does not fit {metric}. Use 'bootstrap'.")
        if counts is not None and method != "bootstrap":
            return Interval.around(value, share_bounds(share, counts, level), "wilson")
        sampler = Sampler(check_resamples(resamples), seed)
        if math.isnan(value):
            return Interval.around(value, (0, 0), sampler.method)
        if self._over_classes(metric):
            present = np.flatnonzero(self.matrix.any(axis=0) | self.matrix.any(axis=1))
            cells = Cells.of(self.matrix[np.ix_(present, present)])
            draws = draw_classes(cells, None, sampler)[0].plus(class_prior(cells, None, sampler, hits=True)).counts
        else:
            draws = sampler.binary(Cells.of(self.binary.matrix))
        return Interval.around(value, percentiles(formula(draws), level), sampler.method)


def checked_counts(values: Any) -> Array:
    counts = np.asarray(values)
    if counts.dtype.kind not in "iuf" or not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError("counts must be numbers of 0 or more.")
    return (
        counts.astype(np.int64)
        if counts.max(initial=0) < 2**53 and (counts % 1 == 0).all()
        else counts.astype(np.float64)
    )


def confusion(
    truth: Column, predicted: Column, *, weights: Column = None, benign: Any = None, positive: Any = None
) -> Confusion:
    """The confusion matrix of two columns: lists, NumPy, pandas, Polars or Arrow.

    Labels such as `normal`, `benign`, 0 and False are benign. Where that is not clear, name the `benign`
    label or labels, or the one `positive` label. A weight of k counts as k copies of the row.
    """
    if type(truth) is not np.ndarray and isinstance(truth, Sized) and len(spans(len(truth))) > 1:
        actual, guessed = in_parallel(lambda own: as_labels(*own), [(truth, "truth"), (predicted, "predicted")])
    else:
        actual, guessed = as_labels(truth, "truth"), as_labels(predicted, "predicted")
    amounts = None if weights is None else as_weights(weights)
    check_aligned({"truth": truth, "predicted": predicted, "weights": weights})
    pairs = count_pairs(_codes(actual), _codes(guessed), amounts)
    if pairs is None:
        actual, guessed = coded_labels(actual, "truth"), coded_labels(guessed, "predicted")
        pairs = count_pairs(actual.codes, guessed.codes, amounts)
        assert pairs is not None
    if (
        pairs.shape == (2, 2)
        and benign is positive is None
        and not isinstance(actual, Coded)
        and not isinstance(guessed, Coded)
    ):
        return Confusion(pairs, [False, True] if actual.dtype.kind == "b" else [0, 1], _SECOND_IS_ATTACK)
    true_values, predicted_values = (
        [*side.values, None, None][:size] if isinstance(side, Coded) else range(size)
        for side, size in zip((actual, guessed), pairs.shape, strict=True)
    )
    return from_pairs(pairs, true_values, predicted_values, meaning_of(benign, positive), (actual, guessed))


def _codes(labels: Array | Coded) -> Array:
    return labels.codes if isinstance(labels, Coded) else labels


def from_pairs(
    pairs: Array,
    true_values: Sequence[Any],
    predicted_values: Sequence[Any],
    meaning: Meaning,
    columns: tuple[Any, Any] | None = None,
) -> Confusion:
    """From counts by raw true value and raw predicted value. `columns` let an error name its row."""
    # Without columns, the labels were written out, so those with no rows are classes too.
    true_rows, predicted_rows = (pairs.sum(axis=axis) + (columns is None) for axis in (1, 0))
    truth = vocabulary("truth", true_values, true_rows, meaning)
    predicted = vocabulary("predicted", predicted_values, predicted_rows, meaning, truth)
    scheme = resolve(truth, {"predicted": predicted}, meaning, plain_matrix=True)
    sides = columns or (list(true_values), list(predicted_values))
    rows = lookup("truth", true_values, scheme.truth, partial(encode, sides[0]))
    cells = lookup("predicted", predicted_values, scheme.predictions["predicted"], partial(encode, sides[1]))
    labels, is_attack = scheme.labels, scheme.is_attack
    if not labels:
        raise InputError("every row has a weight of 0, so there is nothing to count.")
    width = len(labels) if scheme.names_classes else 2
    matrix = np.bincount((rows[:, None] * width + cells).ravel(), pairs.ravel(), len(labels) * width)
    matrix = matrix.reshape(-1, width).astype(pairs.dtype)
    if is_attack is None or (scheme.names_classes and len(labels) > 1):
        if columns is not None:
            return Confusion(matrix, labels, is_attack)
        order = list(dict.fromkeys([*rows.tolist(), *range(len(labels))]))  # as the table was written
        return Confusion(
            matrix[np.ix_(order, order)],
            [labels[at] for at in order],
            None if is_attack is None else is_attack[order],
        )
    flagged = matrix @ np.column_stack([~is_attack, is_attack]) if scheme.names_classes else matrix
    names = [[label for label, own in zip(labels, is_attack, strict=True) if own == side] for side in (False, True)]
    usual: list[Label] = ["benign", "attack"]
    if labels in ([0], [1]):
        usual = [1 - int(labels[0])] * 2
    shown = [own[0] if len(own) == 1 else default for own, default in zip(names, usual, strict=True)]
    binary = np.array([flagged[~is_attack].sum(axis=0), flagged[is_attack].sum(axis=0)])
    return Confusion(binary, shown, _SECOND_IS_ATTACK, (names[1], flagged[is_attack]))
