"""Counting kernels for two columns. Each reads its input once, in blocks that stay in the cache."""

from functools import partial, reduce

import numpy as np

from idseval import limits
from idseval.engine.threads import blocks, in_parallel, spans
from idseval.typedefs import Array

_BLOCK_BYTES = 1 << 20


def _count_flags(truth: Array, flagged: Array) -> list[list[int]]:
    attacks, alerts, hits = (
        np.count_nonzero(truth),
        np.count_nonzero(flagged),
        np.count_nonzero(truth & flagged),
    )
    return [[len(truth) - attacks - alerts + hits, alerts - hits], [attacks - hits, hits]]  # type: ignore[list-item]


def _largest(codes: Array) -> int:
    """The largest code; seen as unsigned, a negative one is beyond every limit."""
    if codes.dtype.kind == "b":
        return 1
    largest = int(codes.view(f"u{codes.itemsize}").max())
    return largest if codes.dtype.kind == "u" or largest < 1 << (8 * codes.itemsize - 1) else 1 << 63


def _count_block(truth: Array, predicted: Array, weights: Array | None) -> Array | None:
    rows, columns = max(_largest(truth), 1) + 1, max(_largest(predicted), 1) + 1
    if rows > limits.CLASSES or columns > limits.CLASSES:
        return None
    if rows == columns == 2 and weights is None:
        return np.array(_count_flags(truth.astype(bool, copy=False), predicted.astype(bool, copy=False)))
    cell = np.multiply(truth, columns, dtype=np.intp, casting="unsafe")
    np.add(cell, predicted, out=cell, dtype=np.intp, casting="unsafe")
    return np.bincount(cell, weights, rows * columns).reshape(rows, columns)


def _add(total: Array | None, more: Array | None) -> Array | None:
    if total is None or more is None:
        return None
    if total.shape != more.shape:
        shape = np.maximum(total.shape, more.shape)
        total, more = (np.pad(part, [(0, gap) for gap in shape - part.shape]) for part in (total, more))
    total += more
    return total


def _count_span(truth: Array, predicted: Array, weights: Array | None, span: slice) -> Array | None:
    def count(block: slice) -> Array | None:
        return _count_block(truth[block], predicted[block], None if weights is None else weights[block])

    size = _BLOCK_BYTES // max(truth.itemsize, predicted.itemsize, 4)
    first = slice(span.start, min(span.start + size, span.stop))
    total = count(first)
    # With many classes, a block must outweigh the matrix that it fills.
    for block in blocks(slice(first.stop, span.stop), max(size, 0 if total is None else 2 * total.size)):
        if total is None:
            break
        total = _add(total, count(block))
    return total


def count_pairs(truth: Array, predicted: Array, weights: Array | None = None) -> Array | None:
    """The matrix of two columns of booleans or small codes, at least 2 by 2. None if a code is out of range."""
    if len(truth) * 8 <= _BLOCK_BYTES:
        return _count_block(truth, predicted, weights)
    return reduce(_add, in_parallel(partial(_count_span, truth, predicted, weights), spans(len(truth))))
