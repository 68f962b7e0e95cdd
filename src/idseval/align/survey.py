"""The first pass: load each shard once, keep its columns compactly, and note what they hold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from idseval import limits
from idseval.align.fields import BY, TRUTH, Field, Source, kind_of
from idseval.align.labels import clean
from idseval.align.vocabulary import Seen, not_a_label, too_many_labels
from idseval.engine.base import Engine, Pieces, Stored
from idseval.engine.threads import blocks
from idseval.errors import InputError, quote
from idseval.read import words
from idseval.read.arrays import Coded, code_type
from idseval.read.chunk import Chunk, Kind, Portion, Shard
from idseval.read.series import encode_series, parse_ids, parse_numbers
from idseval.read.times import parse_times
from idseval.typedefs import Array

_KINDS: dict[str, Kind] = {"score": "number", "amount": "number"}
_WRAP = 1 << 64


@dataclass
class Survey:
    """What the rows of one table hold, by role. Surveys of consecutive shards add up."""

    rows: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    labels: dict[str, dict[Any, Seen]] = field(default_factory=dict)
    groups: dict[str, dict[Any, None]] = field(default_factory=dict)
    gaps: dict[str, tuple[str, object]] = field(default_factory=dict)
    """The place and the value of the first cell that is missing or unreadable."""
    text_ids: bool = False
    checksums: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each witness, a sum over its values and one that also depends on their order."""

    def add(self, later: "Survey") -> None:
        for name, seen in later.labels.items():
            known = self.labels.setdefault(name, {})
            for value, (rows, place) in seen.items():
                known[value] = (
                    Seen(known[value].rows + rows, known[value].place) if value in known else Seen(rows, place)
                )
        for name, values in later.groups.items():
            self.groups.setdefault(name, {}).update(values)
        for name, (plain, ordered) in later.checksums.items():
            old_plain, old_ordered = self.checksums.get(name, (0, 0))
            self.checksums[name] = (
                (old_plain + plain) % _WRAP,
                (old_ordered + ordered + plain * self.rows) % _WRAP,
            )
        self.gaps = later.gaps | self.gaps
        self.left_out += later.left_out
        self.text_ids |= later.text_ids
        self.rows += later.rows


@dataclass(frozen=True)
class Scanned:
    """A table's stored parts, the number of rows in each, and its survey."""

    source: Source
    parts: list[Stored]
    sizes: list[int]
    survey: Survey


def scan(source: Source, engine: Engine, batch_rows: int) -> Scanned:
    """Read a table's columns through the engine."""
    wanted: dict[str, Kind] = {}
    for use in source.fields.values():
        for column in filter(None, (use.column, use.category)):
            kind = "text" if use.window else _KINDS.get(use.use, "label")
            wanted[column] = kind if wanted.get(column, kind) == kind else "text"
    rider = source.rider
    for column, kind in (rider.wanted if rider else {}).items():
        wanted[column] = kind if wanted.get(column, kind) == kind else "text"
    is_light = rider is None and all(use.use != "group" for use in source.fields.values())
    portion = Portion(min(Portion.size, max(1 << 12, batch_rows * 16)), engine.remote, is_light)
    jobs = ((shard, source.fields, rider and rider.look) for shard in source.table.shards(wanted, portion))
    scanned = Scanned(source, [], [], Survey())
    for part, (survey, note) in engine.make(_scan_shard, jobs, f"Reading {source.table.name}"):
        scanned.parts.append(part)
        scanned.sizes.append(survey.rows)
        scanned.survey.add(survey)
        _check_limits(scanned.survey, source)
        if rider:
            rider.take(note)
    if not scanned.survey.rows:
        raise InputError(f"{source.table.name} has no rows.")
    return replace(scanned, parts=rider.finish(scanned.parts, engine)) if rider else scanned


def _check_limits(survey: Survey, source: Source) -> None:
    for name, seen in survey.labels.items():
        if len(seen) > limits.CLASSES:
            raise too_many_labels(f"{source.table.name}, column {quote(source.fields[name].column)}")
    for name, values in survey.groups.items():
        what, limit = ("slices", limits.SLICES) if kind_of(name) == BY else ("groups", limits.CLUSTERS)
        if len(values) > limit:
            raise InputError(
                f"column {quote(source.fields[name].column)} has more than {limit:,} distinct values, the limit "
                f"for {what}. Choose a coarser column; for times, add a window, as in start:1h."
            )


def _scan_shard(
    shard: Shard, fields: dict[str, Field], look: Callable[[Chunk], tuple[Pieces, Any]] | None
) -> tuple[Pieces, tuple[Survey, Any]]:
    chunk = shard()
    labels = {name: _encode_labels(chunk, use) for name, use in fields.items() if use.use == "label"}
    chunk, labels = _without_other_rows(chunk, labels, fields)
    survey = Survey(len(chunk.frame), chunk.left_out)
    pieces: Pieces = dict(labels)
    for name, use in fields.items():
        cells = chunk.frame[use.column]
        is_gap: Array | None = None
        if use.use == "label":
            survey.labels[name] = _count_labels(labels[name], chunk, use.column)
        elif use.use == "group":
            pieces[name] = coded = _encode_groups(chunk, use)
            used = np.bincount(coded.codes, minlength=len(coded.values)).tolist()
            survey.groups[name] = dict.fromkeys(value for value, rows in zip(coded.values, used, strict=True) if rows)
        elif use.use == "witness":
            survey.checksums[name] = _checksums(cells)
        elif use.use == "id":
            pieces[name] = ids = parse_ids(cells)
            survey.text_ids = ids.dtype == pl.String
            if ids.has_nulls():
                raise InputError(f"{chunk.place(ids.is_null().arg_true()[0], use.column)}: the id is missing.")
        else:
            pieces[name], is_gap = _numbers(chunk, use)
        if is_gap is not None:
            row = int(is_gap.argmax())
            survey.gaps[name] = chunk.place(row, use.column), cells[row]
    more, note = look(chunk) if look else ({}, None)
    return pieces | more, (survey, note)


def _checksums(cells: pl.Series) -> tuple[int, int]:
    hashes = parse_ids(cells).hash().to_numpy()
    return int(hashes.sum()), int(hashes @ np.arange(len(hashes), dtype=np.uint64))


def row_number_checksums(rows: int) -> tuple[int, int]:
    """The checksums of the index that pandas gives a table of so many rows."""
    survey = Survey()
    for block in blocks(slice(0, rows), Portion().rows):
        numbers = pl.int_range(block.start, block.stop, eager=True)
        survey.add(Survey(len(numbers), checksums={words.INDEX: _checksums(numbers)}))
    return survey.checksums[words.INDEX]


def labelled_rows(chunk: Chunk, truth: Field) -> tuple[Chunk, Coded, Survey]:
    """A chunk's flows with all their columns, their truth, and the survey of that truth."""
    chunk, labels = _without_other_rows(chunk, {TRUTH: _encode_labels(chunk, truth)}, {TRUTH: truth})
    seen = _count_labels(labels[TRUTH], chunk, truth.column)
    return chunk, labels[TRUTH], Survey(len(chunk.frame), chunk.left_out, {TRUTH: seen})


def _encode_labels(chunk: Chunk, use: Field) -> Coded:
    cells = chunk.frame[use.column]
    if cells.head(2 * limits.CLASSES).n_unique() > limits.CLASSES:  # spare hashing a million scores
        raise too_many_labels(f"{chunk.source}, column {quote(use.column)}")
    coded = encode_series(cells)
    if use.category is None:
        return coded
    names = encode_series(chunk.frame[use.category])
    pairs = encode_series(pl.Series(coded.codes.astype(np.int64) * len(names.values) + names.codes))
    both = [divmod(pair, len(names.values)) for pair in pairs.values]
    return Coded(pairs.codes, [(coded.values[label], names.values[name]) for label, name in both])


def _without_other_rows(
    chunk: Chunk, labels: dict[str, Coded], fields: dict[str, Field]
) -> tuple[Chunk, dict[str, Coded]]:
    """Leave out rows whose label shows them to be totals, rules or headers, whatever the format."""
    for name in list(labels):
        coded = labels[name]
        values = (value[0] if isinstance(value, tuple) else value for value in coded.values)
        reasons = [words.no_flow_reason(value, fields[name].column) for value in values]
        if any(reasons):
            is_flow = np.array([reason is None for reason in reasons])[coded.codes]
            chunk = chunk.keep(is_flow, Counter(str(reasons[code]) for code in coded.codes[~is_flow]))
            labels = {other: column[is_flow] for other, column in labels.items()}
    return chunk, labels


def _count_labels(coded: Coded, chunk: Chunk, column: str) -> dict[Any, Seen]:
    if coded.values == [0, 1]:  # the usual case, and one that no message has to point into
        ones = int(np.count_nonzero(coded.codes))
        counts, first = [len(coded) - ones, ones], [0, int(coded.codes.argmax()) if ones else 0]
    else:
        counts = np.bincount(coded.codes, minlength=len(coded.values)).tolist()
        first = coded.first_rows().tolist()
    seen: dict[Any, Seen] = {}
    for row, rows, value in sorted(zip(first, counts, coded.values, strict=True), key=lambda item: item[0]):
        if rows:
            if isinstance(clean(value), float):
                raise not_a_label(chunk.place(row, column), value)
            seen[value] = Seen(rows, chunk.place(row, column))
    return seen


def _encode_groups(chunk: Chunk, use: Field) -> Coded:
    cells = chunk.frame[use.column]
    if use.window is None:
        return encode_series(cells)
    place = partial(chunk.place, column=use.column)
    times = parse_times(cells, place, day_first=use.day_first, time_format=use.time_format)
    coded = encode_series(times.dt.truncate(use.window).dt.epoch("s"))
    starts = pl.from_epoch(pl.Series(coded.values, dtype=pl.Int64)).dt.strftime("%Y-%m-%d %H:%M:%S")
    return Coded(coded.codes.astype(code_type(len(starts))), starts.to_list())


def _numbers(chunk: Chunk, use: Field) -> tuple[Array, Array | None]:
    """A column's numbers with NaN for its gaps, and which rows those are, if any."""
    numbers = parse_numbers(chunk.frame[use.column], partial(chunk.place, column=use.column))
    if use.use == "amount" and (numbers < 0).any():
        row = int((numbers < 0).argmax())
        raise InputError(f"{chunk.place(row, use.column)}: {numbers[row]:g} is negative, but must be 0 or more.")
    finite = np.isfinite(numbers)
    return (numbers, None) if finite.all() else (np.where(finite, numbers, np.nan), ~finite)
