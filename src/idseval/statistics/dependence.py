"""Whether the flows of one unit are more alike than flows of different units."""

import math
from enum import Enum, auto
from statistics import NormalDist

import numpy as np

from idseval.typedefs import ROUNDING, Array

_LARGE_UNIT = 20
"""Units of far more rows than this count alike, so that no flood drowns the evidence of the others."""
_LEAST_UNITS = 3.0
_LEAST_VARIATION = 5.0
"""About as many errors, where errors are rare."""


class Evidence(Enum):
    DEPENDENT = auto()
    INDEPENDENT = auto()
    TOO_LITTLE = auto()
    ALL_ALONE = auto()
    """No unit has a second row."""


def dependence(rows: Array, sums: Array, squares: Array, alpha: float) -> Evidence:
    """A one-sided test of the correlation within units, in any of several outputs that lie within about 0 to 1.

    `rows` is by unit, and the others by output and unit. Independence needs data that could have shown the opposite.
    """
    total, pairs = rows.sum(), rows * (rows - 1).clip(min=0)
    if not pairs.any():
        return Evidence.ALL_ALONE
    means = sums.sum(axis=1, keepdims=True) / total
    centred_squares = squares - 2 * means * sums + means**2 * rows
    variation = centred_squares.sum(axis=1)
    varies = variation > ROUNDING * total
    if len(rows) < 2 or not varies.any():
        return Evidence.TOO_LITTLE
    products = ((sums - means * rows) ** 2 - centred_squares)[varies] / (variation[varies, None] / total)
    weights = 1 / (rows + _LARGE_UNIT)
    shares = weights * np.sqrt(pairs * (1 - rows / total))
    scores = (products + pairs / total) @ weights / math.sqrt(2 * shares @ shares)
    freedom = max(shares.sum() ** 2 / (shares @ shares) - 1, 1)
    if scores.max() > _critical_score(alpha / varies.sum(), freedom):
        return Evidence.DEPENDENT
    is_enough = shares.sum() >= _LEAST_UNITS and variation.max() >= _LEAST_VARIATION
    return Evidence.INDEPENDENT if is_enough else Evidence.TOO_LITTLE


def _critical_score(alpha: float, freedom: float) -> float:
    """A quantile of the standardised chi-square distribution, by Wilson and Hilferty's cube."""
    spread = 2 / (9 * freedom)
    return ((1 - spread + NormalDist().inv_cdf(1 - alpha) * math.sqrt(spread)) ** 3 - 1) * math.sqrt(freedom / 2)
