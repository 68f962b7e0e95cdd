"""What became of each alert."""

from dataclasses import dataclass, replace

import polars as pl

from idseval.alerts.log import Log

MATCHED, UNLABELLED, AMBIGUOUS, UNMATCHED, UNREADABLE = "matched", "unlabelled", "ambiguous", "unmatched", "unreadable"
STATUSES = (MATCHED, UNLABELLED, AMBIGUOUS, UNMATCHED, UNREADABLE)
STATUS = pl.Enum(STATUSES)


@dataclass(frozen=True)
class StatusRule:
    """The status of the alerts that meet a condition, and the reason that a user is given."""

    condition: pl.Expr
    status: str
    reason: pl.Expr | str | None = None


def place(log: Log, matches: pl.DataFrame, status_rules: list[StatusRule]) -> Log:
    """Add `status`, `reason` and `unit` to a log's alerts, by the first rule that applies.

    `matches` has, for each alert, the `unit` that it would go to, and whatever else the conditions need.
    """
    status_rules = [
        StatusRule(pl.col("damage").is_not_null(), UNREADABLE, pl.col("damage")),
        StatusRule(pl.col("time").is_null(), AMBIGUOUS, "its local time is skipped or repeated in that zone and year"),
        *status_rules,
    ]
    reasons = [
        rule.reason if isinstance(rule.reason, pl.Expr) else pl.lit(rule.reason, pl.String) for rule in status_rules
    ]
    status, reason = pl.lit(MATCHED, STATUS), pl.lit(None, pl.String)
    for rule, words in zip(reversed(status_rules), reversed(reasons), strict=True):
        status = pl.when(rule.condition).then(pl.lit(rule.status, STATUS)).otherwise(status)
        reason = pl.when(rule.condition).then(words).otherwise(reason)
    alerts = log.alerts.hstack(matches).with_columns(status=status, reason=reason)
    unit = pl.when(pl.col("status") == MATCHED).then("unit")
    return replace(log, alerts=alerts.select(*log.alerts.columns, "status", "reason", unit=unit).drop("damage"))
