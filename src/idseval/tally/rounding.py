"""Sums of fractional weights differ in their last digits with the order of the rows. Those digits are dropped."""

from typing import Any

import numpy as np

_DIGITS = 12


def without_noise(sums: Any) -> Any:
    """To twelve significant digits. Whole numbers stay as they are."""
    if not np.any(sums % 1):
        return sums
    powers = np.floor(np.log10(np.maximum(np.abs(sums), np.finfo(np.float64).tiny)))
    scale = 10.0 ** np.clip(_DIGITS - 1 - powers, 0, 300)
    return np.round(sums * scale) / scale
