"""Match alerts to flows while the truth is read. Alerts stay in memory; flows pass by, shard after shard."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from idseval.alerts import network
from idseval.alerts.activity import Activity
from idseval.alerts.flows import FlowColumns
from idseval.alerts.log import Log
from idseval.alerts.lookup import Cover, Index, Runs, keys_of
from idseval.alerts.status import AMBIGUOUS, UNMATCHED, StatusRule, place
from idseval.align.batch import ALERTED, START, Batch, Role, scores_of
from idseval.engine.base import Engine, Stored
from idseval.read.chunk import Chunk, Kind
from idseval.typedefs import UNSCORED, Array

NAMES_HOSTS = pl.col("damage").is_null() & pl.all_horizontal(pl.col("at", "src", "dst").is_not_null())
NAMES_CONNECTION = NAMES_HOSTS & (pl.col("sport").is_not_null() | ~pl.col("proto").is_in(network.PORTED)).fill_null(
    False
)
_SAME_MOMENT = 1_000


@dataclass(frozen=True, eq=False)
class MatchRule:
    """A rule for some alerts to find some flows: by a key of the hosts and these `parts`, and by time.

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


def _match_rules(flows: FlowColumns, tolerance: int) -> list[MatchRule]:
    parts, hosts = tuple_parts(flows), frozenset[str]()
    tagged = pl.col("vlan").is_not_null() & ("vlan" in flows.columns)
    is_error, not_icmp = NAMES_HOSTS & pl.col("cause_src").is_not_null(), pl.col("proto").ne_missing(network.ICMP)
    # Suricata merges UDP exchanges, so its flow's start only points to the cause if the error follows at once.
    is_prompt = pl.col("at") - pl.col("cause_start") <= tolerance
    connection = NAMES_CONNECTION & (pl.col("proto").is_not_null() | ("proto" not in parts))
    return [
        MatchRule(is_error & is_prompt, hosts, (0, None), not_icmp, ("cause_src", "cause_dst", "cause_start"), True),
        MatchRule(is_error, hosts, (None, 1), not_icmp, ("cause_src", "cause_dst", "at")),
        MatchRule(connection & tagged, parts | {"vlan"}, (2, 4)),
        MatchRule(connection & tagged, parts, (3, 5), pl.col("vlan").is_null()),
        MatchRule(connection & ~tagged, parts, (3, 5)),
        MatchRule(NAMES_CONNECTION & ~connection, parts - {"proto"}, (3, 5)),
        MatchRule(NAMES_HOSTS & ~NAMES_CONNECTION, hosts, (None, 6)),
    ]


@dataclass(frozen=True)
class Candidates:
    """What one shard's flows cover: for each rule, the keys that they share, and their runs by rank."""

    rows: int
    groups: list[Array]
    runs: list[dict[int, Runs]]
    activity: Activity


@dataclass(frozen=True)
class FlowSearch:
    """The part of matching that runs beside each shard."""

    flows: FlowColumns
    tolerance: int
    indexes: list[tuple[MatchRule, Index]]

    def __call__(self, chunk: Chunk) -> tuple[Batch, Candidates]:
        connections = self.flows.connections(chunk)
        keys = {parts: keys_of(connections, parts) for parts in {rule.parts for rule, _ in self.indexes}}
        key_matches = []
        for rule, index in self.indexes:
            rows, groups = index.find(keys[rule.parts])
            kept = slice(None) if rule.flows is None else connections.select(rule.flows).to_series().to_numpy()[rows]
            key_matches.append((rows[kept], groups[kept]))

        # Parsing times is the dear part, so ends are read only for the rows that need them.
        needs_end = np.zeros(len(connections), bool)
        for rows in (self.flows.last_to_end(chunk), *(rows for rows, _ in key_matches)):
            needs_end[rows] = True
        start, end = self.flows.starts(chunk), np.zeros(len(connections), np.int64)
        end[needs_end] = self.flows.ends(chunk, np.flatnonzero(needs_end), start)

        runs = [
            self._runs(rule, index, index.runs_of(rows, groups), start, end)
            for (rule, index), (rows, groups) in zip(self.indexes, key_matches, strict=True)
        ]
        activity, shared = Activity.of(start, int(end.max(initial=0))), [groups for _, groups in key_matches]
        return Batch({START: start.clip(0)}), Candidates(len(connections), shared, runs, activity)

    def _runs(self, rule: MatchRule, index: Index, runs: Runs, start: Array, end: Array) -> dict[int, Runs]:
        by_rank, (inside, near) = {}, rule.ranks
        for rank, slack in ((near, self.tolerance), (inside, 0)):  # the wider first, which leaves less to search
            if rank is not None:
                first, last = start[runs.rows], (start if rule.by_start else end)[runs.rows]
                margin = _SAME_MOMENT if rule.by_start else slack
                by_rank[rank] = runs = index.narrow(runs, first - margin, last + margin)
        return by_rank


class AlertMatcher:
    """Runs within the scan of the truth. Afterwards `logs` are placed, and each `unit` numbers an alerted flow."""

    def __init__(self, logs: Mapping[str, Log], flows: FlowColumns, tolerance: int) -> None:
        self.logs = dict(logs)
        self.columns: Mapping[str, Kind] = flows.wanted
        self.roles = [ALERTED, START, *map(scores_of, logs)]
        alerts = pl.concat(log.alerts for log in logs.values()).with_row_index("number")
        indexes: list[tuple[MatchRule, Index]] = []
        self._numbers: list[Array] = []
        for rule in _match_rules(flows, tolerance):
            src, dst, at = rule.columns
            rule_alerts = (
                alerts.lazy()
                .filter(rule.alerts)
                .select("number", "sport", "dport", "proto", "vlan", src=src, dst=dst, at=at)
                .collect()
            )
            if len(rule_alerts):
                index, order = Index.of(keys_of(rule_alerts, rule.parts), rule_alerts["at"].to_numpy())
                indexes.append((rule, index))
                self._numbers.append(rule_alerts["number"].to_numpy()[order])
        self.search = FlowSearch(flows, tolerance, indexes)
        self.begin()

    def begin(self) -> None:
        indexes = self.search.indexes
        self.activity = Activity()
        self._covers = [
            {rank: Cover(len(index.times)) for rank in rule.ranks if rank is not None} for rule, index in indexes
        ]
        self._shared = [np.zeros(len(index.keys), bool) for _, index in indexes]
        self._edges = [0]

    def add(self, candidates: Candidates) -> None:
        for covers, shared, groups, runs in zip(
            self._covers, self._shared, candidates.groups, candidates.runs, strict=True
        ):
            shared[groups] = True
            for rank, rank_runs in runs.items():
                covers[rank].add(rank_runs, self._edges[-1])
        self._edges.append(self._edges[-1] + candidates.rows)
        self.activity += candidates.activity

    def finish(self, parts: list[Stored], engine: Engine) -> list[Stored]:
        """Place every alert, and add to the truth's parts each log's scores and the numbers of alerted flows."""
        flows, rows, shared = self._decide()
        alerted, units = np.unique(rows[flows == 1], return_inverse=True)
        rows[flows == 1] = units + 1
        matches = pl.DataFrame({"flows": flows, "unit": rows, "shared": shared})
        status_rules = [
            StatusRule(~NAMES_HOSTS, UNMATCHED, "it names no connection"),
            StatusRule(pl.col("flows") > 1, AMBIGUOUS, "several flows fit its endpoints and time"),
            StatusRule(~pl.col("shared"), UNMATCHED, "no flow has its endpoints"),
            StatusRule(pl.col("flows") == 0, UNMATCHED, "the flows with its endpoints are at other times"),
        ]
        edges = pairwise(accumulate((len(log.alerts) for log in self.logs.values()), initial=0))
        scores = {}
        for (name, log), (start, stop) in zip(list(self.logs.items()), edges, strict=True):
            self.logs[name] = log = place(log, matches[start:stop], status_rules)
            matched = log.alerts.select("unit", "severity").drop_nulls()
            scores[scores_of(name)] = log_scores = np.full(len(alerted), UNSCORED)
            np.maximum.at(
                log_scores, matched["unit"].to_numpy() - 1, -matched["severity"].to_numpy().astype(np.float64)
            )
        cuts = np.searchsorted(alerted, self._edges).tolist()
        jobs = [
            (
                part,
                stop - start,
                alerted[low:high] - start,
                low + 1,
                {name: log_scores[low:high] for name, log_scores in scores.items()},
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
        for (_, index), numbers, is_key_shared in zip(self.search.indexes, self._numbers, self._shared, strict=True):
            shared[numbers[np.repeat(is_key_shared, np.diff(index.edges))]] = True
        return flows, rows, shared


def _with_scores(
    part: Batch, size: int, rows: Array, first_number: int, scores: dict[Role, Array]
) -> tuple[Batch, None]:
    part[ALERTED] = np.zeros(size, np.int32)
    part[ALERTED][rows] = np.arange(len(rows)) + first_number
    for name, log_scores in scores.items():
        part[name] = np.full(size, UNSCORED)
        part[name][rows] = log_scores
    return part, None
