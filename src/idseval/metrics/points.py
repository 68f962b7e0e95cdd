"""Operating points of a scoring detector, their convex hull, and the choice among them."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from idseval.errors import InputError, quote
from idseval.metrics.cost import Network, Prices
from idseval.metrics.counts import Counts
from idseval.metrics.registry import F1, RECALL
from idseval.read.words import share_in
from idseval.tally.rounding import without_noise
from idseval.tally.runs import ThresholdTable, Totals
from idseval.typedefs import ROUNDING, UNSCORED, Array

_RISK = 0.05
_NEARLY_STRAIGHT = 1e-9
"""With fractional weights, a bend this slight is rounding."""


class OperatingPoints(NamedTuple):
    """Thresholds from the highest down, with the counts at each. An infinite one flags nothing."""

    thresholds: Array
    tp: Array
    fp: Array

    @classmethod
    def of(cls, table: ThresholdTable) -> "OperatingPoints":
        thresholds = table.thresholds
        start = int(len(thresholds) > 0 and thresholds[0].item() == UNSCORED)
        return cls(*(column[start:][::-1] for column in table[:3]))

    @classmethod
    def joined(cls, ranges: Sequence["OperatingPoints"]) -> "OperatingPoints":
        """The points of consecutive ranges, given lowest first, after the one that flags nothing."""
        return cls(*map(np.concatenate, zip(([math.inf], [0.0], [0.0]), *ranges[::-1], strict=True)))

    def take(self, rows: Array | slice | list[int]) -> "OperatingPoints":
        return OperatingPoints(*(column[rows] for column in self))

    def without_noise(self) -> "OperatingPoints":
        return OperatingPoints(self.thresholds, without_noise(self.tp), without_noise(self.fp))

    def counts(self, totals: Totals) -> Counts:
        return Counts(totals.benign - self.fp, self.fp, totals.attacks - self.tp, self.tp)

    def hull(self) -> "OperatingPoints":
        """The corners of the ROC convex hull. The cheapest point at any prices is one of them."""
        points = self
        while len(points.tp) > 200:  # each sweep drops every point that is no corner among its neighbours
            across, up = np.diff(points.fp), np.diff(points.tp)
            kept = np.flatnonzero(np.concatenate([[True], up[:-1] * across[1:] > up[1:] * across[:-1], [True]]))
            before, points = len(points.tp), points.take(kept)
            if len(kept) > 0.9 * before:
                break
        points = points.without_noise()
        x, y = points.fp.tolist(), points.tp.tolist()
        slack = 1 + _NEARLY_STRAIGHT if (points.fp % 1).any() or (points.tp % 1).any() else 1
        corners: list[int] = []
        for new in range(len(x)):
            while len(corners) > 1:
                first, middle = corners[-2:]
                rise_before, rise_after = y[middle] - y[first], y[new] - y[middle]
                if rise_before * (x[new] - x[middle]) > slack * rise_after * (x[middle] - x[first]):
                    break
                corners.pop()
            corners.append(new)
        return points.take(np.array(corners, np.intp))


@dataclass(frozen=True)
class ThresholdRule:
    """How a threshold is chosen. `network` scales costs and alerts to the user's own traffic."""

    kind: Literal["cost", "f1", "fpr", "fpr.high", "recall", "alerts"]
    limit: float = 0.0
    prices: Prices | None = None
    network: Network | None = None
    lowest: bool = False
    """For a limit on false alarms: whether to go as low as the benign scores allow, whatever the attacks' are."""
    design_effect: float = 1.0
    """How many benign flows are worth one independent flow."""

    @classmethod
    def parse(cls, text: str) -> "ThresholdRule":
        """Prices and the user's network come later, through `under`."""
        rule = text.replace(" ", "").lower()
        if rule in ("f1", "cost"):
            return cls("f1" if rule == "f1" else "cost")
        match = re.fullmatch(r"(?:(fpr|fpr\.high|alerts)<=|(recall)>=)([^+-].*)", rule)
        if match and (limit := share_in(match[3])) is not None:
            if match[1] == "alerts":
                return cls("alerts", limit)
            if match[1] == "fpr.high" and 0 < limit < 1:
                return cls("fpr.high", limit, lowest=True)
            if limit <= 1 and match[1] != "fpr.high":
                return cls("fpr" if match[1] else "recall", limit)
        raise InputError(
            f"--threshold {quote(text)} is neither a number nor a rule. The rules are cost, f1, "
            "'fpr<=0.01', 'fpr.high<=0.01', 'recall>=0.9' and 'alerts<=100'."
        )

    def under(self, prices: Prices | None, network: Network) -> "ThresholdRule":
        if self.kind != "cost":
            return replace(self, network=network) if self.kind == "alerts" else self
        if prices is None:
            raise InputError("--threshold cost needs prices, such as --cost fp=10,fn=1.")
        return replace(self, prices=prices, network=None if network.base_rate is None else network)

    def __str__(self) -> str:
        return self.kind if self.on_hull else f"{self.kind}{'>=' if self.kind == 'recall' else '<='}{self.limit:g}"

    @property
    def on_hull(self) -> bool:
        return self.kind in ("cost", "f1")

    @property
    def limits_false_alarms(self) -> bool:
        return self.kind in ("fpr", "fpr.high")

    @property
    def benign_needed(self) -> int:
        """The fewest benign flows on which `fpr.high` can be kept."""
        return math.ceil(self.design_effect * math.ceil(math.log(_RISK) / math.log1p(-self.limit)))

    def allowed_false_alarms(self, benign: float) -> float:
        """For `fpr.high`, the most at which a true rate at the limit would show so few in under 5% of samples.
        That is -1 if even none would be too likely.
        """
        if self.kind == "fpr":
            return self.limit * benign * (1 + ROUNDING)
        from scipy.special import betaincc

        trials = math.floor(benign / self.design_effect * (1 + ROUNDING))
        allowed = bisect_right(range(trials), _RISK, key=lambda k: betaincc(k + 1, trials - k, self.limit)) - 1
        return allowed if allowed < 0 else allowed * self.design_effect

    def refuse_too_few(self, benign: float, whose: str) -> None:
        if self.kind == "fpr.high" and self.allowed_false_alarms(benign) < 0:
            alike = ", as alike as these are" if self.design_effect > 1 else ""
            raise InputError(
                f"{self} needs at least {self.benign_needed:,} benign scores{alike}, to keep the limit with 95% "
                f"confidence, and {whose} has {benign:,.0f}. Give more benign rows, or a higher limit."
            )

    def choose(self, points: OperatingPoints, totals: Totals) -> int | None:
        """The best of these points; among equals, the one with the fewest alerts. None if none will do."""
        counts = points.counts(totals)
        if self.network is not None:
            counts = self.network.project(counts)
        if self.on_hull:
            loss = self.prices(counts) if self.prices else 1 - np.nan_to_num(F1(counts))
            return int(np.argmax(loss <= loss.min() + ROUNDING * max(loss.min(), loss[0])))
        if self.kind == "recall":
            enough = RECALL(counts) >= self.limit * (1 - ROUNDING)
            return int(enough.argmax()) if enough.any() else None
        if self.limits_false_alarms:
            is_allowed = (counts.fp <= self.allowed_false_alarms(totals.benign)) & (totals.benign > 0)
        else:
            is_allowed = counts.flagged <= self.limit * (1 + ROUNDING)
        if not (allowed := np.count_nonzero(is_allowed)):
            return None
        return int(points.tp[:allowed].argmax())
