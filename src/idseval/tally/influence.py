"""Each row's influence on areas under curves, summed across detectors and within clusters.

Arrays of influences have a row for each flow or threshold, and a column for each area.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idseval.engine.threads import in_parallel
from idseval.tally.row_sums import RowSums, sum_in_blocks
from idseval.tally.runs import Ranked
from idseval.tally.sorting import count_below, search, split
from idseval.typedefs import Array


def _records(influences: Array) -> Array:
    """Each row as one item, so that moving it is one random access however many areas there are."""
    return influences.view(f"V{influences.shape[-1] * influences.itemsize}")[..., 0]


def _columns(records: Array) -> Array:
    return records[:, None].view(np.float64)


class Influence(NamedTuple):
    """For one range of scores: the influence of an attack at each threshold, and of a benign flow in each
    gap around them (one more than there are thresholds) or tied with one.
    """

    thresholds: Array
    attack: Array
    benign_between: Array
    benign_tied: Array

    def of(self, part: Ranked) -> tuple[Array, Array]:
        """The influence of each entry in a part of the range: attacks, then benign flows."""
        attack, between, tied = map(_records, self[1:])
        if len(part.attacks) < len(self.thresholds) or not np.array_equal(part.attacks.scores, self.thresholds):
            attack = attack.take(search(self.thresholds, part.attacks.scores))
        scores = part.benign.scores
        if len(scores) < len(self.thresholds):
            below, not_above = count_below(self.thresholds, scores)
            benign = between.take(below)
            ties = np.flatnonzero(not_above != below)
            benign[ties] = tied[below[ties]]
        else:  # searching for the fewer thresholds among the scores is faster
            edges = np.empty(2 * len(self.thresholds) + 2, np.intp)
            edges[0], edges[-1] = 0, len(scores)
            edges[1:-1:2], edges[2:-1:2] = count_below(scores, self.thresholds)
            values = np.empty(len(edges) - 1, between.dtype)
            values[::2], values[1::2] = between, tied
            benign = values.repeat(np.diff(edges))
        return _columns(attack), _columns(benign)


class SortOrder(NamedTuple):
    """How one class's rows were sorted in a batch, and how many stand behind each entry of its run."""

    order: Array
    repeats: Array | None


def sum_influences_by_class(
    ranges: Sequence[Sequence[tuple[Array, Array]]],
    shifts: Sequence[Array],
    orders: Sequence[Sequence[SortOrder]],
    is_attack: Array,
    weights: Array | None,
    clusters: Array | None,
    cluster_places: int,
) -> list[RowSums]:
    """One batch's sums for attacks and for benign flows. The first three arguments hold one item for each detector."""
    weights_by_class, clusters_by_class = (
        (None, None) if column is None else split(column, is_attack) for column in (weights, clusters)
    )

    def sum_class(side: int) -> RowSums:
        rows = len(orders[0][side].order)
        influences = np.empty((len(ranges), rows, shifts[0].shape[-1]))

        def unsort(detector: int) -> None:
            entries = [both[side] for both in ranges[detector]]
            _unsort(entries, shifts[detector][:, side], orders[detector][side], _records(influences[detector]))

        in_parallel(unsort, range(len(ranges)))
        by_area = influences.transpose(2, 0, 1)
        return sum_in_blocks(
            rows, lambda block: by_area[..., block], weights_by_class[side], clusters_by_class[side], cluster_places
        )

    return [sum_class(0), sum_class(1)]


def _unsort(ranges: list[Array], shifts: Array, sorted_as: SortOrder, out: Array) -> None:
    entry = row = 0
    for influences, shift in zip(ranges, shifts, strict=True):
        shifted = np.empty_like(influences)
        for area, amount in enumerate(shift):  # broadcasting over so short an axis is several times slower
            np.add(influences[:, area], amount, out=shifted[:, area])
        records = _records(shifted)
        if sorted_as.repeats is not None:
            records = records.repeat(sorted_as.repeats[entry : entry + len(influences)])
        out[sorted_as.order[row : row + len(records)]] = records
        entry, row = entry + len(influences), row + len(records)
