"""Type names and constants shared by all layers."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Label: TypeAlias = int | str
Column: TypeAlias = Any
"""A list, or a column of NumPy, pandas, Polars or Arrow."""

UNSCORED = float(np.finfo(np.float64).min)
"""The score of a flow that has none: it ranks below all others, and no threshold flags it."""
