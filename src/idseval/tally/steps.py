"""Counts at every distinct score.

A whole curve has a point for nearly every row, so all rows are sorted together: a threshold's place then gives
the number flagged, and only the attacks are searched for.
"""

import numpy as np

from idseval.engine.threads import in_parallel, spans
from idseval.tally.runs import Ranked, Run
from idseval.tally.sorting import search, sort_in_place, sort_order, take
from idseval.typedefs import Array

_FEW_ROWS = 1 << 14


class CountedSteps:
    """For rows without weights. OperatingPoints are named by their places among the rising `thresholds`."""

    def __init__(self, scores: Array, is_attack: Array) -> None:
        ordered, attacks = _sorted_with_attacks(scores, is_attack)
        self._all = Run(ordered)
        self._starts = self._all.starts()
        self.thresholds = ordered if self._starts is None else take(ordered, self._starts)
        self.attacks = len(attacks)
        self._attack_places = _places(attacks, self.thresholds)

    def at(self, places: Array) -> tuple[Array, Array]:
        """True and false positives at rising places."""
        first, last = 0, self.attacks
        if self.attacks > _FEW_ROWS:  # a narrow range is searched in the cache
            first, last = self._attack_places.searchsorted(places[[0, -1]]).tolist()
        tp = np.subtract(self.attacks - first, self._attack_places[first:last].searchsorted(places), dtype=np.float64)
        return tp, self._all.weight_from(places if self._starts is None else self._starts.take(places)) - tp

    def along(self, block: slice) -> tuple[Array, Array]:
        """True positives and all flagged rows, for a block of places."""
        first, last = self._attack_places.searchsorted((block.start, block.stop)).tolist()
        ends = np.concatenate(([block.start - 1], self._attack_places[first:last], [block.stop - 1]))
        tp = np.arange(self.attacks - first, self.attacks - last - 1, -1.0).repeat(ends[1:] - ends[:-1])
        if self._starts is None:
            return tp, np.arange(len(self._all) - block.start, len(self._all) - block.stop, -1.0)
        return tp, self._all.weight_from(self._starts[block])

    def bends(self) -> Array:
        """The places of both ends, and those where the step to the next point differs from the step before."""
        if self._starts is None:
            is_attack = np.zeros(len(self.thresholds), bool)
            is_attack[self._attack_places] = True
            return _changes(is_attack)
        hits = np.bincount(self._attack_places, minlength=len(self.thresholds))
        return _changes(hits, _steps(self._starts, len(self._all)))


class WeighedSteps:
    """The same for rows with weights."""

    def __init__(self, scores: Array, is_attack: Array, weights: Array) -> None:
        ordered, order = sort_order(scores)
        signed = take(np.where(is_attack, weights, -weights), order)  # one gather serves both weight and class
        starts = Run(ordered).starts()
        self.thresholds = ordered if starts is None else take(ordered, starts)

        def from_top(sign: int) -> Array:
            sums = signed * sign
            np.maximum(sums, 0, out=sums)[::-1].cumsum(out=sums[::-1])
            return sums if starts is None else sums.take(starts)

        self._tp, self._fp = map(from_top, (1, -1)) if len(scores) <= _FEW_ROWS else in_parallel(from_top, (1, -1))
        self.attacks = self._tp[0]

    def at(self, places: Array) -> tuple[Array, Array]:
        return self._tp.take(places), self._fp.take(places)

    def along(self, block: slice) -> tuple[Array, Array]:
        return self._tp[block], self._tp[block] + self._fp[block]

    def bends(self) -> Array:
        return _changes(_steps(self._tp, 0), _steps(self._fp, 0))


def _sorted_with_attacks(scores: Array, is_attack: Array) -> tuple[Array, Array]:
    """All scores sorted, and the attacks' scores sorted."""
    if len(scores) <= _FEW_ROWS:
        ordered, attacks = scores.copy(), scores[is_attack]
        ordered.sort()
        attacks.sort()
        return ordered, attacks
    ordered = np.empty(len(scores), scores.dtype)

    def copy(span: slice) -> Array:
        ordered[span] = scores[span]
        return scores[span].compress(is_attack[span])

    attacks = np.concatenate(in_parallel(copy, spans(len(scores))))
    sort_in_place(ordered, attacks)
    return ordered, attacks


def _places(needles: Array, haystack: Array) -> Array:
    """How many of a rising haystack lie below each of the rising needles."""
    if len(needles) <= _FEW_ROWS:
        return haystack.searchsorted(needles)
    return np.concatenate(in_parallel(lambda span: search(haystack, needles[span]), spans(len(needles))))


def _steps(values: Array, end: int) -> Array:
    """`np.diff(values, append=end)`, without its copy."""
    steps = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=steps[:-1])
    steps[-1] = end - values[-1]
    return steps


def _changes(steps: Array, other_steps: Array | None = None) -> Array:
    kept = np.empty(len(steps), bool)
    np.not_equal(steps[1:], steps[:-1], out=kept[1:])
    if other_steps is not None:
        kept[1:] |= other_steps[1:] != other_steps[:-1]
    kept[0] = kept[-1] = True
    return kept.nonzero()[0]


def steps_of(scores: Array, is_attack: Array, weights: Array | None) -> CountedSteps | WeighedSteps:
    return CountedSteps(scores, is_attack) if weights is None else WeighedSteps(scores, is_attack, weights)


def whole_curve(ranked: Ranked) -> tuple[Array, Array, Array]:
    """Every distinct score in rising order, with the true and the false positives there."""
    scores = np.concatenate([run.scores for run in ranked])
    is_weighted = any(run.weights is not None for run in ranked)
    weights = np.concatenate([run.each_weight() for run in ranked]) if is_weighted else None
    steps = steps_of(scores, np.arange(len(scores)) < len(ranked.attacks), weights)
    return steps.thresholds, *steps.at(np.arange(len(steps.thresholds)))
