"""Every alert with its line and what became of it, as CSV that is safe to open in a spreadsheet."""

from collections.abc import Mapping, Sequence

import polars as pl

from idseval.alerts.log import Log
from idseval.alerts.network import map_distinct, protocol_name
from idseval.alerts.status import MATCHED
from idseval.alerts.tally import AlertTally
from idseval.views.text import inert


def alert_list(tallies: Mapping[str, AlertTally]) -> bytes:
    return pl.concat(_rows(name, tally.log, tally.attacks) for name, tally in tallies.items()).write_csv().encode()


def _rows(name: str, log: Log, attacks: Sequence[str]) -> pl.DataFrame:
    alerts = log.alerts
    return alerts.select(
        detector=pl.lit(inert(name)),
        file=map_distinct(alerts["file"], lambda at: inert(log.files[at]), pl.String),
        line="line",
        status="status",
        reason="reason",
        truth=pl.when("attack").then(pl.lit("attack")).when(pl.col("status") == MATCHED).then(pl.lit("benign")),
        attack_id=map_distinct(alerts["attack_id"], lambda at: inert(attacks[at]), pl.String),
        time=pl.col("time").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ"),
        rule=map_distinct(alerts["rule"], inert, pl.String),
        message=map_distinct(alerts["rule"], lambda rule: inert(log.messages.get(rule, "")), pl.String),
        severity=pl.when(pl.col("rule").is_not_null()).then("severity"),
        proto=map_distinct(alerts["proto"], protocol_name, pl.String),
        src_ip="src",
        src_port="sport",
        dst_ip="dst",
        dst_port="dport",
        vlan="vlan",
    )
