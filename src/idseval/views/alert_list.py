"""Every alert with its line and what became of it, as CSV that is safe to open in a spreadsheet."""

from collections.abc import Mapping, Sequence

import polars as pl

from idseval.align.placed import MATCHED
from idseval.read.alerts import Log
from idseval.read.network import map_distinct, protocol_name
from idseval.results.evidence import Evidence
from idseval.views.text import printable


def _cell(text: str) -> str:
    shown = printable(text)
    return "'" * shown.lstrip().startswith(("=", "+", "-", "@")) + shown


def alert_list(evidence: Mapping[str, Evidence]) -> bytes:
    lists = (_rows(name, own.alerts.log, own.alerts.attacks) for name, own in evidence.items() if own.alerts)
    return pl.concat(lists).write_csv().encode()


def _rows(name: str, log: Log, attacks: Sequence[str]) -> pl.DataFrame:
    alerts = log.alerts
    return alerts.select(
        detector=pl.lit(_cell(name)),
        file=map_distinct(alerts["file"], lambda at: _cell(log.files[at]), pl.String),
        line="line",
        status="status",
        reason="reason",
        truth=pl.when("attack").then(pl.lit("attack")).when(pl.col("status") == MATCHED).then(pl.lit("benign")),
        attack_id=map_distinct(alerts["incident"], lambda at: _cell(attacks[at]), pl.String),
        time=pl.col("time").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ"),
        rule=map_distinct(alerts["rule"], _cell, pl.String),
        message=map_distinct(alerts["rule"], lambda rule: _cell(log.messages.get(rule, "")), pl.String),
        severity=pl.when(pl.col("rule").is_not_null()).then("severity"),
        proto=map_distinct(alerts["proto"], protocol_name, pl.String),
        src_ip="src",
        src_port="sport",
        dst_ip="dst",
        dst_port="dport",
        vlan="vlan",
    )
