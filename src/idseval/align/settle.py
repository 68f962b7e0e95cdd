"""The last step of aligning: decide for each joined row whether it is judged, and account for the rest."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from idseval.align import fields
from idseval.align.fields import (
    ATTACK,
    CLASS_SCORE,
    PRED,
    PRICE,
    SCORE,
    TRUTH,
    WEIGHT,
    Missing,
    kind_of,
    role,
)
from idseval.align.scheme import MISSING, UNLABELLED
from idseval.engine.base import Pieces
from idseval.typedefs import UNSCORED, Array

_SAMPLE_ROWS = 2_000
_GAP_NAMES = {PRED: "prediction", CLASS_SCORE: SCORE}


@dataclass
class Account:
    """What became of the rows. Accounts of batches add up."""

    evaluated: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    gaps: Counter[str] = field(default_factory=Counter)
    """For each role, how many labelled rows lack a value."""
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    samples: list[tuple[int, Pieces]] = field(default_factory=list)
    """Every n-th row of each batch, with that n. They only decide how later work is divided."""

    def add(self, other: "Account") -> None:
        self.evaluated += other.evaluated
        self.left_out += other.left_out
        self.gaps += other.gaps
        self.samples += other.samples
        for name, (low, high) in other.ranges.items():
            old_low, old_high = self.ranges.get(name, (low, high))
            self.ranges[name] = min(low, old_low), max(high, old_high)


@dataclass(frozen=True)
class Decision:
    """How a detector's class scores become a class: by the lowest expected price, or the highest score."""

    roles: list[str]
    codes: Array
    risks: Array | None


def lowest_risk(probabilities: Array, risks: Array | None) -> Array:
    """For each row, the column with the lowest expected price; with no prices, the most probable one."""
    choice: Array = probabilities.argmax(axis=1) if risks is None else (probabilities @ risks).argmin(axis=1)
    return choice


@dataclass(frozen=True)
class Settler:
    """`unflagged` holds, for each prediction, the code that stands for no alert."""

    missing: Missing
    is_attack: Array | None
    unflagged: dict[str, int]
    decisions: dict[str, Decision]
    row_prices: tuple[float | None, float | None] | None

    def __call__(self, columns: Pieces) -> tuple[Pieces, Account]:
        account = Account()
        for name, decision in self.decisions.items():
            scores = np.column_stack([columns[own] for own in decision.roles])
            decided = decision.codes[lowest_risk(scores, decision.risks)]
            columns[name] = np.where(np.isnan(scores).any(axis=1), MISSING, decided).astype(decided.dtype)
        columns = self._keep_judged(columns, account)
        account.evaluated = len(columns[TRUTH])
        if self.is_attack is not None:
            columns[ATTACK] = flags_of(columns[TRUTH], self.is_attack)
        if self.row_prices is not None:
            false_alarm, miss = (
                columns.pop(role(PRICE, error)) if price is None else price
                for error, price in zip(("fp", "fn"), self.row_prices, strict=True)
            )
            columns[PRICE] = np.where(columns[ATTACK], miss, false_alarm)
        for name, scores in columns.items():
            if kind_of(name) in (SCORE, CLASS_SCORE):
                low, high = scores.min(initial=np.inf), scores.max(initial=UNSCORED)
                if high > UNSCORED:
                    low = scores[scores != UNSCORED].min() if low == UNSCORED else low
                    account.ranges[name] = float(low), float(high)
        step = account.evaluated // _SAMPLE_ROWS + 1
        account.samples.append((step, {name: values[::step].copy() for name, values in columns.items()}))
        return columns, account

    def _keep_judged(self, columns: Pieces, account: Account) -> Pieces:
        """Drop a row for the first reason that applies, so that all detectors are judged on the same rows."""
        truth = columns[TRUTH]
        dropped = truth == UNLABELLED

        def drop(reason: str, rows: Array) -> None:
            account.left_out[reason] += int(np.count_nonzero(rows))
            dropped[rows] = True

        account.left_out["unlabelled"] = int(np.count_nonzero(dropped))
        if WEIGHT in columns:
            drop("zero weight", (columns[WEIGHT] == 0) & ~dropped)
        for name in sorted(columns, key=lambda name: kind_of(name) in (PRED, SCORE, CLASS_SCORE)):
            values, kind = columns[name], kind_of(name)
            is_float, lowest = values.dtype.kind == "f", values.min(initial=0)
            if kind == fields.INCIDENT or not (np.isnan(lowest) if is_float else lowest < 0):
                continue
            gap = (np.isnan(values) if is_float else values < 0) & ~dropped
            if kind == PRICE:  # a row needs only the price of the error that can happen to it
                assert self.is_attack is not None
                gap &= flags_of(truth, self.is_attack) == (name == role(PRICE, "fn"))
            account.gaps[name] = int(np.count_nonzero(gap))
            if self.missing == "unflagged" and kind in (PRED, SCORE, CLASS_SCORE):
                columns[name] = np.where(gap, self.unflagged[name] if kind == PRED else UNSCORED, values)
            else:
                drop(f"missing {_GAP_NAMES.get(kind, kind)}", gap)
        if not dropped.any():
            return columns
        kept = np.flatnonzero(~dropped)
        return {name: values.take(kept) for name, values in columns.items()}


def flags_of(codes: Array, is_attack: Array) -> Array:
    """Whether each code is an attack's."""
    benign = np.flatnonzero(~is_attack)
    flags: Array = codes != int(benign[0]) if len(benign) == 1 else is_attack.take(codes, mode="clip")
    return flags
