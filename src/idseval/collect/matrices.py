"""The input of `counts`: each detector's four counts, or its matrix."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from idseval import limits
from idseval.collect.tallies import DetectorTally, FlowTally, Origin, Tallies, row_account
from idseval.errors import InputError, listing, quote
from idseval.labels.matrix import ClassMatrix, checked_counts
from idseval.labels.scheme import benign_among
from idseval.labels.spelling import named_key
from idseval.labels.vocabulary import Meaning
from idseval.metrics.cost import Pricing
from idseval.named import Named, comma_pairs, named_values, split_name
from idseval.options.parsed import Options
from idseval.options.pricing import outcome_values
from idseval.options.requirements import COUNTS
from idseval.read.arrays import is_pandas
from idseval.result.findings import Code
from idseval.result.values import number
from idseval.tally.cells import Cells

_EXAMPLE = "A:tp=97,fp=3,fn=3,tn=897"
_INLINE = re.compile(r"(?:(?P<name>.*?)[:=])??\s*(?P<counts>(?:tp|fp|fn|tn)\s*=.*)", re.IGNORECASE | re.DOTALL)
_UNPAIRED = Code.UNPAIRED.finding(
    "Bare counts do not say which flows each detector got right, so pairing is unknown and the detectors "
    "are compared as if on different flows. Predictions for each flow would give a sharper test."
)


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113


@dataclass(frozen=True)
class Matrices:
    sources: dict[str, Any]
    options: Options

    @classmethod
    def open(cls, given: Sequence[Any], options: Options) -> "Matrices":
        if columns := options.cost.columns:
            raise InputError(f"counts have no columns, so prices must be numbers, not {listing(columns.values())}.")
        entries = [entry for detector in given for entry in _entries(detector)]
        sources = {
            (name or "").strip() or ("detector" if len(entries) == 1 else f"detector {at}"): source
            for at, (name, source, _) in enumerate(entries, 1)
        }
        if not 0 < len(entries) == len(sources) <= limits.DETECTORS:
            raise InputError(f"give 1 to {limits.DETECTORS} detectors, each with a name of its own, like {_EXAMPLE}.")
        return cls(sources, options)

    @property
    def paths(self) -> list[Path]:
        return [Path(source) for source in self.sources.values() if _is_file(source)]

    def tally(self) -> Tallies:
        matrices = {name: _matrix(name, source, self.options.meaning) for name, source in self.sources.items()}
        benign = [label for matrix in matrices.values() for label in benign_among(matrix.labels, matrix.is_attack)]
        pricing = self.options.cost.pricing(benign)
        detectors = {name: self._tally(name, matrix, pricing) for name, matrix in matrices.items()}
        return Tallies(
            FlowTally(detectors, pricing=pricing),
            row_account(number(max(matrix.matrix.sum() for matrix in matrices.values()))),
            Origin(list(map(str, self.paths))),
            [_UNPAIRED] if len(detectors) > 1 else [],
        )

    def _tally(self, name: str, counted: ClassMatrix, pricing: Pricing) -> DetectorTally:
        if not counted.matrix.any():
            raise InputError(f"all counts of {name} are 0, so there is nothing to judge.")
        has_flags = pricing.prices is not None or self.options.network.is_given or counted.is_attack is not None
        flags = Cells.of(counted.by_flag()) if has_flags else None
        has_classes = len(counted.labels) > 2 or counted.is_attack is None
        if pricing.matrix and not has_classes:
            raise InputError(
                f"the cost matrix prices classes, but {name} has only attack and benign. Use --cost fp=10,fn=1."
            )
        return DetectorTally(
            counted.labels, counted.is_attack, flags, classes=Cells.of(counted.matrix) if has_classes else None
        )


def _entries(given: Any) -> Iterator[Named]:
    if isinstance(given, Mapping) and not {"tp", "fp"} <= given.keys():
        yield from named_values(given)
    elif isinstance(given, os.PathLike) or _is_file(given):
        yield Named(Path(given).stem, given)
    elif not isinstance(given, str):
        yield Named(None, given)
    elif match := _INLINE.fullmatch(given):
        yield Named(match["name"], match["counts"])
    elif _is_file((entry := split_name(given)).value):
        yield entry
    else:
        raise InputError(f"{quote(given)} is neither counts like {_EXAMPLE} nor NAME=FILE with a file that exists.")


def _matrix(name: str, source: Any, meaning: Meaning) -> ClassMatrix:
    if isinstance(source, str) and _INLINE.fullmatch(source):
        return _from_outcomes(name, comma_pairs(source, f"the counts of {name},", _EXAMPLE))
    if isinstance(source, ClassMatrix):
        return source
    return _from_outcomes(name, source) if isinstance(source, Mapping) else _from_table(name, source, meaning)


def _from_outcomes(name: str, given: Mapping[Any, Any]) -> ClassMatrix:
    cells = outcome_values(given)
    if lacking := [outcome for outcome in COUNTS if outcome not in cells]:
        raise InputError(f"{name} lacks {listing(lacking)}. Give all four counts, like {_EXAMPLE}.")
    if bad := [
        f"{outcome}={count}"
        for outcome, count in cells.items()
        if outcome not in COUNTS or isinstance(count, str) or not 0 <= count < np.inf
    ]:
        raise InputError(f"{name}: {listing(bad)} is not a count. Give tp, fp, fn and tn as numbers of 0 or more.")
    return ClassMatrix.from_counts(**cells)


def _from_table(name: str, source: Any, meaning: Meaning) -> ClassMatrix:
    from idseval.read.matrices import LabelledMatrix, read_matrix

    if is_pandas(source):
        table = LabelledMatrix.of(list(source.index), list(source.columns), checked_counts(source.to_numpy(np.float64)))
    else:
        table = read_matrix(source)
    values, actual = table.values, set(map(named_key, table.rows))
    others = [label for label in table.columns if named_key(label) not in actual]
    if others and len(table.columns) > 2:
        raise InputError(
            f"the matrix of {name} has a column but no row for {listing(others)}. "
            "Remove a column that is no class, and give a class with no flows a row of zeros."
        )
    if (values % 1).any() and values.max() <= 100 and np.allclose(values.sum(axis=1), values[0].sum(), rtol=0.02):
        raise InputError(f"the matrix of {name} holds rates, not counts. Multiply each row by its class's size.")
    return ClassMatrix.from_pairs(values, table.rows, table.columns, meaning, as_written=True)
