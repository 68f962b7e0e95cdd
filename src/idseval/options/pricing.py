"""`--cost`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import CostMatrix, Prices, Pricing
from idseval.named import comma_pairs
from idseval.read import presets, words
from idseval.read.arrays import is_pandas
from idseval.typedefs import Label


@dataclass(frozen=True)
class Cost:
    """Prices as they were given; with neither part, there are none."""

    outcomes: dict[str, Any] = field(default_factory=dict)
    """A price, or the name of a column of prices, for fp and fn, and perhaps tp and tn."""
    matrix: CostMatrix | None = None

    @property
    def columns(self) -> dict[str, str]:
        return {outcome: price for outcome, price in self.outcomes.items() if isinstance(price, str)}

    def pricing(self, benign: Sequence[Label] = ()) -> Pricing:
        if self.matrix is not None:
            prices = self.matrix.binary(benign)
            return Pricing(matrix=self.matrix) if prices is None else Pricing(prices)
        if self.columns:
            return Pricing(Prices(1, 1), per_row=True)
        return Pricing(Prices.checked(**self.outcomes)) if self.outcomes else Pricing()


def is_kdd99(given: object) -> bool:
    return isinstance(given, str) and given.lower() == "kdd99"


def outcome_values(given: Mapping[Any, Any]) -> dict[str, Any]:
    """Under `tp`, `fp` and so on in lower case, with text that is a number as that number."""
    numbers = {name: words.number_in(value) if isinstance(value, str) else None for name, value in given.items()}
    return {str(name).lower(): given[name] if number is None else number for name, number in numbers.items()}


def parse_cost(given: Any) -> Cost:
    """From `fp=10,fn=1`, `kdd99`, a path, a mapping of outcomes, or a labelled matrix as a frame or mapping."""
    if is_kdd99(given):
        return Cost(matrix=CostMatrix(list(presets.KDD99_CATEGORIES), np.array(presets.KDD99_COSTS, np.float64)))
    if isinstance(given, str) and "=" in given and not Path(given).is_file():
        return _by_outcome(comma_pairs(given, "--cost", "fp=10,fn=1"))
    if isinstance(given, str | os.PathLike):
        if not Path(given).exists():
            raise InputError(f"--cost {quote(os.fspath(given))} is not prices like fp=10,fn=1, nor kdd99, nor a file.")
        from idseval.read.matrices import read_matrix

        table = read_matrix(given)
        return Cost(matrix=CostMatrix.labelled(table.rows, table.columns, table.values))
    if is_pandas(given):
        return Cost(matrix=CostMatrix.labelled(list(given.index), list(given.columns), given.to_numpy(np.float64)))
    if not isinstance(given, Mapping) or not given:
        raise InputError("--cost needs prices like fp=10,fn=1, kdd99, or a matrix with labels.")
    return _by_class(given) if all(isinstance(row, Mapping) for row in given.values()) else _by_outcome(given)


def _by_class(rows: Mapping[Any, Mapping[Any, float]]) -> Cost:
    """A right answer is free unless it has a price."""
    labels = list(dict.fromkeys(label for row in rows.values() for label in (*rows, *row)))
    prices = [[row.get(label, 0 if label == actual else np.nan) for label in labels] for actual, row in rows.items()]
    return Cost(matrix=CostMatrix.labelled(list(rows), labels, np.array(prices, np.float64)))


def _by_outcome(given: Mapping[Any, Any]) -> Cost:
    cost = Cost(outcomes := outcome_values(given))
    if not {"fp", "fn"} <= outcomes.keys() <= {"fp", "fn", "tp", "tn"}:
        raise InputError(f"--cost needs a price for both fp and fn, as in fp=10,fn=1, but has {listing(outcomes)}.")
    if cost.columns and len(outcomes) > 2:
        raise InputError("with prices from a column, --cost takes only fp and fn.")
    Prices.checked(**(outcomes | dict.fromkeys(cost.columns, 1)))
    return cost
