"""The endpoints and times of a table of flows, under the names that exporters give them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from idseval.errors import InputError, listing, quote
from idseval.read import network
from idseval.read.chunk import Chunk, Kind
from idseval.read.clock import Zone, afternoon_shift
from idseval.read.durations import SECOND
from idseval.read.series import parse_numbers
from idseval.read.table import Table
from idseval.read.times import parse_times
from idseval.typedefs import Array

NAMES = {
    "src": "src_ip source_ip src_addr source_address id.orig_h orig_h ipv4_src_addr saddr sa src source",
    "dst": "dst_ip dest_ip destination_ip dst_addr destination_address id.resp_h resp_h ipv4_dst_addr daddr da dst "
    "dest destination",
    "sport": "src_port source_port sport id.orig_p orig_p l4_src_port sp",
    "dport": "dst_port dest_port destination_port dport dsport id.resp_p resp_p l4_dst_port dp",
    "proto": "ip_proto proto protocol pr",
    "vlan": "vlan vlan_id svid",
    "start": "start start_time stime flow_start flow_start_milliseconds first_seen begin ts timestamp time",
    "end": "end end_time ltime last_time flow_end flow_end_milliseconds last_seen stop stop_time te",
    "duration": "duration dur td",
    "duration_ms": "duration_ms flow_duration_milliseconds",
    "duration_us": "duration_us",
}
"""For each part of a flow, the names of its column, the likeliest first."""
_DURATIONS = {"duration": SECOND, "duration_ms": 1000, "duration_us": 1}
_KINDS: dict[str, Kind] = {"sport": "label", "dport": "label", "proto": "label", "vlan": "label"}
_STATES_ZONE = r"(?:Z|UTC|:[0-9]{2}(?:\.[0-9]+)? ?[+-][0-9:]{2,5})\s*$|^\s*[0-9.eE+]+\s*$"
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.\d+)?(Z?)")
_NO_SECONDS = r"[ T][0-9]{1,2}:[0-9]{2}(?: ?[AP]M)?\s*$"


def find_column(table: Table, names: str) -> str | None:
    return next(filter(None, map(table.get, names.split())), None)


def _plain_iso(cells: pl.Series) -> pl.Series | None:
    """The times of a column that is all in one plain ISO 8601 form, which is the usual case and a fast one."""
    if cells.dtype != pl.String or cells.is_empty() or not (form := _PLAIN_ISO.fullmatch(cells[0] or "")):
        return None
    pattern = f"%Y-%m-%d{form[1]}%H:%M:%S%.f{form[2]}"
    times = cells.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return times if times.null_count() == cells.null_count() else None


@dataclass(frozen=True)
class TruthClock:
    """How to read the truth's times. `zone` applies to those that state none."""

    zone: Zone
    twelve_hour: bool = False
    time_format: str | None = None
    day_first: bool = False

    def read(self, chunk: Chunk, column: str) -> pl.Series:
        """Microseconds in UTC; null for a blank."""
        cells, place = chunk.frame[column], partial(chunk.place, column=column)
        times = None if self.time_format else _plain_iso(cells)
        if times is None:
            times = parse_times(cells, place, day_first=self.day_first, time_format=self.time_format)
        times = times.dt.epoch("us")
        if self.twelve_hour:
            times += afternoon_shift(times)
        if self.zone == Zone() or cells.dtype.is_numeric() or getattr(cells.dtype, "time_zone", None):
            return times
        in_utc = times.zip_with(cells.cast(pl.String).str.contains(_STATES_ZONE), self.zone.to_utc(times))
        if len(lost := (in_utc.is_null() & times.is_not_null()).arg_true()):
            raise InputError(
                f"{place(lost[0])}: a change of the clocks in {self.zone.name} skips or repeats "
                f"{quote(cells[lost[0]])}. Give --truth-timezone as an offset, such as +01:00."
            )
        return in_utc

    def spans(self, chunk: Chunk, columns: Mapping[str, str]) -> tuple[Array, Array]:
        """Each row's first and last moment. `columns` names its start, and its end or duration."""
        start = self.read(chunk, columns["start"])
        if start.has_nulls():
            place = chunk.place(start.is_null().arg_true()[0], columns["start"])
            raise InputError(
                f"{place}: the time is missing, so alerts cannot be matched. Fill it in or remove the row."
            )
        first = start.to_numpy()
        if "end" in columns:
            last = self.read(chunk, columns["end"]).fill_null(start).to_numpy()
        else:
            part = next(part for part in _DURATIONS if part in columns)
            lengths = parse_numbers(chunk.frame[columns[part]], partial(chunk.place, column=columns[part]))
            last = first + (np.nan_to_num(lengths, posinf=0).clip(0, 1e12) * _DURATIONS[part]).round().astype(np.int64)
        last = np.maximum(first, last)
        cells = chunk.frame[columns.get("end", columns["start"])]
        # A time without seconds stands for any moment of its minute.
        if cells.dtype == pl.String and not (first % (60 * SECOND)).all():
            last = last + cells.str.contains(_NO_SECONDS).fill_null(False).to_numpy() * (60 * SECOND - 1)
        return first, last


@dataclass(frozen=True)
class FlowColumns:
    """`columns` maps the parts in `NAMES` to a table's columns."""

    columns: dict[str, str]
    clock: TruthClock

    @classmethod
    def find(cls, table: Table, clock: TruthClock, given: Mapping[str, str]) -> "FlowColumns":
        if unknown := [part for part in given if part not in NAMES]:
            raise InputError(f"--flow-columns names {listing(unknown)}, but the parts are {listing(NAMES, 20)}.")
        found = {part: column for part, names in NAMES.items() if (column := find_column(table, names))}
        if table.preset and "CIC" in table.preset.name and (column := table.get("Flow Duration")):
            found["duration_us"] = column
        found |= {part: table.find(column) for part, column in given.items()}
        ends = [part for parts in (given, found) for part in ("end", *_DURATIONS) if part in parts]
        lacking = [part for part in ("src", "dst", "start") if part not in found] + ["end"] * (not ends)
        lacking += [
            part
            for part, other in (("sport", "dport"), ("dport", "sport"))
            if other in found.keys() - {part} and part not in found
        ]
        if lacking:
            raise InputError(
                f"alerts are matched by addresses and times, and {table.name} has no column for {listing(lacking)}. "
                f"If it has them under other names, write --flow-columns {lacking[0]}=COLUMN; a duration can stand "
                "for the end. A data set's machine-learning files often lack them: use its full flow files."
            )
        return cls(
            {part: own for part, own in found.items() if part not in ("end", *_DURATIONS) or part == ends[0]}, clock
        )

    @property
    def wanted(self) -> dict[str, Kind]:
        return {column: _KINDS.get(part, "text") for part, column in self.columns.items()}

    def connections(self, chunk: Chunk) -> pl.DataFrame:
        return network.connections(
            chunk.frame.select(**{part: pl.nth(chunk.frame.columns.index(own)) for part, own in self.columns.items()})
        )

    def spans(self, chunk: Chunk, rows: Array) -> tuple[Array, Array]:
        """The first and last moment of the rows at these places."""
        if not len(rows):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        times = dict.fromkeys(own for part, own in self.columns.items() if part in ("start", "end", *_DURATIONS))
        frame = pl.DataFrame([chunk.frame[own].gather(rows) for own in times])
        return self.clock.spans(Chunk(frame, chunk.source, 0, chunk.unit, chunk.line_numbers()[rows]), self.columns)

    def outermost(self, chunk: Chunk) -> Array:
        """Rows among which are the first to start and the last to end. Times that sort as text need no parsing."""
        if "end" in self.columns and len(chunk.frame):
            start, end = (chunk.frame[self.columns[part]] for part in ("start", "end"))
            if start.dtype == end.dtype == pl.String and not end.has_nulls():
                rows = [start.arg_min() or 0, end.arg_max() or 0]
                ends = [start[rows[0]] or "", end[rows[1]]]
                if all(re.fullmatch(r"\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|\+00:?00)", own) for own in ends):
                    return np.array(rows)
        return np.arange(len(chunk.frame))
