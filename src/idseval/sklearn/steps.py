"""Counts at every distinct score.

A whole curve has a point for nearly every row, so all rows are sorted together: a threshold's place then gives
the number flagged, and only the attacks are searched for.
"""

import numpy as np

from idseval.engine.threads import in_parallel, spans
from idseval.tally.runs import Run
from idseval.tally.sorting import count_below, sort_in_place, sort_order, take
from idseval.typedefs import Array


class CountedSteps:
    """For rows without weights. Points are named by their places among the rising `thresholds`."""

    def __init__(self, scores: Array, is_attack: Array) -> None:
        ordered = np.empty(len(scores), scores.dtype)

        def copy(span: slice) -> Array:
            ordered[span] = scores[span]
            return scores[span].compress(is_attack[span])

        attacks = _joined(in_parallel(copy, spans(len(scores))))
        sort_in_place(ordered, attacks)
        self._all = Run(ordered)
        self._starts = self._all.starts()
        self.thresholds = ordered if self._starts is None else take(ordered, self._starts)
        self.attacks = len(attacks)
        self._attack_places = _joined(
            in_parallel(lambda span: count_below(self.thresholds, attacks[span])[0], spans(len(attacks)))
        )

    def at(self, places: Array) -> tuple[Array, Array]:
        """True and false positives at rising places."""
        first, last = self._attack_places.searchsorted((places[0], places[-1])).tolist()
        tp = (self.attacks - first) - self._attack_places[first:last].searchsorted(places)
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
        return _changes(hits, np.diff(self._starts, append=len(self._all)))


class WeighedSteps:
    """The same for rows with weights."""

    def __init__(self, scores: Array, is_attack: Array, weights: Array) -> None:
        ordered, order = sort_order(scores)
        weights = take(weights, order)
        attack_weights = weights * take(is_attack, order)
        starts = Run(ordered).starts()
        self.thresholds = ordered if starts is None else take(ordered, starts)
        rows = np.arange(len(ordered)) if starts is None else starts
        self._tp = Run(ordered, attack_weights).weight_from(rows)
        self._fp = Run(ordered, weights - attack_weights).weight_from(rows)
        self.attacks = self._tp[0]

    def at(self, places: Array) -> tuple[Array, Array]:
        return self._tp.take(places), self._fp.take(places)

    def along(self, block: slice) -> tuple[Array, Array]:
        return self._tp[block], self._tp[block] + self._fp[block]

    def bends(self) -> Array:
        return _changes(np.diff(self._tp, append=0), np.diff(self._fp, append=0))


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _changes(steps: Array, other_steps: Array | None = None) -> Array:
    kept = np.empty(len(steps), bool)
    np.not_equal(steps[1:], steps[:-1], out=kept[1:])
    if other_steps is not None:
        kept[1:] |= other_steps[1:] != other_steps[:-1]
    kept[0] = kept[-1] = True
    return kept.nonzero()[0]


def steps_of(scores: Array, is_attack: Array, weights: Array | None) -> CountedSteps | WeighedSteps:
    return CountedSteps(scores, is_attack) if weights is None else WeighedSteps(scores, is_attack, weights)
