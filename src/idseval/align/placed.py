"""What became of each alert."""

from dataclasses import dataclass, replace

import polars as pl

from idseval.read.alerts import Log

MATCHED, UNLABELLED, AMBIGUOUS, UNMATCHED, UNREADABLE = "matched", "unlabelled", "ambiguous", "unmatched", "unreadable"
STATUSES = (MATCHED, UNLABELLED, AMBIGUOUS, UNMATCHED, UNREADABLE)
STATUS = pl.Enum(STATUSES)


@dataclass(frozen=True)
class Fate:
    """The status of the alerts that meet a condition, and the reason that a user is given."""

    condition: pl.Expr
    status: str
    reason: pl.Expr | str | None = None


def place(log: Log, found: pl.DataFrame, fates: list[Fate]) -> Log:
    """Add `status`, `reason` and `unit` to a log's alerts, by the first fate that applies.

    `found` has, for each alert, the `unit` that it would go to, and whatever else the conditions need.
    """
    fates = [
        Fate(pl.col("damage").is_not_null(), UNREADABLE, pl.col("damage")),
        Fate(pl.col("time").is_null(), AMBIGUOUS, "its local time is skipped or repeated in that zone and year"),
        *fates,
    ]
    reasons = [own.reason if isinstance(own.reason, pl.Expr) else pl.lit(own.reason, pl.String) for own in fates]
    status, reason = pl.lit(MATCHED, STATUS), pl.lit(None, pl.String)
    for fate, words in zip(reversed(fates), reversed(reasons), strict=True):
        status = pl.when(fate.condition).then(pl.lit(fate.status, STATUS)).otherwise(status)
        reason = pl.when(fate.condition).then(words).otherwise(reason)
    alerts = log.alerts.hstack(found).with_columns(status=status, reason=reason)
    unit = pl.when(pl.col("status") == MATCHED).then("unit")
    return replace(log, alerts=alerts.select(*log.alerts.columns, "status", "reason", unit=unit).drop("damage"))
