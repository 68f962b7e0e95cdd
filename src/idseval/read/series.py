"""Polars series: made from any column, and turned into codes, numbers or join keys."""

from collections.abc import Callable

import numpy as np
import polars as pl

from idseval.errors import InputError, quote
from idseval.read.arrays import FEW_VALUES, Coded, code_type, encode_by_masks, encode_small_numbers, is_pandas
from idseval.typedefs import Array, Column

_THOUSANDS = r"^[+-]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+$"


def to_series(column: Column) -> pl.Series:
    """Any column as a series. One of mixed types becomes text."""
    if isinstance(column, pl.DataFrame) and column.width == 1:
        return column.to_series()
    if isinstance(column, pl.Series):
        return to_series(column.to_list()) if column.dtype == pl.Object else column
    if is_pandas(column):
        return _from_pandas(column)
    if type(column).__module__.startswith("pyarrow"):
        return to_series(pl.from_arrow(column))
    if isinstance(column, np.ndarray):
        flat = column.reshape(-1)
        if flat.dtype.kind in "biufM" and (type(flat) is np.ndarray or not np.ma.is_masked(flat)):
            return pl.Series(np.asarray(flat, flat.dtype.newbyteorder("=")))
        column = flat.tolist()
    if isinstance(column, pl.DataFrame):
        raise InputError(f"a frame of {column.width} columns was given where one column is needed.")
    try:
        series = pl.Series(column, dtype=pl.String if len(column) and isinstance(column[0], str) else None)
        if series.dtype != pl.Object and not series.dtype.is_nested():
            return series
    except (TypeError, OverflowError):
        pass
    return pl.Series([_cell_text(value) for value in column], dtype=pl.String)


def _cell_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None else str(value)


def _from_pandas(column: Column) -> pl.Series:
    values: Column = column.iloc[:, 0].array if column.ndim == 2 else getattr(column, "array", column)
    if hasattr(values, "categories"):
        return to_series(values.categories).gather(pl.Series(values.codes).replace(-1, None))
    if hasattr(values, "__arrow_array__") and getattr(values.dtype, "storage", "") == "pyarrow":
        return pl.Series(values.__arrow_array__())
    if getattr(values.dtype, "tz", None):
        return pl.Series(values.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if values.dtype.kind in "biuf":
        series = pl.Series(values.to_numpy(getattr(values.dtype, "numpy_dtype", None), na_value=0))
        gaps = np.flatnonzero(values.isna())
        return series.clone().scatter(gaps, None) if len(gaps) else series
    if values.dtype.kind == "M":
        return pl.Series(values.to_numpy())
    return to_series(values.to_numpy(object, na_value=None))


def numeric_values(series: pl.Series) -> Array | None:
    """The values, if they are booleans or plain numbers with no gaps."""
    plain = series.dtype == pl.Boolean or series.dtype.is_float() or series.dtype.is_integer()
    return series.to_numpy() if plain and series.dtype != pl.Int128 and not series.has_nulls() else None


def to_text(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Binary:
        distinct = series.unique().drop_nulls()
        return series.replace_strict(distinct, [_cell_text(value) for value in distinct], default=None)
    if series.dtype.is_nested():
        raise InputError(f"column {quote(series.name)} holds lists or records, not one value a row.")
    return series.cast(pl.String)


def encode_series(series: pl.Series) -> Coded:
    """A series as codes into its distinct values."""
    values = numeric_values(series)
    if values is not None and (coded := encode_small_numbers(values)) is not None:
        return coded
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        coded = encode_series(series.to_physical())
        used = np.bincount(coded.codes, minlength=len(coded.values)) > 0
        names = series.gather(coded.first_rows()).to_list()
        return Coded(coded.codes, [name if is_used else None for name, is_used in zip(names, used, strict=True)])
    if not series.dtype.is_numeric():
        series = to_text(series)
        if (coded := _encode_few(series)) is not None:
            return coded
        return _encode_text(series)
    distinct = series.unique()
    codes = series.replace_strict(distinct, np.arange(len(distinct), dtype=code_type(len(distinct))))
    return Coded(codes.to_numpy().astype(code_type(len(distinct)), copy=False), distinct.to_list())


def _encode_text(text: pl.Series) -> Coded:
    distinct = text.unique().drop_nulls()
    codes, values = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32), distinct.to_list()
    if codes.has_nulls():
        codes, values = codes.fill_null(len(values)), [*values, None]
    return Coded(codes.to_numpy().astype(code_type(len(values))), values)


def _encode_few(text: pl.Series) -> Coded | None:
    values = text.gather_every(len(text) // 500 + 1).unique().to_list()
    if not 0 < len(values) <= FEW_VALUES:
        return None
    masks = (text.eq_missing(value).to_numpy() for value in values)
    return encode_by_masks(masks, values, lambda rows: encode_series(text.gather(rows)))


def parse_numbers(series: pl.Series, place: Callable[[int], str]) -> Array:
    """A series as float64, with NaN for what is missing or is no number."""
    if series.dtype.is_integer() and series.cast(pl.Float64).abs().ge(2.0**53).any():
        row = series.cast(pl.Float64).abs().arg_max() or 0
        raise InputError(f"{place(row)}: {series[row]} cannot be held exactly. Subtract a common offset.")
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        return series.cast(pl.Float64).to_numpy()
    text = to_text(series)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        text = text.str.strip_chars(" \t\r\u00a0\"'").str.replace("\u2212", "-", literal=True)
        text = text.str.replace_all(r"[ \u00a0\u202f'](\d{3})\b", "$1")  # these can only group thousands
        numbers = _with_decimal_points(text, place).cast(pl.Float64, strict=False)
    return numbers.to_numpy()


def _with_decimal_points(text: pl.Series, place: Callable[[int], str]) -> pl.Series:
    """Settle what commas mean from the cells that leave no doubt, and refuse to guess otherwise."""
    commas = text.str.contains(r"^[+-]?[\d.]*,[\d,.]*\d(?:[eE][+-]?\d+)?$")
    if not commas.any():
        return text
    decimal = commas & ~text.str.contains(_THOUSANDS.format(mark=",")) & ~text.str.contains(r",.*[.,]")
    grouped = commas & text.str.contains(r"^[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})$")
    if grouped.any() and not decimal.any():
        return text.str.replace_all(",", "", literal=True)
    doubtful = grouped | text.str.contains(_THOUSANDS.format(mark=r"\.")) if decimal.any() else commas
    if doubtful.any():
        row = doubtful.arg_true()[0]
        raise InputError(
            f"{place(row)}: {quote(text[row])} could have a decimal mark or a thousands separator. "
            "Save the column with decimal points and no thousands separators."
        )
    return text.str.replace_all(r"\.(\d{3},)", "$1").str.replace(",", ".", literal=True)


def parse_ids(series: pl.Series) -> pl.Series:
    """Join keys in one spelling: Int64 where all are whole numbers, else trimmed text."""
    if series.dtype.is_float():
        series = series.fill_nan(None)
    if series.dtype.is_integer() or (series.dtype.is_float() and (series == series.floor()).all()):
        whole = series.cast(pl.Int64, strict=False)
    else:
        series = to_text(series).str.strip_chars().str.replace(r"^(\d+)\.0*$", "$1").replace("", None)
        # Leading zeros tell ids apart, so only text that survives the round trip counts as a number.
        whole = series.cast(pl.Int64, strict=False)
        if whole.null_count() == series.null_count() and not (whole.cast(pl.String) == series).all():
            return series
    return whole if whole.null_count() == series.null_count() else to_text(series)
