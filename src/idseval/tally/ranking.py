"""Exact ranks across any number of batches.

Each batch is sorted and cut at common scores. Each range of scores is then merged and examined alone,
knowing only the weight above it, so no task ever holds all scores. Where rows must be paired or clustered,
each row's influence goes back to its batch for a second pass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from idseval.align.batch import CLUSTER, IS_ATTACK, PRICE, TRUTH, WEIGHT, Batch, Role
from idseval.align.flows import Flows
from idseval.engine.base import Engine, Pieces, Stored
from idseval.tally.influence import Influence, SortOrder, sum_influences_by_class
from idseval.tally.row_sums import RowSums
from idseval.tally.runs import Ranked, Run, Totals
from idseval.tally.sorting import take
from idseval.typedefs import Array

Examine = Callable[[Ranked, Totals], tuple[Any, Influence | None]]

_ORDER = "order"
_LEAST_RANGE_ROWS = 1 << 20
_LONG_TIE = 32


@dataclass(frozen=True)
class RankTarget:
    """What is ranked: a score, against attacks or against one class, within each slice or overall."""

    score: Role
    positive: int | None = None
    slicing: Role | None = None
    priced: bool = False
    by_row: bool = False

    @property
    def roles(self) -> list[Role]:
        truth = IS_ATTACK if self.positive is None else TRUTH
        return [self.score, truth, WEIGHT, *filter(None, [PRICE if self.priced else None, self.slicing])]

    def is_positive(self, batch: Batch) -> Array:
        flags: Array = batch.is_attack if self.positive is None else batch.truth == self.positive
        return flags


class Division(NamedTuple):
    """For each slice, the scores at which it is cut; and which of all those ranges each task takes."""

    edges: list[Array]
    tasks: list[range]


@dataclass(frozen=True)
class Ranking:
    """For each slice, the summary that `examine` gave of each range, lowest scores first."""

    summaries: list[list[Any]]
    orders: list[Stored]
    influences: list[Stored]


def rank(flows: Flows, target: RankTarget, examine: Examine, engine: Engine, step: str) -> Ranking:
    division = _divide(flows, target)
    jobs = [(batch.pick(*target.roles), target, division) for batch in flows.batches]
    runs, weights = zip(*engine.make(_sort_batch, jobs, f"Sorting {step}"), strict=True)
    ends = np.cumsum([len(edges) + 1 for edges in division.edges]).tolist()
    range_totals = [totals for of_slice in np.split(sum(weights), ends[:-1]) for totals in Totals.each(of_slice)]
    merges = [
        ([run.pick(task) for run in runs], task, range_totals[some.start : some.stop], examine, target.by_row)
        for task, some in enumerate(division.tasks)
    ]
    influences, summaries = zip(*engine.make(_examine_ranges, merges, f"Ranking {step}"), strict=True)
    flat = [item for some in summaries for item in some]
    by_slice = [flat[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
    if not target.by_row:
        return Ranking(by_slice, [], [])
    return Ranking(by_slice, [run.pick(_ORDER) for run in runs], list(influences))


def _divide(flows: Flows, target: RankTarget) -> Division:
    samples = flows.account.samples
    scores = np.concatenate([sample[target.score] for _, sample in samples])
    rows = np.concatenate([np.full(len(sample.truth), step) for step, sample in samples])
    most = min(flows.batch_rows, max(_LEAST_RANGE_ROWS, flows.account.evaluated // 64))
    slices, size = np.zeros(len(scores), np.intp), 1
    if target.slicing:
        slices = np.concatenate([sample[target.slicing] for _, sample in samples])
        size = flows.groups[target.slicing].size
    slice_rows = np.bincount(slices, rows, size)
    edges = [scores[:0]] * size
    for large in np.flatnonzero(slice_rows > most):
        sampled = np.flatnonzero(slices == large)
        sampled = sampled[scores[sampled].argsort()]
        pieces = -(-slice_rows[large] // most)
        marks = np.arange(1, pieces) * slice_rows[large] / pieces
        edges[large] = np.unique(scores[sampled][np.cumsum(rows[sampled]).searchsorted(marks)])
    counts = [len(cuts) + 1 for cuts in edges]
    range_rows = np.repeat(slice_rows / counts, counts)
    task = ((np.cumsum(range_rows) - range_rows / 2) // most).astype(np.intp)
    starts = [*np.flatnonzero(np.diff(task, prepend=-1)).tolist(), len(task)]
    return Division(edges, [range(start, stop) for start, stop in pairwise(starts)])


def _each_slice(batch: Batch, target: RankTarget, size: int) -> Iterator[tuple[Array, Array, Array | None]]:
    weights = batch.weights
    if target.priced:
        weights = batch.prices if weights is None else batch.prices * weights
    scores, is_positive = batch[target.score], target.is_positive(batch)
    if target.slicing is None:
        yield scores, is_positive, weights
        return
    slices = batch[target.slicing]
    order = slices.argsort(kind="stable")
    scores, is_positive = take(scores, order), take(is_positive, order)
    weights = None if weights is None else take(weights, order)
    start = 0
    for stop in np.cumsum(np.bincount(slices, minlength=size)).tolist():
        yield scores[start:stop], is_positive[start:stop], None if weights is None else weights[start:stop]
        start = stop


def _sort_batch(batch: Batch, target: RankTarget, division: Division) -> tuple[Pieces, Array]:
    pieces: Pieces = {}
    ranges: list[Ranked] = []
    for columns, edges in zip(_each_slice(batch, target, len(division.edges)), division.edges, strict=True):
        ranked, orders = Ranked.with_order(*columns) if target.by_row else (Ranked.of(*columns), [])
        # No edge can divide a tie, so ties are folded up lest one range outgrow memory.
        starts = [_starts_if_tied(run) for run in ranked]
        if target.by_row:
            pieces[_ORDER] = [
                SortOrder(order.astype(np.int32), None if firsts is None else np.diff(firsts, append=len(order)))
                for order, firsts in zip(orders, starts, strict=True)
            ]
        ranges += Ranked(*map(Run.collapsed, ranked, starts)).cut(edges)
    pieces |= {task: ranges[some.start : some.stop] for task, some in enumerate(division.tasks)}
    return pieces, np.array([[run.total for run in part] for part in ranges], np.float64)


def _starts_if_tied(run: Run) -> Array | None:
    marks = run.scores[::_LONG_TIE]
    return run.starts() if np.count_nonzero(marks[1:] == marks[:-1]) > len(marks) // 20 + 2 else None


def _examine_ranges(
    batches: list[Pieces], task: int, range_totals: list[Totals], examine: Examine, by_row: bool
) -> tuple[Pieces, list[Any]]:
    summaries = []
    influences: Pieces = {batch: [] for batch in range(len(batches))} if by_row else {}
    for totals, parts in zip(range_totals, zip(*(batch[task] for batch in batches), strict=True), strict=True):
        merged = Ranked(*(Run.merged(runs) for runs in zip(*parts, strict=True)))
        summary, influence = examine(merged, totals)
        summaries.append(summary)
        if by_row and influence is not None:
            for batch, part in enumerate(parts):
                influences[batch].append(influence.of(part))
    return influences, summaries


def sum_influences(
    flows: Flows, target: RankTarget, rankings: Sequence[Ranking], shifts: Sequence[Array], engine: Engine
) -> list[RowSums]:
    """The second pass, over rankings against the same truth. `shifts` centre each range's influences."""
    cluster_places = flows.groups[CLUSTER].size if CLUSTER in flows.groups else 1
    jobs = [
        (
            batch.pick(*target.roles[1:], CLUSTER),
            at,
            [ranking.orders[at] for ranking in rankings],
            [[stored.pick(at) for stored in ranking.influences] for ranking in rankings],
            target,
            tuple(shifts),
            cluster_places,
        )
        for at, batch in enumerate(flows.batches)
    ]
    return reduce(_add_by_class, engine.map(_sum_batch, jobs, "Pairing rows"))


def _add_by_class(totals: list[RowSums], more: list[RowSums]) -> list[RowSums]:
    return [total + sums for total, sums in zip(totals, more, strict=True)]


def _sum_batch(
    batch: Batch,
    at: int,
    orders: list[Pieces],
    influences: list[list[Pieces]],
    target: RankTarget,
    shifts: Sequence[Array],
    cluster_places: int,
) -> list[RowSums]:
    ranges = [[score_range for task in tasks for score_range in task[at]] for tasks in influences]
    sorted_as = [pieces[_ORDER] for pieces in orders]
    is_positive = target.is_positive(batch)
    return sum_influences_by_class(
        ranges, shifts, sorted_as, is_positive, batch.weights, batch.clusters, cluster_places
    )
