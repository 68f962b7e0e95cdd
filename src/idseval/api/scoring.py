"""Hand trained models' output to `evaluate`, so that its options mean the same for baselines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from idseval.align.dataset import Labels
from idseval.api.evaluate import evaluate
from idseval.errors import InputError, listing
from idseval.models.training import Output
from idseval.results.model import Result
from idseval.results.research_values import Subset
from idseval.typedefs import Array

TRUTH_COLUMN = "y_true"
_OPTIONS_FOR_SUBSETS = ("classes", "cost", "cluster", "weight", "resamples", "seed")


def score_column(name: str) -> str:
    return f"{name}_score"


@dataclass(frozen=True)
class Scoring:
    """The test rows. `extras` are the user's columns that `options`, which are those of `evaluate`, name."""

    truth: Labels
    is_attack: Array
    names_classes: bool
    outputs: Mapping[str, Output]
    extras: Mapping[str, pl.Series]
    positive: Any
    options: Mapping[str, Any]

    def frame(self) -> pl.DataFrame:
        names = pl.Series(list(map(str, self.truth.names)))
        # Beside other numbers, 0 and 1 would be taken for the truth's own labels.
        numbers = [
            (name, own) for name, own in zip(self.truth.names, self.is_attack, strict=True) if isinstance(name, int)
        ]
        flags = pl.Series([0, 1] if all(name == own for name, own in numbers) else ["benign", "attack"])
        columns = {TRUTH_COLUMN: names.gather(self.truth.codes)}
        for name, output in self.outputs.items():
            columns[name] = (names if self.names_classes else flags).gather(output.codes)
            if output.scores is not None:
                columns[score_column(name)] = pl.Series(output.scores)
        return pl.DataFrame(columns | dict(self.extras))

    def whole(self, frame: pl.DataFrame) -> Result:
        scores = {name: score_column(name) for name, output in self.outputs.items() if output.scores is not None}
        return self._evaluate(frame, self.truth.codes, list(self.outputs), score=scores or None, **self.options)

    def _evaluate(self, frame: pl.DataFrame, truth: Array, names: list[str], **options: Any) -> Result:
        # `evaluate` refuses to be told of a label that none of its rows has.
        present = np.unique(
            np.concatenate([truth, *(self.outputs[name].codes for name in names if self.names_classes)])
        )
        benign = [self.truth.names[code] for code in present if not self.is_attack[code]]
        meaning: dict[str, Any] = {"benign": benign or "benign"}
        if self.positive is not None and self.is_attack[truth].any():
            meaning = {"positive": self.positive}
        result = evaluate(frame, truth=TRUTH_COLUMN, pred={name: name for name in names}, **meaning, **options).result
        attacks = {str(self.truth.names[code]) for code in present if self.is_attack[code]}
        if mistaken := attacks & set(map(str, result.settings.benign)):
            raise InputError(f"the test rows hold only the attack {listing(mistaken)}. Give some benign rows too.")
        return result

    def subset(self, frame: pl.DataFrame, name: str, rows: Array, only: tuple[str, ...] = ()) -> Subset | None:
        """One model's scores on these rows, or None if they are too few to judge, as with a single cluster."""
        if not rows.any():
            return None
        options = {key: self.options[key] for key in _OPTIONS_FOR_SUBSETS}
        try:
            [found] = self._evaluate(frame.filter(rows), self.truth.codes[rows], [name], **options).detectors.values()
        except InputError:
            return None
        metrics = {key: found.metrics[key] for key in only or found.metrics if key in found.metrics}
        classes = found.classes.metrics if found.classes and self.names_classes and not only else {}
        return Subset(int(rows.sum()), found.counts, metrics, classes)
