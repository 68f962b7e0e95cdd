"""Which rows are the same, exactly."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from idseval.engine.threads import in_parallel
from idseval.typedefs import Array


def first_alike(columns: Sequence[pl.Series]) -> Array:
    """For each row, the first row with the same values. Hashes only propose; the values are then compared."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    first = _first_of_group(hashes(frame).to_frame())
    if not all(in_parallel(lambda column: column.gather(first).eq_missing(column).all(), columns)):
        first = _first_of_group(frame)
    return first.to_numpy().astype(np.intp)


def hashes(frame: pl.DataFrame) -> pl.Series:
    return frame.hash_rows()


def _first_of_group(keys: pl.DataFrame) -> pl.Series:
    return keys.with_row_index("row").select(pl.col("row").min().over(keys.columns)).to_series()


def distinct_pairs(vectors: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Each distinct pair of a feature vector and a label, in order, with its number of rows."""
    size = int(labels.max()) + 1
    pairs, rows = np.unique(vectors * size + labels, return_counts=True)
    return pairs // size, pairs % size, rows


def clashes(vectors: Array, rows: Array) -> tuple[int, int, int]:
    """From distinct pairs: the vectors with several labels, their rows, and the rows that must be got wrong."""
    starts = np.flatnonzero(np.diff(vectors, prepend=-1))
    several = np.diff(starts, append=len(vectors)) > 1
    total, most = np.add.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    return int(several.sum()), int(total[several].sum()), int((total - most).sum())
