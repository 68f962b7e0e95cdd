"""Put traffic in attack windows: flows, to label them, or alerts, where there are no flows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from idseval.align.diagnose import sample_of
from idseval.align.labels import is_benign_word, is_unlabelled_word, named_key
from idseval.align.placed import AMBIGUOUS, UNMATCHED, Fate, place
from idseval.errors import InputError, quote
from idseval.read.alerts import Log
from idseval.read.chunk import Chunk, Kind, Portion, Shard
from idseval.read.flows import FlowColumns
from idseval.read.table import Table
from idseval.read.windows import Ranges, Window, address_number
from idseval.typedefs import Array

LABEL, ATTACK_ID = "label from windows", "attack from windows"
_NAMES_A_HOST = pl.col("at").is_not_null() & pl.col("src").is_not_null()


def check_attacks(windows: Sequence[Window], source: str) -> None:
    for window in windows:
        if is_benign_word(key := named_key(window.label)) or is_unlabelled_word(key) or key == 0:
            raise InputError(f"{source} labels {quote(window.name)} {quote(window.label)}. List only attacks there.")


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
    """A reader of flows that adds their label and their attack. Where windows overlap, the first listed counts."""

    table: Table
    flows: FlowColumns
    windows: Sequence[Window]
    name: str

    @property
    def columns(self) -> list[str]:
        return [*self.table.columns, LABEL, ATTACK_ID]

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        own = self.flows.wanted | {name: kind for name, kind in wanted.items() if name not in (LABEL, ATTACK_ID)}
        label = partial(_labelled, self.flows, self.windows, list(wanted))
        return (partial(label, shard) for shard in self.table.shards(own, portion))


def _labelled(flows: FlowColumns, windows: Sequence[Window], wanted: list[str], shard: Shard) -> Chunk:
    chunk = shard()
    if LABEL not in wanted and ATTACK_ID not in wanted:
        return replace(chunk, frame=chunk.frame[wanted])
    found = np.full(len(chunk.frame), len(windows))
    spans = flows.spans(chunk, np.arange(len(found)))
    for number, (_, rows) in enumerate(_covered(windows, _Traffic(flows.connections(chunk)), *spans)):
        found[rows] = np.minimum(found[rows], number)
    labels = pl.Series(LABEL, [*(own.label for own in windows), "benign"]).gather(found)
    names = pl.Series(ATTACK_ID, [*(own.name for own in windows), None]).gather(found)
    return replace(chunk, frame=chunk.frame.hstack([labels, names])[wanted])


def place_in_windows(log: Log, windows: Sequence[Window], tolerance: int) -> Log:
    """Each `unit` counts the attacks from 1, in the order of their first windows."""
    units = {name: unit for unit, name in enumerate(dict.fromkeys(own.name for own in windows), 1)}
    traffic, at = _Traffic(log.alerts), log.alerts["at"].fill_null(0).to_numpy()
    found, is_doubtful = np.zeros(len(at), np.int64), np.zeros(len(at), bool)
    for slack in (0, tolerance):
        is_open = found == 0
        for window, covered in _covered(windows, traffic, at, at, slack):
            rows = covered[is_open[covered]]
            is_doubtful[rows] |= (found[rows] != 0) & (found[rows] != units[window.name])
            found[rows] = units[window.name]
    fates = [
        Fate(~_NAMES_A_HOST, UNMATCHED, "it names no host"),
        Fate(pl.col("doubtful"), AMBIGUOUS, "the windows of several attacks fit it"),
        Fate(pl.col("unit") == 0, UNMATCHED, "it is in no attack's window"),
    ]
    return place(log, pl.DataFrame({"unit": found, "doubtful": is_doubtful}), fates)


def pair_with_windows(log: Log, windows: Sequence[Window]) -> tuple[int, pl.DataFrame]:
    """The size of a sample of alerts, and each of them beside the windows that have its hosts at any time."""
    sample = sample_of(log.alerts.filter(_NAMES_A_HOST))
    traffic, rows = _Traffic(sample), np.arange(len(sample))
    pairs = (
        sample.select("alert", "at")
        .filter(traffic.fits(own, rows))
        .with_columns(pl.lit(getattr(own, part), pl.Int64).alias(part) for part in ("start", "end", "afternoon"))
        for own in windows
    )
    return len(sample), pl.concat(pairs)
