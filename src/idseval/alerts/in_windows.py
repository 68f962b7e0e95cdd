"""Put traffic in attack windows: flows, to label them, or alerts, where there are no flows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from idseval.alerts.diagnose import sample_of
from idseval.alerts.flows import FlowColumns
from idseval.alerts.log import Log
from idseval.alerts.status import AMBIGUOUS, UNMATCHED, StatusRule, place
from idseval.alerts.windows import Ranges, Window, address_number
from idseval.read.chunk import Chunk, Kind
from idseval.typedefs import Array

LABEL, ATTACK_ID = "label from windows", "attack from windows"
_NAMES_A_HOST = pl.col("at").is_not_null() & pl.col("src").is_not_null()


class _Traffic:
    """Connections, with each address as its rank, so that a network is a range of small numbers."""

    def __init__(self, connections: pl.DataFrame) -> None:
        hosts = pl.concat([connections["src"], connections["dst"]]).unique().drop_nulls()
        ordered = sorted((address_number(text), text) for text in hosts)
        self._numbers = [number for number, _ in ordered]
        ranks = pl.col("src", "dst").cast(pl.Enum([text for _, text in ordered])).to_physical()
        frame = connections.select(ranks, "sport", "dport", "proto").cast(pl.Int32).fill_null(-1)
        self._columns = {column.name: column.to_numpy() for column in frame}

    def fits(self, window: Window, rows: Array) -> Array:
        """Whether these rows are between a window's hosts, in either direction: replies raise alerts too."""
        src, dst, sport, dport, proto = (column[rows] for column in self._columns.values())
        attackers, victims = self._ranks(window.attackers), self._ranks(window.victims)
        fits = np.zeros(len(rows), bool)
        for ours, theirs, our_port, their_port in ((src, dst, sport, dport), (dst, src, dport, sport)):
            hosts = _within(ours, attackers) & _within(theirs, victims)
            fits |= hosts & _within(our_port, window.attacker_ports) & _within(their_port, window.victim_ports)
        if window.proto is not None:
            fits &= (proto == window.proto) | (proto < 0)
        # A notice that names one host fits if that host is the attacker.
        return fits | ((dst < 0) & _within(src, attackers) & bool(attackers))

    def _ranks(self, hosts: Ranges) -> Ranges:
        return tuple((bisect_left(self._numbers, low), bisect_right(self._numbers, high) - 1) for low, high in hosts)


def _within(values: Array, ranges: Ranges) -> Array:
    inside = np.full(len(values), not ranges)
    for low, high in ranges:
        inside |= (low <= values) & (values <= high)
    return inside


def _covered(
    windows: Sequence[Window], traffic: _Traffic, start: Array, end: Array, slack: int = 0
) -> Iterator[tuple[Window, Array]]:
    """Each window, with the rows that fit it and overlap it in time."""
    order = start.argsort(kind="stable")
    starts, latest = start[order], np.maximum.accumulate(end[order])
    for window in windows:
        first, last = window.start - slack, window.end + slack
        rows = order[np.searchsorted(latest, first) : np.searchsorted(starts, last, "right")]
        rows = rows[end[rows] >= first]
        yield window, rows[traffic.fits(window, rows)]


@dataclass(frozen=True)
class WindowLabels:
    """The columns that windows add to flows: their label and their attack. Of several, the first listed counts."""

    flows: FlowColumns
    windows: Sequence[Window]
    names = (LABEL, ATTACK_ID)

    @property
    def inputs(self) -> Mapping[str, Kind]:
        return self.flows.wanted

    def __call__(self, chunk: Chunk) -> list[pl.Series]:
        windows = self.windows
        window_of = np.full(len(chunk.frame), len(windows))
        spans = self.flows.spans(chunk)
        for number, (_, rows) in enumerate(_covered(windows, _Traffic(self.flows.connections(chunk)), *spans)):
            window_of[rows] = np.minimum(window_of[rows], number)
        return [
            pl.Series(LABEL, [*(window.label for window in windows), "benign"]).gather(window_of),
            pl.Series(ATTACK_ID, [*(window.name for window in windows), None]).gather(window_of),
        ]


def place_in_windows(log: Log, windows: Sequence[Window], tolerance: int) -> Log:
    """Each `unit` counts the attacks from 1, in the order of their first windows."""
    units = {name: unit for unit, name in enumerate(dict.fromkeys(window.name for window in windows), 1)}
    traffic, at = _Traffic(log.alerts), log.alerts["at"].fill_null(0).to_numpy()
    unit_of, is_doubtful = np.zeros(len(at), np.int64), np.zeros(len(at), bool)
    for slack in (0, tolerance):
        is_open = unit_of == 0
        for window, covered in _covered(windows, traffic, at, at, slack):
            rows = covered[is_open[covered]]
            is_doubtful[rows] |= (unit_of[rows] != 0) & (unit_of[rows] != units[window.name])
            unit_of[rows] = units[window.name]
    status_rules = [
        StatusRule(~_NAMES_A_HOST, UNMATCHED, "it names no host"),
        StatusRule(pl.col("doubtful"), AMBIGUOUS, "the windows of several attacks fit it"),
        StatusRule(pl.col("unit") == 0, UNMATCHED, "it is in no attack's window"),
    ]
    return place(log, pl.DataFrame({"unit": unit_of, "doubtful": is_doubtful}), status_rules)


def pair_with_windows(log: Log, windows: Sequence[Window]) -> tuple[int, pl.DataFrame]:
    """The size of a sample of alerts, and each of them beside the windows that have its hosts at any time."""
    sample = sample_of(log.alerts.filter(_NAMES_A_HOST))
    traffic, rows = _Traffic(sample), np.arange(len(sample))
    pairs = (
        sample.select("alert", "at")
        .filter(traffic.fits(window, rows))
        .with_columns(pl.lit(getattr(window, part), pl.Int64).alias(part) for part in ("start", "end", "afternoon"))
        for window in windows
    )
    return len(sample), pl.concat(pairs)
