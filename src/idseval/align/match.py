"""Match alerts to flows while the truth is read. Alerts stay in memory; flows pass by, shard after shard."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from idseval.align.fields import BEGAN, MARK, SCORE, role
from idseval.align.lookup import Cover, Index, Runs, keys_of
from idseval.align.placed import AMBIGUOUS, UNMATCHED, Fate, place
from idseval.engine.base import Engine, Pieces, Stored
from idseval.read import network
from idseval.read.alerts import Log
from idseval.read.chunk import Chunk, Kind
from idseval.read.flows import FlowColumns
from idseval.typedefs import UNSCORED, Array

NAMES_HOSTS = pl.col("damage").is_null() & pl.all_horizontal(pl.col("at", "src", "dst").is_not_null())
NAMES_CONNECTION = NAMES_HOSTS & (pl.col("sport").is_not_null() | ~pl.col("proto").is_in(network.PORTED)).fill_null(
    False
)
_SAME_MOMENT = 1_000


@dataclass(frozen=True, eq=False)
class Way:
    """One way for some alerts to find some flows: by a key of the hosts and these `parts`, and by time.

    `ranks` orders it among the others, for a time inside the flow and for one within the tolerance. The lowest rank
    under which an alert finds any flow decides.
    """

    alerts: pl.Expr
    parts: frozenset[str]
    ranks: tuple[int | None, int | None]
    flows: pl.Expr | None = None
    columns: tuple[str, str, str] = ("src", "dst", "at")
    by_start: bool = False


def tuple_parts(flows: FlowColumns) -> frozenset[str]:
    return frozenset({"sport", "proto"} & flows.columns.keys())


def _ways(flows: FlowColumns, tolerance: int) -> list[Way]:
    parts, hosts = tuple_parts(flows), frozenset[str]()
    tagged = pl.col("vlan").is_not_null() & ("vlan" in flows.columns)
    is_error, not_icmp = NAMES_HOSTS & pl.col("cause_src").is_not_null(), pl.col("proto").ne_missing(network.ICMP)
    # Suricata merges UDP exchanges, so its flow's start only points to the cause if the error follows at once.
    is_prompt = pl.col("at") - pl.col("cause_start") <= tolerance
    connection = NAMES_CONNECTION & (pl.col("proto").is_not_null() | ("proto" not in parts))
    return [
        Way(is_error & is_prompt, hosts, (0, None), not_icmp, ("cause_src", "cause_dst", "cause_start"), True),
        Way(is_error, hosts, (None, 1), not_icmp, ("cause_src", "cause_dst", "at")),
        Way(connection & tagged, parts | {"vlan"}, (2, 4)),
        Way(connection & tagged, parts, (3, 5), pl.col("vlan").is_null()),
        Way(connection & ~tagged, parts, (3, 5)),
        Way(NAMES_CONNECTION & ~connection, parts - {"proto"}, (3, 5)),
        Way(NAMES_HOSTS & ~NAMES_CONNECTION, hosts, (None, 6)),
    ]


@dataclass(frozen=True)
class Sighting:
    """What one shard's flows cover: for each way, the keys that they share, and their runs by rank."""

    rows: int
    groups: list[Array]
    runs: list[dict[int, Runs]]
    span: tuple[int, int] | None


@dataclass(frozen=True)
class Lookout:
    """The part of matching that runs beside each shard. `incident` is the column that names whole attacks."""

    flows: FlowColumns
    tolerance: int
    indexes: list[tuple[Way, Index]]
    incident: str | None

    def __call__(self, chunk: Chunk) -> tuple[Pieces, Sighting]:
        connections = self.flows.connections(chunk)
        keys = {parts: keys_of(connections, parts) for parts in {way.parts for way, _ in self.indexes}}
        found = []
        for way, index in self.indexes:
            rows, groups = index.find(keys[way.parts])
            kept = slice(None) if way.flows is None else connections.select(way.flows).to_series().to_numpy()[rows]
            found.append((rows[kept], groups[kept]))

        # Parsing times is the dear part, so it is done only for the rows that need it.
        needs_time = np.zeros(len(connections), bool)
        for rows in (self.flows.outermost(chunk), *(rows for rows, _ in found)):
            needs_time[rows] = True
        if self.incident is not None:
            needs_time |= chunk.frame[self.incident].is_not_null().to_numpy()
        timed = np.flatnonzero(needs_time)
        start, end = np.zeros(len(connections), np.int64), np.zeros(len(connections), np.int64)
        start[timed], end[timed] = self.flows.spans(chunk, timed)

        runs = [
            self._runs(way, index, index.runs_of(rows, groups), start, end)
            for (way, index), (rows, groups) in zip(self.indexes, found, strict=True)
        ]
        span = (int(start[timed].min()), int(end[timed].max())) if len(timed) else None
        pieces = {} if self.incident is None else {BEGAN: start.clip(0)}
        return pieces, Sighting(len(connections), [groups for _, groups in found], runs, span)

    def _runs(self, way: Way, index: Index, runs: Runs, start: Array, end: Array) -> dict[int, Runs]:
        found, (inside, near) = {}, way.ranks
        for rank, slack in ((near, self.tolerance), (inside, 0)):  # the wider first, which leaves less to search
            if rank is not None:
                first, last = start[runs.rows], (start if way.by_start else end)[runs.rows]
                margin = _SAME_MOMENT if way.by_start else slack
                found[rank] = runs = index.narrow(runs, first - margin, last + margin)
        return found


class Matcher:
    """Rides along the scan of the truth. Afterwards `logs` are placed, and each `unit` is a flow's mark."""

    def __init__(self, logs: Mapping[str, Log], flows: FlowColumns, tolerance: int, incident: str | None) -> None:
        self.logs = dict(logs)
        self.span: tuple[int, int] | None = None
        self.wanted: Mapping[str, Kind] = flows.wanted
        self.roles = [MARK, *(role(SCORE, name) for name in logs)]
        alerts = pl.concat(log.alerts for log in logs.values()).with_row_index("number")
        indexes: list[tuple[Way, Index]] = []
        self._numbers: list[Array] = []
        for way in _ways(flows, tolerance):
            src, dst, at = way.columns
            own = (
                alerts.lazy()
                .filter(way.alerts)
                .select("number", "sport", "dport", "proto", "vlan", src=src, dst=dst, at=at)
                .collect()
            )
            if len(own):
                index, order = Index.of(keys_of(own, way.parts), own["at"].to_numpy())
                indexes.append((way, index))
                self._numbers.append(own["number"].to_numpy()[order])
        self.look = Lookout(flows, tolerance, indexes, incident)
        self._covers = [
            {rank: Cover(len(index.times)) for rank in way.ranks if rank is not None} for way, index in indexes
        ]
        self._shared = [np.zeros(len(index.keys), bool) for _, index in indexes]
        self._edges = [0]

    def take(self, sighting: Sighting) -> None:
        for covers, shared, groups, runs in zip(
            self._covers, self._shared, sighting.groups, sighting.runs, strict=True
        ):
            shared[groups] = True
            for rank, own in runs.items():
                covers[rank].add(own, self._edges[-1])
        self._edges.append(self._edges[-1] + sighting.rows)
        if sighting.span is not None:
            first, last = self.span or sighting.span
            self.span = min(first, sighting.span[0]), max(last, sighting.span[1])

    def finish(self, parts: list[Stored], engine: Engine) -> list[Stored]:
        """Place every alert, and add to the truth's parts each log's scores and the marks of alerted flows."""
        flows, rows, shared = self._decide()
        alerted, units = np.unique(rows[flows == 1], return_inverse=True)
        rows[flows == 1] = units + 1
        found = pl.DataFrame({"flows": flows, "unit": rows, "shared": shared})
        fates = [
            Fate(~NAMES_HOSTS, UNMATCHED, "it names no connection"),
            Fate(pl.col("flows") > 1, AMBIGUOUS, "several flows fit its endpoints and time"),
            Fate(~pl.col("shared"), UNMATCHED, "no flow has its endpoints"),
            Fate(pl.col("flows") == 0, UNMATCHED, "the flows with its endpoints are at other times"),
        ]
        edges = pairwise(accumulate((len(log.alerts) for log in self.logs.values()), initial=0))
        scores = {}
        for (name, log), (start, stop) in zip(list(self.logs.items()), edges, strict=True):
            self.logs[name] = log = place(log, found[start:stop], fates)
            matched = log.alerts.select("unit", "severity").drop_nulls()
            scores[role(SCORE, name)] = own = np.full(len(alerted), UNSCORED)
            np.maximum.at(own, matched["unit"].to_numpy() - 1, -matched["severity"].to_numpy().astype(np.float64))
        cuts = np.searchsorted(alerted, self._edges).tolist()
        jobs = [
            (
                part,
                stop - start,
                alerted[low:high] - start,
                low + 1,
                {name: own[low:high] for name, own in scores.items()},
            )
            for part, (start, stop), (low, high) in zip(parts, pairwise(self._edges), pairwise(cuts), strict=True)
        ]
        return [part for part, _ in engine.make(_with_scores, jobs, "Matching alerts")]

    def _decide(self) -> tuple[Array, Array, Array]:
        """For each alert: how many flows fit it best, the row of the only one, and whether any has its key."""
        size = sum(len(log.alerts) for log in self.logs.values())
        flows, rows, shared = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, bool)
        ranked = [(rank, at) for at, covers in enumerate(self._covers) for rank in covers]
        for rank, at in sorted(ranked):
            counts, sums = self._covers[at].pop(rank).totals()
            fresh = np.flatnonzero((counts > 0) & (flows[self._numbers[at]] == 0))
            flows[self._numbers[at][fresh]], rows[self._numbers[at][fresh]] = counts[fresh], sums[fresh]
        for (_, index), numbers, own in zip(self.look.indexes, self._numbers, self._shared, strict=True):
            shared[numbers[np.repeat(own, np.diff(index.edges))]] = True
        return flows, rows, shared


def _with_scores(
    part: Pieces, size: int, rows: Array, first_mark: int, scores: dict[str, Array]
) -> tuple[Pieces, None]:
    part[MARK] = np.zeros(size, np.int32)
    part[MARK][rows] = np.arange(len(rows)) + first_mark
    for name, own in scores.items():
        part[name] = np.full(size, UNSCORED)
        part[name][rows] = own
    return part, None
