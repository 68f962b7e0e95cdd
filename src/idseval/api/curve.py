"""ROC, precision-recall and DET curves of scores in memory."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from idseval.align.columns import attack_flags, meaning_of
from idseval.api.confusion import Confusion
from idseval.engine.threads import in_parallel
from idseval.errors import InputError, quote
from idseval.metrics import areas
from idseval.metrics.binary import METRICS, Counts, ratio
from idseval.metrics.cost import Network, Prices
from idseval.metrics.digest import Detail, Digest, examine
from idseval.metrics.points import Goal, Points
from idseval.read.arrays import as_numbers, as_weights, check_aligned
from idseval.statistics.intervals import LEVEL, Interval, check_resamples
from idseval.statistics.ranks import AREAS, Spread, resample_runs
from idseval.statistics.sampler import Sampler
from idseval.tally.runs import Frame, Ranked, ThresholdTable
from idseval.typedefs import Array, Column

_ROWS_PER_STRETCH = 1 << 18


class Choice(NamedTuple):
    """A threshold, and what `score >= threshold` gives on these rows. Infinity flags nothing."""

    threshold: float
    confusion: Confusion
    cost: float = math.nan


class Roc(NamedTuple):
    fpr: Array
    tpr: Array
    thresholds: Array


class PrecisionRecall(NamedTuple):
    precision: Array
    recall: Array
    thresholds: Array


class Det(NamedTuple):
    fpr: Array
    fnr: Array
    thresholds: Array


@dataclass(eq=False, repr=False)
class Curve:
    """Every threshold of one detector. Nothing is binned, and an undefined figure is NaN."""

    _stretches: list[tuple[Ranked, Frame]]

    @property
    def _frame(self) -> Frame:
        return self._stretches[0][1]

    def _sum(self, formula: Any) -> float:
        return float(sum(in_parallel(lambda stretch: formula(ThresholdTable.at_attacks(*stretch)), self._stretches)))

    def _table(self, build: Any) -> ThresholdTable:
        tables = in_parallel(lambda stretch: build(*stretch), self._stretches)
        return ThresholdTable(*map(np.concatenate, zip(*tables, strict=True)))

    @cached_property
    def _corners(self) -> Points:
        return Points.joined([Points.of(self._table(ThresholdTable.at_attacks))])

    @cached_property
    def _digest(self) -> Digest:
        return Digest(in_parallel(lambda stretch: examine(*stretch, detail=Detail(0))[0], self._stretches))

    @cached_property
    def points(self) -> Points:
        """The threshold table: `thresholds`, `tp` and `fp`, from flagging nothing down to the lowest score."""
        return Points.joined([Points.of(self._table(ThresholdTable.at_all))])

    @property
    def roc_auc(self) -> float:
        lost = sum(in_parallel(lambda stretch: stretch[0].pairs_lost(stretch[1].benign_above), self._stretches))
        return float(areas.roc_auc(lost, self._frame.attacks, self._frame.benign))

    @cached_property
    def average_precision(self) -> float:
        return float(ratio(self._sum(areas.precision_sum), self._frame.attacks))

    @property
    def roc_auc_variance(self) -> float:
        """DeLong's estimate."""
        return math.nan if math.isnan(self.roc_auc) else float(Spread.of_digest(self._digest).covariance[0, 0, 0])

    def _along(self, *metrics: str) -> list[Array]:
        counts = self.points.counts(self._frame)
        return [*(METRICS[name](counts) for name in metrics), self.points.thresholds]

    def roc(self) -> Roc:
        return Roc(*self._along("fpr", "recall"))

    def precision_recall(self) -> PrecisionRecall:
        """Without the point that flags nothing, which has no precision."""
        return PrecisionRecall(*(values[1:] for values in self._along("precision", "recall")))

    def det(self) -> Det:
        return Det(*self._along("fpr", "fnr"))

    def partial_auc(self, max_fpr: float, *, standardized: bool = False) -> float:
        """The area up to this false alarm rate: raw, or on McClish's scale, where 0.5 is chance."""
        if not 0 < max_fpr <= 1:
            raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr}.")
        frame = self._frame
        area = ratio(
            self._sum(lambda table: areas.partial_area(table, max_fpr * frame.benign)),
            frame.attacks * frame.benign,
        )
        return float(areas.mcclish(area, max_fpr) if standardized else area)

    def recall_at_fpr(self, max_fpr: float) -> float:
        """The highest recall that a threshold reaches within this false alarm rate."""
        return self.threshold_for(f"fpr<={max_fpr}").confusion.recall if self._frame.benign else math.nan

    def at(self, threshold: float) -> Confusion:
        """The counts at `score >= threshold`."""
        tp, fp = (
            sum(ranked[side].weight_above(np.array([threshold]))[0].item() for ranked, _ in self._stretches)
            for side in (0, 1)
        )
        return _confusion(Points(np.array(threshold), np.array(tp), np.array(fp)).counts(self._frame))

    def best_threshold(self, *, fp: float, fn: float, base_rate: float | None = None) -> Choice:
        """The threshold with the lowest cost. With a `base_rate`, for as many flows with that share of attacks."""
        network = None if base_rate is None else Network.checked(base_rate, None)
        return self._choose(Goal("cost", prices=Prices.checked(fp=fp, fn=fn), network=network))

    def threshold_for(self, rule: str) -> Choice:
        """The best threshold under a rule: "f1", "fpr<=0.01", "recall>=0.9" or "alerts<=100"."""
        return self._choose(Goal.parse(rule, None, Network()))

    def _choose(self, goal: Goal) -> Choice:
        if (at := goal.choose(self._corners, self._frame)) is None or (goal.network and math.isnan(self.roc_auc)):
            raise InputError(f"no threshold meets {goal}: the truth holds one class only.")
        counts = self._corners.take([at]).counts(self._frame)
        cost = goal.prices(goal.network.project(counts) if goal.network else counts).item() if goal.prices else math.nan
        return Choice(self._corners.thresholds[at].item(), _confusion(counts), cost)

    def interval(
        self,
        metric: str = "roc_auc",
        *,
        method: str | None = None,
        level: float = LEVEL,
        resamples: int = 1000,
        seed: int = 0,
        max_fpr: float = 0.01,
    ) -> Interval:
        """The interval of "roc_auc" or "average_precision", by DeLong's method or by "bootstrap"; or, by
        "bootstrap", of "partial_auc" (standardized) or "recall_at_fpr" at `max_fpr`.
        """
        if metric in AREAS:
            value = getattr(self, metric)
        elif metric in ("partial_auc", "recall_at_fpr"):
            value = (
                self.recall_at_fpr(max_fpr)
                if metric == "recall_at_fpr"
                else self.partial_auc(max_fpr, standardized=True)
            )
        else:
            raise InputError(f"a curve has no metric {quote(metric)}. Try 'roc_auc' or 'average_precision'.")
        if method not in (None, "bootstrap", *["delong", "influence"] * (metric in AREAS)):
            raise InputError(f"method {quote(method)} does not fit {metric}. Use 'bootstrap'.")
        if metric in AREAS and method != "bootstrap":
            return Spread.of_digest(self._digest).interval(AREAS.index(metric), value, level=level)
        sampler, table = Sampler(check_resamples(resamples), seed), self._table(ThresholdTable.at_attacks)
        return resample_runs(table, self._frame, {metric: value}, max_fpr, sampler, level=level)[metric]

    def __repr__(self) -> str:
        return f"Curve(roc_auc={self.roc_auc:.6g}, average_precision={self.average_precision:.6g})"


def _confusion(counts: Counts) -> Confusion:
    return Confusion.from_counts(**{name: max(count.item(), 0) for name, count in counts._asdict().items()})


def curve(truth: Column, scores: Column, *, weights: Column = None, benign: Any = None, positive: Any = None) -> Curve:
    """The curve of scores, where higher means more likely an attack. Other arguments are as in `confusion`."""
    values = as_numbers(scores, "scores")
    amounts = None if weights is None else as_weights(weights)
    check_aligned({"truth": truth, "scores": scores, "weights": weights})
    is_attack = attack_flags(truth, meaning_of(benign, positive))
    if amounts is not None and not amounts.all():
        kept = amounts > 0
        values, is_attack, amounts = values[kept], is_attack[kept], amounts[kept]
    return curve_of(Ranked.of(values, is_attack, amounts))


def curve_of(ranked: Ranked) -> Curve:
    """Cut the runs into stretches that fit the cache and can be shared out among threads."""
    attacks, benign = ranked
    if len(attacks.scores) + len(benign.scores) <= _ROWS_PER_STRETCH:
        return Curve([(ranked, Frame(0, 0, attacks.total, benign.total))])
    longest = max(ranked, key=len)
    stretches = ranked.cut(np.unique(longest.scores[_ROWS_PER_STRETCH::_ROWS_PER_STRETCH]))
    frames = Frame.each(np.array([[run.total for run in stretch] for stretch in stretches], np.float64))
    return Curve(list(zip(stretches, frames, strict=True)))
