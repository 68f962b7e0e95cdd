"""A labelled table in memory, with its test table if it has one: what `audit` and `baseline` work on."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from idseval.align import features
from idseval.align.fields import TRUTH, Field, Missing
from idseval.align.recode import Recoder
from idseval.align.scheme import MISSING, UNLABELLED, Scheme, resolve
from idseval.align.survey import Survey, labelled_rows
from idseval.align.vocabulary import Meaning, Vocabulary
from idseval.engine.progress import tracked
from idseval.engine.threads import in_parallel
from idseval.errors import InputError, plural, quote
from idseval.read.arrays import Coded
from idseval.read.chunk import Chunk, Kind
from idseval.read.table import Table
from idseval.read.whole import Places, Typed, check_marks, in_doubt, joined, likely_kinds, typed
from idseval.typedefs import Array, Label


@dataclass(frozen=True)
class Labels:
    """`codes` index `names`. `is_attack` speaks of the names, and is None if nothing says what is benign."""

    codes: Array
    names: list[Label]
    is_attack: Array | None


@dataclass(frozen=True)
class Dataset:
    """The labelled rows: those of the first table, then those of the test table.

    `classes` are the labels after any mapping, and `labels` before it. `raw` holds columns as they were read.
    """

    columns: dict[str, Typed]
    not_features: dict[str, str]
    raw: dict[str, pl.Series]
    labels: Labels
    classes: Labels
    in_test: Array
    left_out: list[Counter[str]]
    """For each table, the rows that are not here."""
    _places: Places
    _kept: Array

    @property
    def features(self) -> list[str]:
        return [column for column in self.columns if column not in self.not_features]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.columns[column].values for column in self.features])

    def place(self, row: int, column: str) -> str:
        return self._places(int(self._kept[row]), column)


@dataclass
class _Loaded:
    chunks: list[Chunk] = field(default_factory=list)
    labels: list[Coded] = field(default_factory=list)
    survey: Survey = field(default_factory=Survey)

    def column(self, name: str) -> pl.Series:
        return joined([chunk.frame[name] for chunk in self.chunks])


def load(
    tables: Sequence[tuple[Table, Field]],
    meaning: Meaning,
    missing: Missing,
    *,
    set_aside: Mapping[str, str],
    insisted: Collection[str],
    raw: Collection[str],
) -> Dataset:
    """Read one or two tables, each with its truth. Columns are features unless they are `set_aside`, with a
    reason, or look unfit; `insisted` ones are features whatever they look like.
    """
    (table, truth), *others = tables
    names = [column for column in table.columns if column not in (truth.column, truth.category)]
    first = _read(table, truth, names, raw)
    cells = {name: first.column(name) for name in dict.fromkeys([*names, *raw])}
    unfit = features.by_name(table) | dict(set_aside)
    unfit |= {name: features.TIME for name in names if cells[name].dtype.is_temporal()}
    unfit = {name: unfit[name] for name in names if name in unfit and name not in insisted}
    names = [name for name in names if not cells[name].dtype.is_nested()]

    loaded = [first]
    for other, other_truth in others:
        shared = [name for name in cells if name in raw or (name in names and name not in unfit)]
        loaded.append(second := _read(other, other_truth, shared, raw))
        for name, own in cells.items():
            absent = own.clear(second.survey.rows)
            cells[name] = joined([own, second.column(name) if name in shared else absent])

    places, own_rows = Places([chunk for part in loaded for chunk in part.chunks]), first.survey.rows
    made = in_parallel(lambda name: typed(cells[name], partial(places, column=name), own_rows), names)
    columns = dict(zip(names, made, strict=True))
    candidates = [name for name in names if name not in unfit]
    for rows in (slice(0, own_rows), slice(own_rows, None)):
        check_marks(cells, {name: columns[name] for name in candidates}, places, rows)
    odd = {name: features.by_content(columns[name].values.head(own_rows)) for name in candidates}
    unfit |= {name: reason for name, reason in odd.items() if reason and name not in insisted}
    check_features(table, names, unfit)

    labels, classes = _settle_labels(loaded, f"{table.name}, column {quote(truth.column)}", meaning, missing)
    in_test, is_kept = np.arange(len(labels.codes)) >= own_rows, (labels.codes >= 0) & (classes.codes >= 0)
    left_out = []
    for is_test, (part, (source, _)) in enumerate(zip(loaded, tables, strict=True)):
        dropped = np.minimum(labels.codes, classes.codes)[(in_test == is_test) & ~is_kept]
        reasons = {"unlabelled": int((dropped == UNLABELLED).sum()), "missing truth": int((dropped == MISSING).sum())}
        if len(dropped) == part.survey.rows:
            raise InputError(f"{source.name} has no labelled row. If a label stands for benign flows, use --benign.")
        left_out.append(part.survey.left_out + Counter(reasons))

    def kept(values: pl.Series) -> pl.Series:
        return values if is_kept.all() else values.filter(is_kept)

    return Dataset(
        {
            name: Typed(kept(own.values), None if own.unreadable is None else kept(own.unreadable))
            for name, own in columns.items()
        },
        unfit,
        {name: kept(cells[name]) for name in raw},
        replace(labels, codes=labels.codes[is_kept]),
        replace(classes, codes=classes.codes[is_kept]),
        in_test[is_kept],
        left_out,
        places,
        np.flatnonzero(is_kept),
    )


def check_features(table: Table, columns: Collection[str], unfit: Mapping[str, str]) -> None:
    if all(column in unfit for column in columns):
        reasons = ", ".join(f"{quote(column)} ({reason})" for column, reason in unfit.items())
        way_out = f" Set aside: {reasons}. Name one with --feature COLUMN to use it all the same." * bool(unfit)
        raise InputError(f"{table.name} has no feature beside its labels.{way_out}")


def _read(table: Table, truth: Field, columns: Sequence[str], as_text: Collection[str]) -> _Loaded:
    text: dict[str, Kind] = dict.fromkeys(as_text, "text")
    truths: dict[str, Kind] = dict.fromkeys(filter(None, (truth.column, truth.category)), "text")
    kinds = (likely_kinds(table, columns) if columns else {}) | text | truths
    loaded = _Loaded()
    for whole in tracked(table.chunks(kinds), f"Reading {table.name}"):
        chunk, coded, survey = labelled_rows(whole, truth)
        loaded.chunks.append(chunk)
        loaded.labels.append(coded)
        loaded.survey.add(survey)
    if not loaded.survey.rows:
        raise InputError(f"{table.name} has no rows.")
    if doubtful := [column for column in in_doubt(loaded.chunks) if kinds[column] != "text"]:
        return _read(table, truth, columns, [*as_text, *doubtful])
    return loaded


def _settle_labels(loaded: Sequence[_Loaded], column: str, meaning: Meaning, missing: Missing) -> tuple[Labels, Labels]:
    """One vocabulary for all tables, so that a label means the same in each."""
    survey = Survey()
    for part in loaded:
        survey.add(part.survey)
    seen = survey.labels[TRUTH]

    def coded(scheme: Scheme) -> Labels:
        recoder = Recoder({TRUTH: scheme.truth}, text_ids=False)
        codes = recoder.join([{TRUTH: own} for part in loaded for own in part.labels])[TRUTH]
        return Labels(codes.astype(np.intp), scheme.labels, scheme.is_attack)

    scheme = resolve(Vocabulary.of(column, seen, meaning), {}, meaning)
    gaps: list[Any] = [raw for raw in seen if scheme.truth[raw] == MISSING]
    if gaps and missing != "drop":
        value = gaps[0][0] if isinstance(gaps[0], tuple) else gaps[0]
        what = "the label is missing" if value in (None, "") else f"{quote(value)} cannot be read as a label"
        raise InputError(
            f"{seen[gaps[0]].place}: {what} ({plural(sum(seen[raw].rows for raw in gaps), 'row')} in all). Correct "
            "it, or leave such rows out with --missing drop, or, if it stands for benign flows, say so with --benign."
        )
    classes = coded(scheme)
    if meaning.classes is None:
        return classes, classes
    # The names under the classes are only told apart, so what --benign says of a class is no concern of theirs.
    spelled = tuple(label for label in meaning.benign if not meaning.declared([label]) <= set(meaning.classes.order))
    named = Meaning(spelled, relabel=meaning.relabel)
    return coded(resolve(Vocabulary.of(column, seen, named), {}, Meaning())), classes
