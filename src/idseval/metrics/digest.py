"""All that a report needs from a detector's scores, drawn from one stretch of scores at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from idseval.metrics import areas
from idseval.metrics.binary import ratio
from idseval.metrics.points import Goal, Points
from idseval.tally.influence import Influence
from idseval.tally.runs import Frame, Ranked, Run, ThresholdTable
from idseval.typedefs import Array

_EVEN_STEPS, _LOG_STEPS = 120, 60


class Detail(NamedTuple):
    """What is wanted beyond ROC AUC."""

    max_fpr: float
    goals: tuple[Goal, ...] = ()
    histogram_edges: Array | None = None


class Extras(NamedTuple):
    """One stretch's share of the detail."""

    precision_sum: float
    precision_moments: Array
    precision_rise: Array
    partial_area: float
    hull: Points
    picks: list[Points]
    drawn: ThresholdTable
    histogram: Array


class Stretch(NamedTuple):
    """Moments are, for attacks and then benign flows, the sums of weight, influence and squared influence."""

    frame: Frame
    auc_moments: Array
    extras: Extras | None


def _moments(weights: Array, values: Array) -> Array:
    weighted = weights * values
    return np.array([weights.sum(), weighted.sum(), areas.dot(weighted, values)])


def centred_squares(moments: Array) -> Array:
    weight, total, squares = np.moveaxis(moments, -1, 0)
    return np.maximum(squares - np.nan_to_num(ratio(total * total, weight)), 0)  # type: ignore[no-any-return]


def examine(
    ranked: Ranked, frame: Frame, *, detail: Detail | None = None, by_row: bool = False
) -> tuple[Stretch, Influence | None]:
    """A row's influence on AUC is the number of wrongly ranked pairs that it is in: DeLong's placement."""
    table = ThresholdTable.at_attacks(ranked, frame)
    gained, tied = areas.attacks_at(table), table.fp - table.fp_above
    between = np.append(frame.benign_above + ranked.benign.total, table.fp_above) - np.append(
        table.fp, frame.benign_above
    )
    auc_attack = areas.benign_ahead(table)
    auc_between = frame.attacks - np.append(table.tp, frame.attacks_above)
    auc_tied = auc_between[:-1] + gained / 2

    def moments(attack: Array, in_gap: Array, at_tie: Array) -> Array:
        return np.array([_moments(gained, attack), _moments(between, in_gap) + _moments(tied, at_tie)])

    # Without detail, the imaginary parts of the influences stay 0.
    ap_attack, ap_between, extras = np.zeros(len(gained)), np.zeros(len(between)), None
    if detail is not None:
        # A row moves the precision at its own threshold and at every lower one.
        precision = areas.precision_at(table)
        step = gained / np.maximum(table.tp + table.fp, np.finfo(np.float64).tiny)
        np.cumsum(step * -precision, out=ap_between[1:])
        attack_rise = np.cumsum(step) + ap_between[1:]
        ap_attack = precision + attack_rise
        points = Points.of(table)
        extras = Extras(
            float(areas.dot(gained, precision)),
            moments(ap_attack, ap_between, ap_between[1:]),
            np.array([attack_rise[-1:].sum(), ap_between[-1]]),
            _partial_area(table, detail.max_fpr * frame.benign),
            points.hull(),
            [_pick(goal, points, frame) for goal in detail.goals],
            ThresholdTable.at(_drawn_thresholds(ranked, frame), ranked, frame),
            _histogram(ranked, detail.histogram_edges),
        )
    stretch = Stretch(frame, moments(auc_attack, auc_between, auc_tied), extras)
    if not by_row:
        return stretch, None
    paired = (
        _complex(*both) for both in ((auc_attack, ap_attack), (auc_between, ap_between), (auc_tied, ap_between[1:]))
    )
    return stretch, Influence(table.thresholds, *paired)


def _complex(real: Array, imaginary: Array) -> Array:
    both = np.empty(len(real), np.complex128)
    both.real, both.imag = real, imaginary
    return both


def _partial_area(table: ThresholdTable, most_fp: float) -> float:
    start = np.count_nonzero(table.fp_above >= most_fp)
    return float(areas.partial_area(ThresholdTable(*(column[start:] for column in table)), most_fp))


def _pick(goal: Goal, points: Points, frame: Frame) -> Points:
    # Counts only grow along the points, so the two ends tell whether the goal's limit falls in between.
    ends = points.take([0, -1]) if len(points.tp) > 2 else points
    at_ends = goal.choose(ends, frame)
    if at_ends is None or at_ends == (0 if goal.kind == "recall" else 1):
        return ends.take([] if at_ends is None else [at_ends])
    chosen = goal.choose(points, frame)
    return points.take([] if chosen is None else [chosen])


def _drawn_thresholds(ranked: Ranked, frame: Frame) -> Array:
    """Scores at fixed ranks of each class: evenly spread, and ever denser towards both ends for log axes."""

    def at_ranks(run: Run, above: float, total: float) -> Array:
        if not len(run) or not total:
            return run.scores[:0]
        tail = np.geomspace(min(1, total / _EVEN_STEPS), total / 8, _LOG_STEPS)
        ranks = np.concatenate([np.linspace(0, total, _EVEN_STEPS + 1), tail, total - tail]) - above
        return run.scores_at(ranks[(ranks > 0) & (ranks <= run.total * (1 + 1e-12))].clip(max=run.total))

    both = (
        at_ranks(ranked.attacks, frame.attacks_above, frame.attacks),
        at_ranks(ranked.benign, frame.benign_above, frame.benign),
    )
    return np.unique(np.concatenate(both))


def _histogram(ranked: Ranked, edges: Array | None) -> Array:
    if edges is None:
        return np.zeros((2, 0))
    return np.array([-np.diff(run.weight_above(edges[:-1])[0], append=0) for run in ranked])


@dataclass(frozen=True)
class Digest:
    """The stretches of one ranking put together, lowest scores first."""

    stretches: Sequence[Stretch]
    detail: Detail | None = None

    @property
    def frame(self) -> Frame:
        return self.stretches[0].frame

    @cached_property
    def auc_moments(self) -> Array:
        moments: Array = sum(stretch.auc_moments for stretch in self.stretches)  # type: ignore[assignment]
        return moments

    @cached_property
    def _extras(self) -> list[Extras]:
        return [stretch.extras for stretch in self.stretches if stretch.extras is not None]

    @property
    def roc_auc(self) -> float:
        return float(areas.roc_auc(self.auc_moments[0, 1], self.frame.attacks, self.frame.benign))

    @property
    def average_precision(self) -> float:
        return float(ratio(sum(extras.precision_sum for extras in self._extras), self.frame.attacks))

    @property
    def partial_area(self) -> float:
        area = sum(extras.partial_area for extras in self._extras)
        return float(ratio(area, self.frame.attacks * self.frame.benign))

    def shifts(self) -> Array:
        """For each stretch and class, what centres the rows' influences (AUC real, precision imaginary)."""
        weight, total, _ = self.auc_moments.T
        shifts = np.tile(-np.nan_to_num(ratio(total, weight)) + 0j, (len(self.stretches), 1))
        if self._extras:
            rises = np.array([extras.precision_rise for extras in self._extras])
            shifts.imag = np.cumsum(rises, axis=0) - rises - [np.nan_to_num(self.average_precision), 0]
        return shifts

    def squared_influences(self) -> Array:
        """The sums of squared centred influences, by class and by metric (AUC, average precision)."""
        sums = np.zeros((2, 2))
        sums[:, 0] = centred_squares(self.auc_moments)
        if self._extras:
            for extras, shift in zip(self._extras, self.shifts().imag, strict=True):
                weight, total, squares = extras.precision_moments.T
                sums[:, 1] += squares + 2 * shift * total + shift * shift * weight
        return sums.clip(min=0)

    @cached_property
    def hull(self) -> Points:
        return Points.joined([extras.hull for extras in self._extras]).hull()

    @cached_property
    def drawn(self) -> ThresholdTable:
        """A few hundred exact points, for drawing."""
        return ThresholdTable(*map(np.concatenate, zip(*(extras.drawn for extras in self._extras), strict=True)))

    @property
    def histogram(self) -> Array:
        counts: Array = np.sum([extras.histogram for extras in self._extras], axis=0)
        return counts

    def best(self, goal: Goal) -> Points | None:
        """The one point that meets a goal best. A goal that is not on the hull must be in the detail."""
        points = self.hull
        if not goal.on_hull:
            assert self.detail is not None
            points = Points.joined([extras.picks[self.detail.goals.index(goal)] for extras in self._extras])
        chosen = goal.choose(points, self.frame)
        return None if chosen is None else points.take([chosen])
