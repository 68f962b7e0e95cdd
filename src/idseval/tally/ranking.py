"""Exact ranks across any number of batches.

Each batch is sorted and cut at common scores. Each stretch of scores is then merged and examined alone,
knowing only the weight above it, so no task ever holds all scores. Where rows must be paired or clustered,
each row's influence goes back to its batch for a second pass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from idseval.align.batches import Aligned
from idseval.align.fields import ATTACK, CLUSTER, PRICE, TRUTH, WEIGHT
from idseval.engine.base import Engine, Pieces, Stored
from idseval.tally.influence import Influence, RowSums, sum_rows
from idseval.tally.runs import Frame, Ranked, Run
from idseval.tally.sorting import take
from idseval.typedefs import Array

Examine = Callable[[Ranked, Frame], tuple[Any, Influence | None]]

_LAYOUT = "layout"
_LEAST_STRETCH_ROWS = 1 << 20
_LONG_TIE = 32


@dataclass(frozen=True)
class Subject:
    """What is ranked: a score, against attacks or against one class, within each slice or overall."""

    score: str
    positive: int | None = None
    slicing: str | None = None
    priced: bool = False
    by_row: bool = False

    @property
    def roles(self) -> list[str]:
        truth = ATTACK if self.positive is None else TRUTH
        return [self.score, truth, WEIGHT, *[PRICE] * self.priced, *filter(None, [self.slicing])]

    def is_positive(self, batch: Pieces) -> Array:
        flags: Array = batch[ATTACK] if self.positive is None else batch[TRUTH] == self.positive
        return flags


class Division(NamedTuple):
    """For each slice, the scores at which it is cut; and which of all those stretches each task takes."""

    edges: list[Array]
    tasks: list[range]


class Layout(NamedTuple):
    """How one class's rows were sorted in a batch, and how many stand behind each entry of its run."""

    order: Array
    repeats: Array | None


@dataclass(frozen=True)
class Ranking:
    """For each slice, what `examine` found in each stretch, lowest scores first."""

    found: list[list[Any]]
    layouts: list[Stored]
    influences: list[Stored]


def rank(aligned: Aligned, subject: Subject, examine: Examine, engine: Engine, step: str) -> Ranking:
    division = _divide(aligned, subject)
    jobs = [(batch.pick(*subject.roles), subject, division) for batch in aligned.batches]
    runs, totals = zip(*engine.make(_sort_batch, jobs, f"Sorting {step}"), strict=True)
    ends = np.cumsum([len(edges) + 1 for edges in division.edges]).tolist()
    frames = [frame for own in np.split(sum(totals), ends[:-1]) for frame in Frame.each(own)]
    merges = [
        ([run.pick(task) for run in runs], task, frames[some.start : some.stop], examine, subject.by_row)
        for task, some in enumerate(division.tasks)
    ]
    influences, found = zip(*engine.make(_examine_stretches, merges, f"Ranking {step}"), strict=True)
    flat = [item for some in found for item in some]
    by_slice = [flat[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]
    if not subject.by_row:
        return Ranking(by_slice, [], [])
    return Ranking(by_slice, [run.pick(_LAYOUT) for run in runs], list(influences))


def _divide(aligned: Aligned, subject: Subject) -> Division:
    samples = aligned.account.samples
    scores = np.concatenate([sample[subject.score] for _, sample in samples])
    rows = np.concatenate([np.full(len(sample[TRUTH]), step) for step, sample in samples])
    most = min(aligned.batch_rows, max(_LEAST_STRETCH_ROWS, aligned.account.evaluated // 64))
    slices, size = np.zeros(len(scores), np.intp), 1
    if subject.slicing:
        slices = np.concatenate([sample[subject.slicing] for _, sample in samples])
        size = aligned.groups[subject.slicing].size
    slice_rows = np.bincount(slices, rows, size)
    edges = [scores[:0]] * size
    for large in np.flatnonzero(slice_rows > most):
        own = np.flatnonzero(slices == large)
        own = own[scores[own].argsort()]
        pieces = -(-slice_rows[large] // most)
        marks = np.arange(1, pieces) * slice_rows[large] / pieces
        edges[large] = np.unique(scores[own][np.cumsum(rows[own]).searchsorted(marks)])
    counts = [len(own) + 1 for own in edges]
    stretch_rows = np.repeat(slice_rows / counts, counts)
    task = ((np.cumsum(stretch_rows) - stretch_rows / 2) // most).astype(np.intp)
    starts = [*np.flatnonzero(np.diff(task, prepend=-1)).tolist(), len(task)]
    return Division(edges, [range(start, stop) for start, stop in zip(starts, starts[1:], strict=False)])  # noqa: RUF007


def _each_slice(batch: Pieces, subject: Subject, size: int) -> Iterator[tuple[Array, Array, Array | None]]:
    weights = batch.get(WEIGHT)
    if subject.priced:
        weights = batch[PRICE] if weights is None else batch[PRICE] * weights
    scores, is_positive = batch[subject.score], subject.is_positive(batch)
    if subject.slicing is None:
        yield scores, is_positive, weights
        return
    slices = batch[subject.slicing]
    order = slices.argsort(kind="stable")
    scores, is_positive = take(scores, order), take(is_positive, order)
    weights = None if weights is None else take(weights, order)
    start = 0
    for stop in np.cumsum(np.bincount(slices, minlength=size)).tolist():
        yield scores[start:stop], is_positive[start:stop], None if weights is None else weights[start:stop]
        start = stop


def _sort_batch(batch: Pieces, subject: Subject, division: Division) -> tuple[Pieces, Array]:
    pieces: Pieces = {}
    stretches: list[Ranked] = []
    for columns, edges in zip(_each_slice(batch, subject, len(division.edges)), division.edges, strict=True):
        ranked, orders = Ranked.with_order(*columns) if subject.by_row else (Ranked.of(*columns), [])
        # No edge can divide a tie, so ties are folded up lest one stretch outgrow memory.
        starts = [_starts_if_tied(run) for run in ranked]
        if subject.by_row:
            pieces[_LAYOUT] = [
                Layout(order.astype(np.int32), None if own is None else np.diff(own, append=len(order)))
                for order, own in zip(orders, starts, strict=True)
            ]
        stretches += Ranked(*map(Run.collapsed, ranked, starts)).cut(edges)
    pieces |= {task: stretches[some.start : some.stop] for task, some in enumerate(division.tasks)}
    return pieces, np.array([[run.total for run in stretch] for stretch in stretches], np.float64)


def _starts_if_tied(run: Run) -> Array | None:
    marks = run.scores[::_LONG_TIE]
    return run.starts() if np.count_nonzero(marks[1:] == marks[:-1]) > len(marks) // 20 + 2 else None


def _examine_stretches(
    batches: list[Pieces], task: int, frames: list[Frame], examine: Examine, by_row: bool
) -> tuple[Pieces, list[Any]]:
    found = []
    influences: Pieces = {batch: [] for batch in range(len(batches))} if by_row else {}
    for frame, parts in zip(frames, zip(*(batch[task] for batch in batches), strict=True), strict=True):
        merged = Ranked(*(Run.merged(runs) for runs in zip(*parts, strict=True)))
        summary, influence = examine(merged, frame)
        found.append(summary)
        if by_row and influence is not None:
            for batch, part in enumerate(parts):
                influences[batch].append(influence.of(part))
    return influences, found


def sum_influences(
    aligned: Aligned, subject: Subject, rankings: Sequence[Ranking], shifts: Sequence[Array], engine: Engine
) -> RowSums:
    """The second pass, over rankings against the same truth. `shifts` centre each stretch's influences."""
    clusters = aligned.groups[CLUSTER].size if CLUSTER in aligned.groups else 0
    jobs = [
        (
            batch.pick(*subject.roles[1:], CLUSTER),
            at,
            [ranking.layouts[at] for ranking in rankings],
            [[stored.pick(at) for stored in ranking.influences] for ranking in rankings],
            subject,
            tuple(shifts),
            clusters,
        )
        for at, batch in enumerate(aligned.batches)
    ]
    first, *others = engine.map(_sum_batch, jobs, "Pairing rows")
    return sum(others, first)


def _sum_batch(
    batch: Pieces,
    at: int,
    layouts: list[Pieces],
    influences: list[list[Pieces]],
    subject: Subject,
    shifts: Sequence[Array],
    clusters: int,
) -> RowSums:
    stretches = [[stretch for task in own for stretch in task[at]] for own in influences]
    sorted_as = [layout[_LAYOUT] for layout in layouts]
    return sum_rows(
        stretches,
        shifts,
        sorted_as,
        subject.is_positive(batch),
        batch.get(WEIGHT),
        batch.get(CLUSTER),
        clusters,
    )
