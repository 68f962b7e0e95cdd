"""An accumulator for training loops and live feeds."""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from idseval.align.columns import coded_labels, lookup, meaning_of, vocabulary
from idseval.align.labels import named_key
from idseval.align.scheme import MISSING, UNLABELLED
from idseval.api.confusion import Confusion, checked_counts, confusion
from idseval.api.curve import Curve, curve
from idseval.api.delivery import Delivery
from idseval.api.evaluate import evaluate
from idseval.api.report import Report
from idseval.errors import InputError, listing
from idseval.read.arrays import as_labels, as_numbers, as_weights, check_aligned
from idseval.read.table import open_table
from idseval.results.model import Rows
from idseval.tally.cells import Cells
from idseval.tally.runs import Run
from idseval.tally.sorting import sort_order
from idseval.typedefs import Array, Column


class Accumulator:
    """Takes batches in any order and gives the result of all of them at once, exactly.

    Predictions take constant memory; scores take 16 bytes for each distinct one. It can be pickled, so
    processes can each fill one and `merge` them. `labels`, if given, are the only ones allowed.
    """

    def __init__(
        self, *, threshold: float | None = None, labels: Any = None, benign: Any = None, positive: Any = None
    ) -> None:
        self._meaning = meaning_of(benign, positive)
        self._terms = {
            "threshold": threshold,
            "labels": None if labels is None else frozenset(map(named_key, labels)),
            "benign labels": frozenset(map(named_key, self._meaning.benign)),
            "positive label": None if positive is None else named_key(positive),
        }
        self.rows = 0
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._runs: dict[str, list[Run]] = {}

    def update(
        self, truth: Column, predicted: Column = None, *, scores: Column = None, weights: Column = None
    ) -> "Accumulator":
        """Add a batch with either `predicted` labels or `scores`. A refused batch changes nothing."""
        if (predicted is None) == (scores is None):
            raise InputError("give either predicted labels or scores=.")
        if predicted is not None and self._terms["threshold"] is not None:
            raise InputError("this accumulator has a threshold, so pass scores= rather than predicted labels.")
        self._check_kind(scored=scores is not None)
        if not any(len(column) for column in (truth, predicted, scores) if column is not None):
            return self
        check_aligned({"truth": truth, "predicted": predicted, "scores": scores, "weights": weights})
        amounts = None if weights is None else as_weights(weights)
        actual, names = self._labels(truth, "truth")
        if scores is None:
            guessed, guesses = self._labels(predicted, "predicted")
            cells = Cells.count([actual, guessed], (len(names), len(guesses), 1), amounts)
            for row, column, amount in zip(*cells.keys[:2], cells.amount.tolist(), strict=True):
                self._pairs[names[row], guesses[column]] += amount
        else:
            values = as_numbers(scores, "scores").astype(np.float64, copy=False)
            for code in np.unique(actual):
                own, order = sort_order(values[actual == code])
                self._add_run(names[code], Run(own, None if amounts is None else amounts[actual == code][order]))
        self.rows += len(actual)
        return self

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Add all that another accumulator has seen. It must have been made on the same terms."""
        if differing := [name for name, value in self._terms.items() if other._terms[name] != value]:
            raise InputError(f"these accumulators differ in their {' and '.join(differing)}, so they cannot merge.")
        if other is self:
            raise InputError("merging an accumulator with itself would count every row twice.")
        if other.rows:
            self._check_kind(scored=bool(other._runs))
        self._pairs.update(other._pairs)
        for label, runs in other._runs.items():
            for run in runs:
                self._add_run(label, run)
        self.rows += other.rows
        return self

    def _check_kind(self, *, scored: bool) -> None:
        if self._pairs if scored else self._runs:
            raise InputError("one accumulator takes predicted labels or scores, not both.")

    def _labels(self, column: Column, role: str) -> tuple[Array, list[str]]:
        coded = coded_labels(as_labels(column, role), role)
        found = vocabulary(role, coded.values, np.bincount(coded.codes, minlength=len(coded.values)), self._meaning)
        faults = {
            raw: MISSING if key is None else UNLABELLED for raw, key in found.key.items() if key not in found.keys
        }
        lookup(role, coded.values, faults, lambda: coded)
        allowed = self._terms["labels"]
        if isinstance(allowed, frozenset) and (unexpected := found.keys - allowed):
            raise InputError(f"{role} holds {listing(unexpected)}, which is not among this accumulator's labels.")
        return coded.codes, list(map(str, coded.values))

    def _add_run(self, label: str, run: Run) -> None:
        """Merge runs of like length, so that each score is sorted only a logarithmic number of times."""
        runs = self._runs.setdefault(label, [])
        while runs and len(runs[-1]) <= 2 * len(run):
            run = Run.merged([runs.pop(), run])
        runs.append(run.collapsed(run.starts()))

    def _frame(self) -> pl.DataFrame:
        """Each distinct row once, with its weight."""
        if not (self._pairs or self._runs):
            raise InputError("the accumulator has no rows yet. Call update first.")
        if self._pairs:
            return pl.DataFrame(
                [(*pair, float(amount)) for pair, amount in self._pairs.items()],
                ["truth", "detector", "weight"],
                orient="row",
            )
        return pl.concat(
            pl.DataFrame(
                {
                    "truth": label,
                    "detector": run.scores,
                    "weight": 1.0 if run.weights is None else run.weights,
                }
            )
            for label, runs in self._runs.items()
            for run in runs
        )

    @property
    def _label_options(self) -> dict[str, Any]:
        return {"benign": self._meaning.benign, "positive": self._meaning.positive}

    def confusion(self) -> Confusion:
        """The matrix so far. For scores, at the accumulator's threshold."""
        if self._runs:
            if not isinstance(threshold := self._terms["threshold"], int | float):
                raise InputError("scores need a threshold to be counted: Accumulator(threshold=0.5).")
            return self.curve().at(threshold)
        frame = self._frame()
        found = confusion(frame["truth"], frame["detector"], weights=frame["weight"], **self._label_options)
        return dataclasses.replace(found, matrix=checked_counts(found.matrix))

    def curve(self) -> Curve:
        """The curve so far."""
        if self._pairs:
            raise InputError("a curve needs scores, and this accumulator was given predicted labels.")
        frame = self._frame()
        return curve(frame["truth"], frame["detector"], weights=frame["weight"], **self._label_options)

    def report(
        self,
        *,
        require: Any = None,
        no_worse_than: Any = None,
        json: Any = None,
        html: Any = None,
        **options: Any,
    ) -> Report:
        """The full report so far. `options` are those of `evaluate` that name no column, such as `cost`."""
        delivery = Delivery.prepare(require, no_worse_than, json, html)
        output = {"score": "detector", "threshold": self._terms["threshold"]} if self._runs else {"pred": "detector"}
        table = open_table(self._frame(), name="the accumulated batches")
        result = evaluate(table, truth="truth", weight="weight", **self._label_options, **(output | options)).result
        # Rows were folded into weights here, which is no concern of the reader's.
        findings = [finding for finding in result.findings if finding.code not in ("weights", "rows_left_out")]
        return delivery.deliver(replace(result, rows=Rows(self.rows, self.rows, {}), findings=findings))
