"""Each row's influence on ROC AUC and on average precision, summed across detectors and within clusters.

The two influences of a row travel as one complex number (AUC real, average precision imaginary), so that
moving them is one random access rather than two.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from idseval.engine.threads import blocks, in_parallel, spans
from idseval.tally.runs import Ranked
from idseval.tally.sorting import count_below, search, split
from idseval.typedefs import Array

_BLOCK_ROWS = 1 << 14


class Influence(NamedTuple):
    """For one stretch of scores: the influence of an attack at each threshold, and of a benign flow in each
    gap around them (one more than there are thresholds) or tied with one.
    """

    thresholds: Array
    attack: Array
    benign_between: Array
    benign_tied: Array

    def of(self, part: Ranked) -> tuple[Array, Array]:
        """The influence of each entry in a part of the stretch: attacks, then benign flows."""
        if len(part.attacks) >= len(self.thresholds) and np.array_equal(part.attacks.scores, self.thresholds):
            attack = self.attack
        else:
            attack = self.attack.take(search(self.thresholds, part.attacks.scores))
        scores = part.benign.scores
        if len(scores) < len(self.thresholds):
            below, not_above = count_below(self.thresholds, scores)
            benign = self.benign_between.take(below)
            tied = np.flatnonzero(not_above != below)
            benign[tied] = self.benign_tied[below[tied]]
            return attack, benign
        # Searching for the fewer thresholds among the scores is faster.
        edges = np.empty(2 * len(self.thresholds) + 2, np.intp)
        edges[0], edges[-1] = 0, len(scores)
        edges[1:-1:2], edges[2:-1:2] = count_below(scores, self.thresholds)
        values = np.empty(len(edges) - 1, np.complex128)
        values[::2], values[1::2] = self.benign_between, self.benign_tied
        return attack, values.repeat(np.diff(edges))


@dataclass(frozen=True)
class RowSums:
    """Indexed by class (attack, benign) and metric (AUC, average precision): `products` of each two
    detectors' influences, and each detector's sum in each of the `clusters`.
    """

    products: Array
    clusters: Array

    def __add__(self, other: "RowSums") -> "RowSums":
        return RowSums(self.products + other.products, self.clusters + other.clusters)


def sum_rows(
    stretches: Sequence[Sequence[tuple[Array, Array]]],
    shifts: Sequence[Array],
    layouts: Sequence[Sequence[tuple[Array, Array | None]]],
    is_attack: Array,
    weights: Array | None,
    cluster: Array | None,
    clusters: int,
) -> RowSums:
    """Sum one batch. The first three arguments hold one item for each detector."""
    detectors = len(stretches)
    sums = RowSums(np.zeros((2, 2, detectors, detectors)), np.zeros((2, 2, detectors, clusters)))
    own_weights, own_clusters = (
        (None, None) if rows is None else split(rows, is_attack) for rows in (weights, cluster)
    )
    for side in (0, 1):
        influences = np.empty((detectors, len(layouts[0][side][0])), np.complex128)

        def unsort(detector: int, side: int = side, influences: Array = influences) -> None:
            _unsort(
                [own[side] for own in stretches[detector]],
                shifts[detector][:, side],
                *layouts[detector][side],
                influences[detector],
            )

        in_parallel(unsort, range(detectors))
        sums.products[side], sums.clusters[side] = _sum_class(
            influences, own_weights[side], own_clusters[side], clusters
        )
    return sums


def _unsort(stretches: list[Array], shifts: Array, order: Array, repeats: Array | None, out: Array) -> None:
    entry = row = 0
    for values, shift in zip(stretches, shifts, strict=True):
        shifted = values + shift
        if repeats is not None:
            shifted = shifted.repeat(repeats[entry : entry + len(values)])
        out[order[row : row + len(shifted)]] = shifted
        entry, row = entry + len(values), row + len(shifted)


def _sum_class(influences: Array, weights: Array | None, cluster: Array | None, clusters: int) -> tuple[Array, Array]:
    detectors, rows = influences.shape

    def sum_span(span: slice) -> tuple[Array, Array]:
        products, by_cluster = np.zeros((2, detectors, detectors)), np.zeros((2, detectors, clusters))
        for block in blocks(span, max(_BLOCK_ROWS, 4 * clusters)):
            for metric, part in enumerate((influences[:, block].real, influences[:, block].imag)):
                weighted = part if weights is None else part * weights[block]
                products[metric] += np.einsum("ar,br->ab", weighted, part)
                if cluster is not None:
                    by_cluster[metric] += [np.bincount(cluster[block], own, clusters) for own in weighted]
        return products, by_cluster

    products, by_cluster = zip(*in_parallel(sum_span, spans(rows)), strict=True)
    return np.sum(products, axis=0), np.sum(by_cluster, axis=0)
