"""Operating points of a scoring detector, their convex hull, and the choice among them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from idseval.errors import InputError, quote
from idseval.metrics.binary import METRICS, Counts
from idseval.metrics.cost import Network, Prices
from idseval.tally.runs import Frame, ThresholdTable
from idseval.typedefs import UNSCORED, Array

_SAME = 1e-12
"""Relative differences below this are rounding, not a reason to prefer one threshold."""


class Points(NamedTuple):
    """Thresholds from the highest down, with the counts at each. An infinite one flags nothing."""

    thresholds: Array
    tp: Array
    fp: Array

    @classmethod
    def of(cls, table: ThresholdTable) -> "Points":
        thresholds = table.thresholds
        start = int(len(thresholds) > 0 and thresholds[0].item() == UNSCORED)
        return cls(*(column[start:][::-1] for column in table[:3]))

    @classmethod
    def joined(cls, stretches: Sequence["Points"]) -> "Points":
        """The points of consecutive stretches, given lowest first, after the one that flags nothing."""
        return cls(*map(np.concatenate, zip(([math.inf], [0.0], [0.0]), *stretches[::-1], strict=True)))

    def take(self, rows: Array | slice | list[int]) -> "Points":
        return Points(*(column[rows] for column in self))

    def counts(self, frame: Frame) -> Counts:
        return Counts(frame.benign - self.fp, self.fp, frame.attacks - self.tp, self.tp)

    def hull(self) -> "Points":
        """The corners of the ROC convex hull. The cheapest point at any prices is one of them."""
        points = self
        while len(points.tp) > 200:  # each sweep drops every point that is no corner among its neighbours
            across, up = np.diff(points.fp), np.diff(points.tp)
            kept = np.flatnonzero(np.concatenate([[True], up[:-1] * across[1:] > up[1:] * across[:-1], [True]]))
            before, points = len(points.tp), points.take(kept)
            if len(kept) > 0.9 * before:
                break
        x, y = points.fp.tolist(), points.tp.tolist()
        corners: list[int] = []
        for new in range(len(x)):
            while len(corners) > 1:
                first, middle = corners[-2:]
                if (y[middle] - y[first]) * (x[new] - x[middle]) > (y[new] - y[middle]) * (x[middle] - x[first]):
                    break
                corners.pop()
            corners.append(new)
        return points.take(np.array(corners, np.intp))


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for. `network` scales costs and alerts to the user's own traffic."""

    kind: Literal["cost", "f1", "fpr", "recall", "alerts"]
    limit: float = 0.0
    prices: Prices | None = None
    network: Network | None = None

    @classmethod
    def parse(cls, text: str, prices: Prices | None, network: Network) -> "Goal":
        rule = text.replace(" ", "").lower()
        if rule == "f1":
            return cls("f1")
        if rule == "cost":
            if prices is None:
                raise InputError("--threshold cost needs prices, such as --cost fp=10,fn=1.")
            return cls("cost", prices=prices, network=network if network.base_rate is not None else None)
        match = re.fullmatch(r"(?:(fpr|alerts)<=|(recall)>=)(\d*\.?\d+(?:e[+-]?\d+)?)(%?)", rule)
        if match:
            limit = float(match[3]) / (100 if match[4] else 1)
            if match[1] == "alerts":
                return cls("alerts", limit, network=network)
            if limit <= 1:
                return cls("fpr" if match[1] else "recall", limit)
        raise InputError(
            f"--threshold {quote(text)} is neither a number nor a rule. The rules are cost, f1, "
            "'fpr<=0.01', 'recall>=0.9' and 'alerts<=100'."
        )

    def __str__(self) -> str:
        return self.kind if self.on_hull else f"{self.kind}{'>=' if self.kind == 'recall' else '<='}{self.limit:g}"

    @property
    def on_hull(self) -> bool:
        return self.kind in ("cost", "f1")

    def choose(self, points: Points, frame: Frame) -> int | None:
        """The best of these points; among equals, the one with the fewest alerts. None if none will do."""
        counts = points.counts(frame)
        if self.network is not None:
            counts = self.network.project(counts)
        if self.on_hull:
            loss = self.prices(counts) if self.prices else 1 - np.nan_to_num(METRICS["f1"](counts))
            return int(np.argmax(loss <= loss.min() * (1 + _SAME)))
        if self.kind == "recall":
            enough = METRICS["recall"](counts) >= self.limit * (1 - _SAME)
            return int(enough.argmax()) if enough.any() else None
        spent = METRICS["fpr"](counts) if self.kind == "fpr" else counts.flagged
        if not (allowed := np.count_nonzero(spent <= self.limit * (1 + _SAME))):
            return None
        return int(points.tp[:allowed].argmax())
