"""Columns of scores and weights, checked against the labels that they go with."""

import numpy as np

from idseval.errors import InputError
from idseval.sklearn.labels import check_finite
from idseval.typedefs import Array, Column


def check_rows(rows: int, other_rows: int, role: str) -> None:
    if rows != other_rows:
        raise InputError(f"inconsistent numbers of samples: y_true has {rows:,} rows, but {role} has {other_rows:,}.")
    if not rows:
        raise InputError("Found empty input array: y_true has no rows.")


def read_numbers(column: Column, role: str, rows: int) -> Array:
    """Finite numbers in their own type, in one column or in several."""
    try:
        values = np.asarray(column)
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{role} must hold numbers, as many in each row.") from None
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError(f"{role} must hold real numbers in rows, not {values.dtype} of shape {values.shape}.")
    check_rows(rows, len(values), role)
    check_finite(values, role)
    return values[:, 0] if values.shape[1:] == (1,) else values


def one_column(values: Array, role: str) -> Array:
    if values.ndim != 1:
        raise InputError(
            f"{role} should be a 1d array, but has shape {values.shape}. "
            "Of a model's class probabilities, pass the attack's column, such as [:, 1]."
        )
    return values


def read_weights(column: Column, rows: int) -> Array | None:
    if column is None:
        return None
    weights = read_numbers(column, "sample_weight", rows)
    if weights.ndim != 1:
        raise InputError(f"Sample weights must be 1D, but have shape {weights.shape}.")
    if (least := weights.min()) < 0:
        raise InputError(f"sample_weight, row {weights.argmin()} (counting from 0): {least} is negative.")
    if not least and not weights.any():
        raise InputError("Sample weights must contain at least one non-zero number.")
    return weights
