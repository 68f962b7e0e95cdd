"""Columns in memory (lists, NumPy, pandas, Polars, Arrow) to NumPy arrays, without copies where possible."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from idseval.errors import InputError, listing
from idseval.typedefs import Array, Column

FEW_VALUES = 8
_DENSE_RANGE = 1 << 16
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Coded:
    """A column as small codes into its distinct values, so that values are cleaned once, not once a row.

    `None` among the values is a missing cell. A value need not occur.
    """

    codes: Array
    values: list[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "Coded":
        return Coded(self.codes[rows], self.values)

    def first_rows(self) -> Array:
        """For each value, the first row that holds it."""
        first = np.zeros(len(self.values), np.intp)
        first[self.codes[::-1]] = np.arange(len(self) - 1, -1, -1)
        return first


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """The narrowest signed type for codes below `count`."""
    return np.int8 if count <= 127 else np.int16 if count <= 32_767 else np.int32


def is_pandas(value: object) -> bool:
    return type(value).__module__.startswith("pandas")


def as_numeric(column: Column, role: str) -> Array | None:
    """The column as one-dimensional booleans or numbers, or None if it holds anything else."""
    if type(column) is not np.ndarray:
        if isinstance(column, str | bytes | Mapping | set) or not hasattr(column, "__len__"):
            raise InputError(f"{role} must be a list or a column, not {type(column).__name__}.")
        if isinstance(column, np.ndarray) and np.ma.is_masked(column):
            return None
        if isinstance(column, list | tuple):
            if column and isinstance(column[0], str | bytes):
                return None
        elif type(column).__module__.startswith(("polars", "pyarrow")) or _is_extension(column):
            return _numeric_series(column)
        try:
            column = np.asarray(column)
        except ValueError:
            raise InputError(f"{role} must be one column, with one value a row.") from None
    if column.ndim != 1:
        if column.ndim != 2 or column.shape[1] != 1:
            raise InputError(
                f"{role} has shape {column.shape}, but must be one column. "
                "Of a model's class probabilities, pass the attack's column, such as [:, 1]."
            )
        column = column[:, 0]
    if column.dtype.kind not in "biuf":
        return None
    return column if column.dtype.isnative else column.astype(column.dtype.newbyteorder("="))  # type: ignore[no-any-return]


def _is_extension(column: Column) -> bool:
    return is_pandas(column) and not isinstance(getattr(column, "dtype", np.dtype(int)), np.dtype)


def _numeric_series(column: Column) -> Array | None:
    if is_pandas(column):
        if getattr(column.dtype, "kind", "O") not in "biuf" or column.isna().any():
            return None
        return np.asarray(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    from idseval.read.series import numeric_values, to_series

    return numeric_values(to_series(column))


def as_labels(column: Column, role: str) -> Array | Coded:
    """A column of labels: booleans and integers as they are, anything else coded."""
    values = as_numeric(column, role)
    if values is not None and values.dtype.kind != "f":
        return values
    return encode(column if values is None else values)


def encode(column: Column) -> Coded:
    """Any column as codes into its distinct values."""
    if isinstance(column, Coded):
        return column
    if type(column) is np.ndarray and column.ndim == 1 and (coded := encode_small_numbers(column)) is not None:
        return coded
    if is_pandas(column) and hasattr(getattr(column, "dtype", None), "categories"):
        categories: Any = getattr(column, "array", column)
        return Coded(np.add(categories.codes, 1), [None, *categories.categories.tolist()])
    is_objects = isinstance(column, list | tuple) or getattr(column, "dtype", None) is np.dtype(object)
    if is_objects and (coded := _encode_objects(column)) is not None:
        return coded
    from idseval.read.series import encode_series, to_series

    return encode_series(to_series(column))


def _encode_objects(column: Column) -> Coded | None:
    """Code Python objects without converting them, if they are few or are the same few over and over."""
    objects = column if isinstance(column, list | tuple) else np.asarray(column).reshape(-1)
    if len(objects) <= _SAMPLE_ROWS:
        index: dict[Any, int] = {}
        try:
            codes = [index.setdefault(value, len(index)) for value in objects]
        except TypeError:
            raise InputError("labels must be one column, with one value a row.") from None
        return Coded(np.array(codes, code_type(len(index))), list(index))
    common = {id(value): value for value in objects[:: len(objects) // _SAMPLE_ROWS]}
    if len(common) > FEW_VALUES or not all(isinstance(value, str) for value in common.values()):
        return None
    array = (
        np.ascontiguousarray(objects) if isinstance(objects, np.ndarray) else np.fromiter(objects, object, len(objects))
    )
    addresses = np.frombuffer(array.data, np.uintp)  # what `id` gives
    return encode_by_masks(
        (addresses == address for address in common), list(common.values()), lambda rows: encode(array[rows])
    )


def encode_by_masks(masks: Iterable[Array], values: list[Any], encode_rest: Callable[[Array], Coded]) -> Coded:
    """Comparing with a handful of common values is several times faster than hashing every row."""
    codes: Any = np.int8(-1)
    for code, mask in enumerate(masks, 1):
        codes = codes + mask.view(np.int8) * np.int8(code)
    if len(rest := np.flatnonzero(codes < 0)):
        rare = encode_rest(rest)
        codes = codes.astype(code_type(len(values) + len(rare.values)))
        codes[rest] = rare.codes.astype(codes.dtype) + len(values)
        values = values + rare.values
    index = {value: code for code, value in enumerate(dict.fromkeys(values))}
    if len(index) < len(values):  # equal strings at different addresses
        codes = np.array([index[value] for value in values], codes.dtype).take(codes)
    return Coded(codes, list(index))


def encode_small_numbers(values: Array) -> Coded | None:
    """Code booleans, and whole numbers of a narrow range, by subtraction. None for other values."""
    if values.dtype.kind == "b":
        return Coded(values.astype(np.int8), [False, True])
    if values.dtype.kind not in "iuf" or not len(values):
        return None
    low, high = values.min().item(), values.max().item()
    if not high - low < min(_DENSE_RANGE, max(len(values), 128)) or low != int(low):  # NaN fails too
        return None
    count = int(high - low) + 1
    narrow = code_type(count)
    if values.dtype.kind == "f":
        shifted = values - low if low else values
        codes = shifted.astype(narrow)
        if (codes != shifted).any():
            return None
    else:  # both casts may wrap around, and their difference is still right
        codes = values.astype(narrow) - np.array(low, values.dtype).astype(narrow)
    return Coded(codes, list(range(int(low), int(low) + count)))


def as_numbers(column: Column, role: str) -> Array:
    """A column of finite numbers, in its own type so that nothing is rounded."""
    values = as_numeric(column, role)
    if values is None:
        from idseval.read.series import parse_numbers, to_series

        values = parse_numbers(to_series(column), lambda row: f"{role}, row {row}")
    if values.dtype.kind == "b":
        return values.view(np.uint8)
    if values.dtype.kind == "f" and np.count_nonzero(finite := np.isfinite(values)) < len(values):
        row = int(finite.argmin())
        raise InputError(
            f"{role}, row {row} (counting from 0): the value is missing or not a finite number. "
            "Remove such rows, or call idseval.evaluate with missing='drop' or missing='unflagged'."
        )
    return values


def as_weights(column: Column) -> Array:
    weights = as_numbers(column, "weights").astype(np.float64, copy=False)
    if len(weights) and weights.min() < 0:
        row = int(weights.argmin())
        raise InputError(f"weights, row {row} (counting from 0): {weights[row]} is negative.")
    return weights


def check_aligned(columns: Mapping[str, Column]) -> None:
    """Refuse columns that cannot be paired row by row."""
    first_role, first = next(iter(columns.items()))
    indexed = None
    for role, column in columns.items():
        if column is None:
            continue
        if len(column) != len(first):
            raise InputError(f"{first_role} has {len(first):,} rows, but {role} has {len(column):,}.")
        if type(column) is not np.ndarray and is_pandas(column) and hasattr(column, "iloc"):
            indexed = indexed or (role, column.index)
            _check_index(*indexed, role, column.index)
    if not len(first):
        raise InputError(f"{first_role} has no rows.")


def _check_index(role: str, index: Any, other_role: str, other: Any) -> None:
    if not index.equals(other) and index.isin(other).all():
        raise InputError(
            f"{role} and {other_role} have the same index keys in different orders ({listing(index[:3])} "
            f"against {listing(other[:3])}). Align them by key with {other_role}.reindex({role}.index), "
            "or pass .to_numpy() to pair them by position."
        )
