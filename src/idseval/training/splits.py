"""Which rows are held out for the test. Every split gives the same rows for the same seed."""

import numpy as np

from idseval.typedefs import Array


def stratified(labels: Array, share: float, seed: int) -> Array:
    """That share of each label's rows, at random. Every label keeps a row for training."""
    sizes = np.bincount(labels)
    # Rounding the running total keeps the whole at its share, however many small classes there are.
    held_out = np.minimum(np.diff(np.rint(sizes.cumsum() * share), prepend=0), sizes - 1)
    chosen: Array = shuffled_rank(labels, seed) < held_out[labels]
    return chosen


def shuffled_rank(groups: Array, seed: int) -> Array:
    """Each row's place, from 0, in a random order of its group's rows."""
    order = np.random.default_rng(seed).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    sizes = np.bincount(groups)
    rank = np.empty(len(groups), np.intp)
    rank[order] = np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups[order]]
    return rank


def latest(order: Array, share: float) -> Array:
    """The last rows, as near that share as ties allow: rows at the same place in the order stay together."""
    values, sizes = np.unique(order, return_counts=True)
    if len(values) < 2:
        return np.zeros(len(order), bool)
    later = len(order) - sizes.cumsum()[:-1]
    chosen: Array = order > values[np.abs(later - share * len(order)).argmin()]
    return chosen


def whole_groups(groups: Array, share: float, seed: int) -> Array:
    """Groups at random, until they hold about that share of the rows."""
    return latest(np.random.default_rng(seed).permutation(groups.max() + 1)[groups], share)
