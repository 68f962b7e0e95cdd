"""Lists and NumPy arrays of names as codes, by Python's own equality: a series would turn numbers into text."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from idseval.engine.threads import blocks, in_parallel, spans
from idseval.read.arrays import Coded
from idseval.typedefs import Array

_BLOCK_ROWS = 1 << 14
_SAMPLE_ROWS = 2_000
_SLOT_BITS = 16


def coded_names(column: Array | Sequence[Any]) -> Coded:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    if not isinstance(column, np.ndarray):
        codes = _look_up(column, code_of)
    elif column.dtype.kind == "U" and len(column) > _BLOCK_ROWS:
        codes = _look_up_by_hash(column, code_of)
    else:
        codes = _look_up(column.tolist(), code_of)
    return Coded(codes, [label.item() if isinstance(label, np.generic) else label for label in code_of])


def _look_up(cells: Sequence[Any], code_of: dict[Any, int]) -> Array:
    try:
        return np.frombuffer(bytes(map(code_of.__getitem__, cells)), np.uint8)
    except ValueError:  # more labels than a byte holds
        return np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))


def _look_up_by_hash(text: Array, code_of: dict[Any, int]) -> Array:
    """Make no Python string for a row that equals the sampled name with its hash."""

    def letters(rows: Array) -> Array:
        return np.ascontiguousarray(rows).view(np.uint32).reshape(len(rows), -1)

    def slots(rows: Array) -> Any:
        return np.einsum("ij,j->i", rows, factors) >> (32 - _SLOT_BITS)

    _look_up(text[:: len(text) // _SAMPLE_ROWS].tolist(), code_of)
    known = letters(np.array(list(code_of), text.dtype))
    factors = np.cumprod(np.full(known.shape[1], 2_654_435_761), dtype=np.uint32)
    code_at = np.zeros(1 << _SLOT_BITS, np.int32)
    code_at[slots(known)] = np.arange(len(known))
    codes = np.empty(len(text), np.int32)

    def guess(span: slice) -> list[Array]:
        missed = []
        for block in blocks(span, _BLOCK_ROWS):
            rows = letters(text[block])
            code_at.take(slots(rows), out=codes[block], mode="clip")
            wrong = np.flatnonzero(known.take(codes[block], axis=0) != rows) // known.shape[1]
            missed.append(wrong[np.diff(wrong, prepend=-1) > 0] + block.start if len(wrong) else wrong)
        return missed

    missed = np.concatenate([rows for part in in_parallel(guess, spans(len(text))) for rows in part])
    codes[missed] = _look_up(text[missed].tolist(), code_of)
    return codes
