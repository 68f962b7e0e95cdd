"""Sum losses that each row has on its own, given the probability that a detector gave its true class."""

from collections.abc import Callable, Sequence

import numpy as np

from idseval.align.batch import CLUSTER, IS_ATTACK, WEIGHT, Batch, Role
from idseval.align.flows import Flows
from idseval.engine.base import Engine
from idseval.tally.row_sums import RowSums, sum_in_blocks
from idseval.typedefs import Array

Loss = Callable[[Array], Array]


def sum_losses(flows: Flows, scores: Sequence[Role], losses: Sequence[Loss], engine: Engine) -> RowSums:
    """The scores must be probabilities of an attack."""
    places = flows.groups[CLUSTER].size if CLUSTER in flows.groups else 1
    jobs = [
        (batch.pick(IS_ATTACK, WEIGHT, CLUSTER, *scores), tuple(scores), tuple(losses), places)
        for batch in flows.batches
    ]
    first, *others = engine.map(_sum_batch, jobs, "Summing losses")
    return sum(others, first)


def _sum_batch(batch: Batch, scores: Sequence[Role], losses: Sequence[Loss], cluster_places: int) -> RowSums:
    def losses_of(block: slice) -> Array:
        is_benign = (~batch.is_attack[block]).astype(np.float64)
        values = np.empty((len(losses), len(scores), len(is_benign)))
        for detector, role in enumerate(scores):
            probability = np.maximum(batch[role][block], 0)  # a flow with no score lies far below 0
            of_true_class = np.abs(probability - is_benign)
            for metric, loss in enumerate(losses):
                values[metric, detector] = loss(of_true_class)
        return values

    return sum_in_blocks(len(batch.is_attack), losses_of, batch.weights, batch.clusters, cluster_places)
