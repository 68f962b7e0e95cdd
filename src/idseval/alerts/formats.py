"""The formats of alert logs. To add one, write its parser here and add a `LogFormat` to `FORMATS`.

A parser gives one row for each line of a block, with those of `COLUMNS` that the format has.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from idseval.errors import InputError
from idseval.read.clock import STAND_IN_YEAR
from idseval.read.delimited import numbered_lines
from idseval.read.durations import SECOND
from idseval.read.files import Block, File
from idseval.read.layout import find_layout
from idseval.read.times import from_epoch, from_pattern

COLUMNS: dict[str, type[pl.DataType]] = {
    "other": pl.Boolean,  # a line that is understood and is no alert: a header, a blank, another kind of event
    "time": pl.Int64,
    "local": pl.Boolean,  # the time states no zone
    "yearless": pl.Boolean,
    **dict.fromkeys(("rule", "message", "severity", "src", "dst", "sport", "dport", "proto", "vlan"), pl.String),
    "icmp_type": pl.String,
    "timeout": pl.Boolean,  # raised when the flow timed out, long after its last packet
    "flow_start": pl.Int64,
    "flow_src": pl.String,
    "flow_dst": pl.String,
}
_TEXT = pl.col("text")
_BLANK = _TEXT.str.strip_chars() == ""
_LAST_MILLISECOND = 1e14 - 1
"""Zeek's JSON can hold milliseconds. Any larger number is damage."""
_HAS_PORTS = "(?i)^(?:tcp|udp|sctp)$"


def _lines(block: Block) -> pl.DataFrame:
    data = block.read()
    # Among line feeds, a stray carriage return must not shift the numbers of later lines.
    lines = numbered_lines(block, data.replace(b"\r", b"") if b"\n" in block.file.head else data)
    return lines.head(block.lines).select(_TEXT.fill_null(""))


def _json_fields(block: Block, paths: Sequence[str]) -> pl.DataFrame:
    """Fields as text, under paths such as `alert/gid`, and whether each line is `blank`."""
    steps = [path.partition("/")[::2] for path in paths]
    schema: dict[str, Any] = {
        key: pl.Struct({subkey: pl.String for outer, subkey in steps if outer == key}) if inner else pl.String
        for key, inner in steps
    }
    try:
        frame = pl.read_ndjson(block.read(), schema=schema)
        if len(frame) == block.lines:
            fields = (pl.col(key).struct.field(inner) if inner else pl.col(key) for key, inner in steps)
            return frame.select(*(field.alias(path) for field, path in zip(fields, paths, strict=True)), blank=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        pass  # some line is damaged, and only it may be lost
    lines = _lines(block)
    rows = [_json_row(text, steps) for text in lines["text"]]
    return pl.DataFrame(rows, dict.fromkeys(paths, pl.String), orient="row").hstack(lines.select(blank=_BLANK))


def _json_row(text: str, steps: list[tuple[str, str]]) -> list[str | None]:
    try:
        record = json.loads(text)
        values = [(record.get(key) or {}).get(inner) if inner else record.get(key) for key, inner in steps]
        return [None if value is None else str(value).encode(errors="replace").decode() for value in values]
    except (ValueError, RecursionError, AttributeError):
        return [None] * len(steps)


def _iso_time(text: pl.Expr) -> pl.Expr:
    return from_pattern(text, "%Y-%m-%dT%H:%M:%S%.f%#z")


def _epoch_time(text: pl.Expr) -> pl.Expr:
    number = text.cast(pl.Float64, strict=False)
    return from_epoch(pl.when(number.is_between(0, _LAST_MILLISECOND)).then(number))


def _slashed_time(stamp: pl.Expr, short_date: str) -> dict[str, pl.Expr]:
    """`MM/DD-`, `MM/DD/YYYY-` or a date with a two-digit year, then the time of day."""
    yearless, short = stamp.str.slice(5, 1) == "-", stamp.str.slice(8, 1) == "-"
    time = pl.coalesce(
        from_pattern(pl.when(yearless).then(f"{STAND_IN_YEAR}/" + stamp), "%Y/%m/%d-%H:%M:%S%.f"),
        from_pattern(pl.when(short).then(stamp), f"{short_date}-%H:%M:%S%.f"),
        from_pattern(pl.when(stamp.str.slice(10, 1) == "-").then(stamp), "%m/%d/%Y-%H:%M:%S%.f"),
    )
    return {"time": time, "local": pl.lit(True), "yearless": yearless}


def _endpoint(text: pl.Expr, has_port: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """An address and its port. Only the format can say whether an IPv6 address ends in one."""
    colons = text.str.count_matches(":", literal=True)
    port = pl.when(has_port & (colons != 7) | colons.is_in([1, 8]) | has_port & text.str.contains("::|]")).then(
        text.str.extract(r":([0-9]+)$")
    )
    return pl.when(port.is_null()).then(text).otherwise(text.str.replace(r":[0-9]+$", "")), port


def _eve(block: Block) -> pl.DataFrame:
    plain = {"src": "src_ip", "dst": "dest_ip", "sport": "src_port", "dport": "dest_port", "proto": "proto"}
    plain |= {"vlan": "vlan", "icmp_type": "icmp_type", "message": "alert/signature", "severity": "alert/severity"}
    plain |= {"flow_src": "flow/src_ip", "flow_dst": "flow/dest_ip"}
    others = ("event_type", "timestamp", "pkt_src", "alert/gid", "alert/signature_id", "flow/start")
    is_alert = pl.col("event_type").str.contains(r"(?i)^\W*alert\W*$")
    timeout = pl.col("pkt_src").str.contains("flow timeout", literal=True)
    return _json_fields(block, [*plain.values(), *others]).select(
        **plain,
        other=pl.col("blank") | ~is_alert,
        time=_iso_time(pl.col("timestamp")),
        rule=pl.when(is_alert).then(pl.col("alert/gid").fill_null("1") + ":" + pl.col("alert/signature_id")),
        timeout=timeout,
        flow_start=_iso_time(pl.when(timeout | pl.col("icmp_type").is_not_null()).then("flow/start")),
    )


_STAMP = r"[0-9]{2}/[0-9]{2}(?:/[0-9]{2,4})?-[0-9:.]+"
# The message can hold anything, so the line is read from both ends and the message is what is left.
_FAST_HEAD = rf"^\s*(?<stamp>{_STAMP}) +(?:\[[\w ]+\] +)?\[\*\*\] +\[(?<rule>[0-9]+:[0-9]+):[0-9]+\] *"
_FAST_TAIL = (
    r"^ *(?:\[Classification: [^\]]*\] *)?(?:\[Priority: (?<severity>[0-9]+)\] *)?(?:\[AppID: [^\]]*\] *)?"
    r"(?:\{(?<proto>[^{}]*)\} +(?<from>\S+) +-> +(?<to>\S+))?\s*$"
)


def _fast(short_date: str, *, always_ports: bool) -> Callable[[Block], pl.DataFrame]:
    def parse(block: Block) -> pl.DataFrame:
        # Suricata ends an alert on a packet that is not IP with one more marker, and the packet's bytes.
        text = _TEXT.str.replace(r" *\[\*\*\] \[(?:Raw pkt|pcap file packet):[^\[]*(?:\[pcap[^\[]*)?$", "")
        parts = _lines(block).select(text, other=_BLANK).with_columns(tail=_TEXT.str.split("[**]").list.last())
        head = _TEXT.str.strip_suffix("[**]" + pl.col("tail"))
        parts = parts.select(
            "other",
            whole=pl.col("tail").str.contains(_FAST_TAIL) & pl.col("tail").str.contains("]|}"),
            message=head.str.replace(_FAST_HEAD, "").str.strip_chars().str.strip_prefix('"').str.strip_suffix('"'),
            head=head.str.extract_groups(_FAST_HEAD),
            tail=pl.col("tail").str.extract_groups(_FAST_TAIL),
        ).unnest("head", "tail")
        has_port = pl.lit(always_ports) | pl.col("proto").str.contains(_HAS_PORTS)
        (src, sport), (dst, dport) = (_endpoint(pl.col(end), has_port) for end in ("from", "to"))
        return parts.select(
            *("other", "message", "severity", "proto"),
            rule=pl.when("whole").then("rule"),
            src=src,
            dst=dst,
            sport=sport,
            dport=dport,
            icmp_type=sport,
            **_slashed_time(pl.col("stamp"), short_date),
        )

    return parse


def _snort_json(block: Block) -> pl.DataFrame:
    plain = {"proto": "proto", "vlan": "vlan", "icmp_type": "icmp_type", "message": "msg", "severity": "priority"}
    ends = {"src": "src_addr", "sport": "src_port", "dst": "dst_addr", "dport": "dst_port"}
    others = ("timestamp", "seconds", "rule", "gid", "sid", "src_ap", "dst_ap")
    joint = [part for end in ("src_ap", "dst_ap") for part in _endpoint(pl.col(end), pl.lit(True))]
    written, epoch = _slashed_time(pl.col("timestamp"), "%y/%m/%d"), _epoch_time(pl.col("seconds"))
    rule = pl.col("rule").str.extract(r"^([0-9]+:[0-9]+)")
    return _json_fields(block, [*plain.values(), *ends.values(), *others]).select(
        **plain,
        **{name: pl.coalesce(key, part) for (name, key), part in zip(ends.items(), joint, strict=True)},
        other="blank",
        rule=pl.coalesce(rule, pl.col("gid").fill_null("1") + ":" + pl.col("sid")),
        time=pl.coalesce(epoch + (written["time"] % SECOND).fill_null(0), written["time"]),
        local=epoch.is_null(),
        yearless=epoch.is_null() & written["yearless"],
    )


_NOTICE_FIELDS = ("ts", "note", "msg", "proto", "id.orig_h", "id.resp_h", "id.orig_p", "id.resp_p", "src", "dst")


def _notices(fields: pl.DataFrame) -> pl.DataFrame:
    return fields.select(
        other="blank",
        time=pl.coalesce(_epoch_time(pl.col("ts")), _iso_time(pl.col("ts"))),
        src=pl.coalesce("id.orig_h", "src"),
        dst=pl.coalesce("id.resp_h", "dst"),
        rule="note",
        message="msg",
        proto="proto",
        sport="id.orig_p",
        dport="id.resp_p",
        icmp_type="id.orig_p",
    )


def _zeek_text(block: Block) -> pl.DataFrame:
    layout = find_layout(block.file.name, block.file.head)
    lines = _lines(block).select(cells=_TEXT.str.split(layout.separator), blank=_BLANK | _TEXT.str.starts_with("#"))
    cells = pl.when(pl.col("cells").list.len() == len(layout.columns)).then("cells")
    fields = {
        name: cells.list.get(layout.columns.index(name), null_on_oob=True).replace(layout.unset, None)
        if name in layout.columns
        else pl.lit(None, pl.String)
        for name in _NOTICE_FIELDS
    }
    return _notices(lines.select("blank", **fields))


@dataclass(frozen=True)
class LogFormat:
    """`mark` is a pattern that a line of this format fits, and no line of another."""

    name: str
    mark: str
    parse: Callable[[Block], pl.DataFrame]


FORMATS = (
    LogFormat("Suricata EVE", r'"event_type"\s*:\s*"', _eve),
    LogFormat("Suricata fast.log", r"^\d\d/\d\d/\d{4}-[\d:.]+ .*\[\*\*\]", _fast("%m/%d/%y", always_ports=True)),
    LogFormat("Snort 2 fast", r"^(?:\d\d/){1,2}\d\d-[\d:.]+  .*\[\*\*\]", _fast("%m/%d/%y", always_ports=False)),
    LogFormat("Snort 3 fast", r"^(?:\d\d/){1,2}\d\d-[\d:.]+ \[.*\*\*\]", _fast("%y/%m/%d", always_ports=False)),
    LogFormat("Snort 3 JSON", r'"rule"\s*:\s*"\d+:\d+:\d+"|"sid"\s*:\s*\d', _snort_json),
    LogFormat("Zeek notices", r"^#fields\W.*\bnote\b", _zeek_text),
    LogFormat("Zeek notices, JSON", r'"note"\s*:\s*"', lambda block: _notices(_json_fields(block, _NOTICE_FIELDS))),
)


def recognise(file: File) -> LogFormat | None:
    """The format that most of the first lines fit; None for an empty log."""
    lines = [line[:4096] for line in file.head.decode("utf-8-sig", "replace").splitlines() if line.strip()]
    if not lines:
        return None
    fits = [sum(map(bool, map(re.compile(log_format.mark).search, lines))) for log_format in FORMATS]
    if not max(fits):
        raise InputError(
            f"{file.name} is not an alert log in a known format: {', '.join(known.name for known in FORMATS)}. "
            "Pass a table of predictions with --pred or --score."
        )
    return FORMATS[fits.index(max(fits))]
