"""Each test row's truth and predictions, as a file that `evaluate` reads and a spreadsheet opens safely."""

import gzip
import io
from pathlib import Path

import polars as pl

from idseval.read.words import NUMBER

_STARTS_A_FORMULA = r"^\s*[=+\-@]"


def predictions_file(frame: pl.DataFrame, path: Path) -> bytes:
    """Parquet, gzipped CSV or CSV, by the path's suffix."""
    content = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        frame.write_parquet(content)
        return content.getvalue()
    columns = [_as_text(column) if column.dtype == pl.String else column for column in frame]
    pl.DataFrame(dict(zip(_as_text(pl.Series(frame.columns)), columns, strict=True))).write_csv(content)
    return gzip.compress(content.getvalue(), 1, mtime=0) if path.suffix.lower() == ".gz" else content.getvalue()


def _as_text(cells: pl.Series) -> pl.Series:
    """Put single quotes around what a spreadsheet would run. Labels are read without them."""
    is_formula = cells.str.contains(_STARTS_A_FORMULA) & ~cells.str.contains(f"^(?:{NUMBER.pattern}|-)$")
    return ("'" + cells + "'").zip_with(is_formula, cells) if is_formula.any() else cells
