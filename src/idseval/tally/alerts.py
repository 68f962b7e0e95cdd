"""Tally a log's alerts by rule, by severity and by attack, from what is known of the flows that they flag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from idseval.align.batches import Aligned
from idseval.align.fields import ATTACK, BEGAN, INCIDENT, MARK, PRICE, WEIGHT
from idseval.align.placed import MATCHED, STATUS, UNLABELLED, UNREADABLE
from idseval.engine.base import Engine, Pieces
from idseval.read.alerts import Log

_ATTACK, _WEIGHT = pl.col("attack"), pl.col("weight")


@dataclass(frozen=True)
class Units:
    """What alerts were matched to. `judged` has `unit`, `attack`, `incident`, `weight` and `price`, for each that
    was evaluated; `began` has the `start` of each `incident`, and `names` their names.
    """

    judged: pl.DataFrame
    began: pl.DataFrame
    names: Sequence[str]


@dataclass(frozen=True)
class AlertTally:
    """`log.alerts` has gained `attack`, and `incident`: a place in `attacks`.

    `rules` has each rule's `alerts`, its `true` and `false` weight, and, of what it alone flags, the `only_true`
    and `only_false` weight in rows' prices and the `only_attacks`. `severities` has the `true` and `false` weight of
    the units whose most severe alert has each `severity`. `delays` has microseconds, by attack.
    """

    log: Log
    rules: pl.DataFrame
    severities: pl.DataFrame
    delays: dict[str, int]
    observed: int
    attacks: Sequence[str]


def alerted_flows(aligned: Aligned, engine: Engine) -> Units:
    jobs = [(batch.pick(MARK, ATTACK, INCIDENT, BEGAN, WEIGHT, PRICE),) for batch in aligned.batches]
    judged, began = map(pl.concat, zip(*engine.map(_alerted_in, jobs, "Counting alerts"), strict=True))
    names = aligned.groups[INCIDENT].names if INCIDENT in aligned.groups else []
    return Units(judged, began.group_by("incident").min(), names)


def _alerted_in(batch: Pieces) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = np.flatnonzero(batch[MARK])

    def column(name: str, absent: float) -> pl.Series:
        return pl.Series(batch[name][rows] if name in batch else np.full(len(rows), absent))

    judged = pl.DataFrame(
        {
            "unit": column(MARK, 0).cast(pl.Int64),
            "attack": column(ATTACK, False),
            "incident": column(INCIDENT, -1).cast(pl.Int32),
            "weight": column(WEIGHT, 1.0),
            "price": column(PRICE, 1.0),
        }
    ).with_columns(pl.when(_ATTACK & (pl.col("incident") >= 0)).then("incident"))
    rows = np.flatnonzero(batch[ATTACK] & (batch.get(INCIDENT, -1) >= 0))
    began = pl.DataFrame({"incident": column(INCIDENT, -1).cast(pl.Int32), "start": column(BEGAN, 0)})
    return judged, began.group_by("incident").min()


def tally_alerts(log: Log, units: Units, threshold: float, observed: int) -> AlertTally:
    """Alerts flag a unit only if their severity, negated, reaches `threshold`."""
    alerts = log.alerts.join(units.judged, "unit", "left", maintain_order="left")
    is_left_out = (pl.col("status") == MATCHED) & _ATTACK.is_null()
    alerts = alerts.with_columns(
        status=pl.when(is_left_out).then(pl.lit(UNLABELLED, STATUS)).otherwise("status"),
        reason=pl.when(is_left_out).then(pl.lit("its flow is unlabelled or left out")).otherwise("reason"),
    )
    matched = alerts.lazy().filter(_ATTACK.is_not_null())
    flagging = matched.filter(-pl.col("severity") >= threshold)

    def split(amount: pl.Expr, prefix: str = "") -> list[pl.Expr]:
        return [(amount * _ATTACK).sum().alias(f"{prefix}true"), (amount * ~_ATTACK).sum().alias(f"{prefix}false")]

    def of_one_rule(key: str, *kept: str) -> pl.LazyFrame:
        groups = (
            flagging.drop_nulls(key)
            .group_by(key)
            .agg(pl.col("code", *kept).first(), low=pl.min("code"), high=pl.max("code"))
        )
        return groups.filter(pl.col("low") == pl.col("high"))

    names = alerts["rule"].unique().drop_nulls().sort()
    code = pl.col("rule").cast(pl.Enum(names)).to_physical().alias("code")
    matched, flagging = matched.with_columns(code), flagging.with_columns(code)
    readable = alerts.lazy().filter(pl.col("status") != UNREADABLE)
    by_rule = [
        matched.unique(["code", "unit"]).group_by("code").agg(split(_WEIGHT)),
        of_one_rule("unit", "attack", "weight", "price")
        .group_by("code")
        .agg(split(_WEIGHT * pl.col("price"), "only_")),
        of_one_rule("incident").group_by("code").agg(only_attacks=pl.col("incident").sort()),
    ]
    rules = readable.group_by("rule").agg(alerts=pl.len(), severity=pl.min("severity")).with_columns(code)
    for own in by_rule:
        rules = rules.join(own, "code", "left")
    worst = matched.group_by("unit").agg(pl.min("severity"), pl.col("attack", "weight").first())
    first = (
        flagging.drop_nulls("incident").group_by("incident").agg(pl.min("time")).join(units.began.lazy(), "incident")
    )
    by_rules, severities, delays = pl.collect_all(
        [
            rules.with_columns(pl.col("true", "false", "only_true", "only_false").fill_null(0.0)),
            worst.group_by("severity").agg(split(_WEIGHT)).sort("severity"),
            first.sort("incident").select("incident", (pl.col("time") - pl.col("start")).clip(0)),
        ]
    )
    only = [[units.names[at] for at in own or ()] for own in by_rules["only_attacks"].to_list()]
    return AlertTally(
        replace(log, alerts=alerts.drop("weight", "price")),
        by_rules.with_columns(only_attacks=pl.Series(only, dtype=pl.List(pl.String))),
        severities,
        {units.names[incident]: delay for incident, delay in delays.iter_rows()},
        observed,
        units.names,
    )
