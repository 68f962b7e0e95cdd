"""Counts under any number of keys, of which only the cells that occur are kept."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idseval.engine.threads import blocks, in_parallel, spans
from idseval.tally.rounding import without_noise
from idseval.tally.sorting import sort_order
from idseval.typedefs import Array

_DENSE_CELLS = 1 << 22
_BLOCK_ROWS = 1 << 17


@dataclass(frozen=True)
class Cells:
    """A sparse array of `shape`. The last axis is the cluster. Its last place holds the rows that are in none,
    and so are independent; without clusters, that is the only place.

    `amount` is the weight in each cell. `squares` is its variance: the same, unless rows have prices.
    """

    shape: tuple[int, ...]
    index: Array
    amount: Array
    squares: Array

    @classmethod
    def count(
        cls, keys: Sequence[Array], shape: tuple[int, ...], weights: Array | None, prices: Array | None = None
    ) -> "Cells":
        """Tally rows. A key may be left out for a last axis of size 1."""
        if prices is None:
            index, [amount] = sum_by(keys, shape, [weights])
            return cls(shape, index, amount, amount)
        amounts = prices if weights is None else prices * weights
        index, [amount, squares] = sum_by(keys, shape, [amounts, amounts * prices])
        return cls(shape, index, amount, squares)

    @classmethod
    def of(cls, matrix: Array) -> "Cells":
        """From a dense array of counts with no clusters."""
        index = np.flatnonzero(matrix)
        amount = matrix.reshape(-1)[index].astype(np.float64)
        return cls((*matrix.shape, 1), index, amount, amount)

    def merge(self, other: "Cells") -> "Cells":
        both = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("index", "amount", "squares"))
        index, *values = both
        index, [amount, squares] = sum_by([index], (math.prod(self.shape),), list(values))
        return Cells(self.shape, index, amount, squares)

    @cached_property
    def keys(self) -> tuple[Array, ...]:
        """For each axis, each cell's place on it."""
        return np.unravel_index(self.index, self.shape)

    @property
    def cluster_places(self) -> int:
        return self.shape[-1]

    @property
    def is_independent(self) -> Array:
        """For each cell, whether each of its rows is a unit of its own."""
        return np.asarray(self.keys[-1] == self.cluster_places - 1)

    @property
    def unit_squares(self) -> Array:
        """For each cell, the sum of the squares of what its independent units add to it."""
        return np.where(self.is_independent, self.squares, self.amount**2)

    def without_noise(self) -> "Cells":
        return Cells(self.shape, self.index, without_noise(self.amount), without_noise(self.squares))

    def only(self, kept: Array) -> "Cells":
        return Cells(self.shape, self.index[kept], self.amount[kept], self.squares[kept])

    def regroup(self, keys: Sequence[Array], shape: tuple[int, ...]) -> "Cells":
        """Sum these cells under new keys, one for each cell. The cluster axis is kept."""
        shape = (*shape, self.cluster_places)
        index, [amount, squares] = sum_by([*keys, self.keys[-1]], shape, [self.amount, self.squares])
        return Cells(shape, index, amount, squares).without_noise()

    def dense(self, *, squares: bool = False) -> Array:
        """The amounts, or the squares, summed over clusters."""
        size, values = math.prod(self.shape[:-1]), self.squares if squares else self.amount
        return np.bincount(self.index // self.cluster_places, values, size).reshape(self.shape[:-1])


def _flat(keys: Sequence[Array], shape: tuple[int, ...], rows: slice) -> Array:
    # Narrow arithmetic is several times faster.
    narrow = np.uint8 if math.prod(shape) < 256 else np.int64
    flat: Array = keys[0][rows].astype(narrow)
    for key, size in zip(keys[1:], shape[1:], strict=False):
        flat *= size
        np.add(flat, key[rows], out=flat, casting="unsafe")
    return flat


def sum_by(keys: Sequence[Array], shape: tuple[int, ...], values: list[Array | None]) -> tuple[Array, list[Array]]:
    """The flat cells whose first value sums to more than 0, in order, and each value's sums. None counts rows."""
    size, rows = math.prod(shape), len(keys[0])
    if size <= min(_DENSE_CELLS, 8 * rows + 256):

        def sum_span(span: slice) -> Array:
            sums = np.zeros((len(values), size))
            for block in blocks(span, max(_BLOCK_ROWS, 2 * size)):
                flat = _flat(keys, shape, block)
                for total, value in zip(sums, values, strict=True):
                    if value is None and size <= 8:
                        total += [np.count_nonzero(flat == cell) for cell in range(size)]
                    else:
                        total += np.bincount(flat, None if value is None else value[block], size)
            return sums

        sums = np.sum(in_parallel(sum_span, spans(rows)), axis=0)
        index = np.flatnonzero(sums[0])
        return index, list(sums[:, index])
    flat = _flat(keys, shape, slice(None))
    if all(value is None for value in values):
        flat.sort()
    else:
        flat, order = sort_order(flat)
    starts = np.flatnonzero(np.diff(flat, prepend=-1))
    counts = np.diff(starts, append=rows).astype(np.float64)
    totals = [counts if value is None else np.add.reduceat(value[order], starts) for value in values]
    kept = totals[0] > 0
    return flat[starts][kept].astype(np.int64), [total[kept] for total in totals]
