"""Columns of times, in the spellings that flow exporters and spreadsheets use."""

import re
from collections.abc import Callable

import polars as pl

from idseval.errors import InputError, quote

TIME = pl.Datetime("us")
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p", "")
_UNIX_DAY = 25_569  # 1 January 1970, as spreadsheets number it
_SPREADSHEET_DAYS = (35_000, 55_000)
_WINDOW = re.compile(r"(\d+)\s*(s|m|min|h|d|w)")


def parse_window(text: str) -> str | None:
    """A Polars duration from `30s`, `10m`, `1h`, `1d` or `1w`; None for any other text."""
    match = _WINDOW.fullmatch(text.strip().lower())
    return f"{match[1]}{match[2][0]}" if match and int(match[1]) else None


def parse_times(
    series: pl.Series, place: Callable[[int], str], *, day_first: bool = False, time_format: str | None = None
) -> pl.Series:
    """Times without a zone: in UTC where the cells state an offset, else as written. Blanks stay null."""
    if isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_temporal():
        return series.cast(TIME)
    text = series.cast(pl.String).str.strip_chars().replace("", None)
    if time_format in _NUMBERED:
        times = _NUMBERED[time_format](text.cast(pl.Float64, strict=False))
    elif time_format:
        times = _parse(text, time_format)
    elif (numbers := text.cast(pl.Float64, strict=False)).null_count() < len(text):
        if numbers.is_between(*_SPREADSHEET_DAYS).all():
            raise InputError(
                f"{place(0)}: {quote(text[0])} could count days, as spreadsheets do, or seconds. "
                "Say which with --time-format excel or --time-format epoch."
            )
        times = _from_epoch(numbers)
    else:
        times = _from_text(text, place, day_first)
    if (unread := (times.is_null() & text.is_not_null()).arg_true()).len():
        raise InputError(
            f"{place(unread[0])}: {quote(text[unread[0]])} is not a time that can be read. Write it like "
            "2024-01-31 23:59:00, or give its pattern, such as --time-format '%d/%m/%Y %H:%M'."
        )
    return times


def _from_epoch(numbers: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds: any date since 1974 tells which by its size."""
    size = pl.first().abs()
    scale = pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1.0).otherwise(1e-3)
    micros = numbers.to_frame().select((pl.first() * scale).round().cast(pl.Int64, strict=False))
    return micros.to_series().cast(TIME)


def _from_spreadsheet(days: pl.Series) -> pl.Series:
    # Whole milliseconds, since a fraction of a day rarely falls exactly on its second.
    return (((days - _UNIX_DAY) * 86_400_000).round() * 1000).cast(pl.Int64, strict=False).cast(TIME)


_NUMBERED = {"epoch": _from_epoch, "excel": _from_spreadsheet}


def _parse(text: pl.Series, pattern: str) -> pl.Series:
    try:
        return text.str.to_datetime(pattern, time_unit="us", strict=False).dt.replace_time_zone(None)
    except pl.exceptions.PolarsError:
        raise InputError(f"--time-format {quote(pattern)} is not a pattern like '%d/%m/%Y %H:%M'.") from None


def _first_fit(text: pl.Series, dates: tuple[str, ...]) -> pl.Series:
    times = pl.Series([None], dtype=TIME).new_from_index(0, len(text))
    clocks = [*_CLOCKS, "%#z".join((_CLOCKS[0], "")), f"{_CLOCKS[0]} %#z"]
    for pattern in (date + clock for date in dates for clock in clocks):
        rest = text.filter(times.is_null()).drop_nulls()
        if rest.is_empty():
            break
        if _parse(rest.head(100), pattern).null_count() < min(100, len(rest)):
            times = times.fill_null(_parse(text, pattern))
    return times


def _from_text(text: pl.Series, place: Callable[[int], str], day_first: bool) -> pl.Series:
    text = text.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r"\s*(?:Z|UTC)$", "")
    if text.str.contains(r"^\d{4}").any():
        return _first_fit(text, ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"))
    if text.str.contains(r"[A-Za-z]{3}").any():
        return _first_fit(text, ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d %B %Y", "%B %d, %Y"))
    year = "%Y" if text.str.contains(r"^\d+\D\d+\D\d{4}").any() else "%y"
    days = _first_fit(text, tuple(f"%d{mark}%m{mark}{year}" for mark in "/.-"))
    months = _first_fit(text, tuple(f"%m{mark}%d{mark}{year}" for mark in "/-"))
    if day_first or days.null_count() < months.null_count():
        return days
    if days.null_count() == months.null_count() and (days != months).any():
        row = (days != months).arg_true()[0]
        raise InputError(
            f"{place(row)}: {quote(text[row])} could have the day or the month first. "
            "Say which, for example with --time-format '%d/%m/%Y %H:%M'."
        )
    return months
