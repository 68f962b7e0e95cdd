"""How well a single column tells attacks from benign rows."""

import numpy as np
import polars as pl

from idseval.typedefs import Array

THRESHOLD, LOOKUP = "one threshold", "looking up its value"


def separation(values: pl.Series, is_attack: Array) -> tuple[float, str]:
    """The balanced accuracy of the better of two rules, and that rule. Both classes must have rows."""
    groups = pl.DataFrame({"value": values, "attack": is_attack}).group_by("value")
    table = groups.agg(attacks=pl.col("attack").sum(), rows=pl.len()).sort("value")
    attacks = table["attacks"].to_numpy().astype(np.int64)
    benign = table["rows"].to_numpy() - attacks
    looked_up = _by_lookup(attacks, benign)
    if values.dtype == pl.String:
        return looked_up, LOOKUP
    gap = np.abs(np.cumsum(attacks) / attacks.sum() - np.cumsum(benign) / benign.sum()).max()
    cut = float(1 + gap) / 2
    return (cut, THRESHOLD) if cut >= looked_up else (looked_up, LOOKUP)


def _by_lookup(attacks: Array, benign: Array) -> float:
    """Each row is judged by the other rows with its value, so that a value which never repeats tells nothing."""

    def recall(counts: Array, other_counts: Array) -> float:
        lead = np.sign((counts - 1) * other_counts.sum() - other_counts * counts.sum())
        return float(counts @ (lead + 1) / 2 / counts.sum())

    # Leaving a row out tips an even split against it, which would put a useless column below chance.
    return max(0.5, (recall(attacks, benign) + recall(benign, attacks)) / 2)
