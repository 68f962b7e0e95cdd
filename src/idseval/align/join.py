"""Put other tables' columns beside the truth, by position or by id."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import polars as pl

from idseval.align.fields import ID, Missing
from idseval.align.recode import Recoder
from idseval.align.scheme import MISSING
from idseval.align.survey import Scanned, row_number_checksums
from idseval.engine.base import Job, Pieces
from idseval.errors import InputError, listing, plural, quote

_EXAMPLES = 5
_HEADER_HINT = " If a first line (such as pandas' 0) is mistaken for a value or a header, head the column y_pred."


def check_same_order(main: Scanned, other: Scanned) -> None:
    """Refuse a table that cannot be joined by position."""
    ours, theirs = main.source.table.name, other.source.table.name
    if main.survey.rows != other.survey.rows:
        near = _HEADER_HINT * (abs(main.survey.rows - other.survey.rows) == 1)
        raise InputError(
            f"{ours} has {plural(main.survey.rows, 'row')}, but {theirs} has {other.survey.rows:,} (blank lines "
            f"are not rows), so they cannot be paired by position. Join them with --id COLUMN.{near}"
        )
    for name, (values, order) in other.survey.checksums.items():
        our_values, our_order = main.survey.checksums.get(name) or row_number_checksums(main.survey.rows)
        if values == our_values and order != our_order:
            if name not in main.survey.checksums:
                raise InputError(
                    f"the index of {theirs} is shuffled, and {ours} has none to join it by. Sort it by its index "
                    "or, if the rows are already in the same order, save it with index=False."
                )
            raise InputError(
                f"column {quote(other.source.fields[name].column)} holds the same values in {ours} and in "
                f"{theirs}, in different orders, so their rows do not pair up. Join them with --id COLUMN."
            )


def _grouped(sizes: list[int], most: int) -> Iterator[range]:
    start = rows = 0
    for index, size in enumerate(sizes):
        if rows and rows + size > most:
            yield range(start, index)
            start, rows = index, 0
        rows += size
    yield range(start, len(sizes))


def jobs_by_position(main: Scanned, others: list[Scanned], batch_rows: int) -> list[Job]:
    """The arguments of `paste` for each batch: parts of `main`, and the parts of the others that overlap."""
    starts = [list(accumulate(table.sizes, initial=0)) for table in (main, *others)]
    jobs: list[Job] = []
    for group in _grouped(main.sizes, batch_rows):
        start, stop = starts[0][group.start], starts[0][group.stop]
        overlaps, skips = [], []
        for other, edges in zip(others, starts[1:], strict=True):
            first = min(int(np.searchsorted(edges, start, "right")) - 1, len(other.parts) - 1)
            overlaps.append(other.parts[first : max(int(np.searchsorted(edges, stop)), first + 1)])
            skips.append(slice(start - edges[first], stop - edges[first]))
        jobs.append((main.parts[group.start : group.stop], overlaps, skips))
    return jobs


def paste(recoder: Recoder, parts: list[Pieces], others: list[list[Pieces]], spans: list[slice]) -> Pieces:
    columns = dict(recoder.join(parts))
    for other, span in zip(others, spans, strict=True):
        columns |= {name: values[span] for name, values in recoder.join(other).items()}
    return columns


def paste_into_buckets(buckets: int, recoder: Recoder, *job: object) -> tuple[Pieces, None]:
    """Deal rows out by their id, so that each bucket can be joined alone."""
    columns = paste(recoder, *job)  # type: ignore[arg-type]
    if buckets == 1:
        return {0: columns}, None
    bucket = (columns[ID].hash() % buckets).to_numpy().astype(np.uint16 if buckets < 1 << 16 else np.uint32)
    order = bucket.argsort(kind="stable")
    rows = np.split(order, np.cumsum(np.bincount(bucket, minlength=buckets))[:-1])
    return {at: {name: values[some] for name, values in columns.items()} for at, some in enumerate(rows)}, None


@dataclass
class IdFaults:
    """Counts and examples of ids, under a fault and the index of the table that has it."""

    counts: dict[tuple[str, int], int] = field(default_factory=dict)
    examples: dict[tuple[str, int], list[object]] = field(default_factory=dict)

    def note(self, fault: str, table: int, ids: pl.Series) -> None:
        if len(ids):
            self.counts[fault, table] = len(ids)
            self.examples[fault, table] = ids.bottom_k(_EXAMPLES).sort().to_list()

    def add(self, other: "IdFaults") -> None:
        for key, count in other.counts.items():
            self.counts[key] = self.counts.get(key, 0) + count
            self.examples[key] = sorted([*self.examples.get(key, []), *other.examples[key]])[:_EXAMPLES]  # type: ignore[type-var]

    def check(self, names: list[str], missing: Missing) -> list[str]:
        """Raise for the worst fault that the policy does not allow; describe ids that were passed over."""
        passed_over = []
        for fault in ("repeated", "absent", "extra"):
            for table, name in enumerate(names):
                if count := self.counts.get((fault, table)):
                    ids = f"{plural(count, 'id')} (such as {listing(self.examples[fault, table])})"
                    if fault == "repeated":
                        raise InputError(f"{name} repeats {ids}, so rows cannot be paired. Choose a unique --id.")
                    if fault == "extra":
                        passed_over.append(f"{name} has {ids} that {names[0]} lacks.")
                    if missing == "error" and fault == "absent":
                        raise InputError(
                            f"{name} lacks {ids} of {names[0]}. Leave those flows out with --missing drop, "
                            "or count them as not flagged with --missing unflagged."
                        )
        if passed_over and missing == "error":
            raise InputError(f"{passed_over[0]} Pass them over with --missing drop.")
        return passed_over


def join_by_id(main: Pieces, others: list[Pieces], is_labelled: pl.Series) -> tuple[Pieces, IdFaults]:
    """One bucket's rows of `main`, with the others' columns. Where an id is absent they are missing."""
    faults = IdFaults()
    ids = main[ID].rename(ID)
    for table, own in enumerate((ids, *(other[ID] for other in others))):
        if own.n_unique() < len(own):
            faults.note("repeated", table, own.filter(own.is_duplicated()).unique())
    columns = {name: values for name, values in main.items() if name != ID}
    if faults.counts:
        return {}, faults
    for table, other in enumerate(others, 1):
        theirs = other[ID].rename(ID)
        found = ids.to_frame().join(theirs.to_frame().with_row_index("row"), ID, "left", maintain_order="left")["row"]
        if found.has_nulls():
            faults.note("absent", table, ids.filter(found.is_null() & is_labelled))
        if found.count() < len(theirs):
            faults.note("extra", table, theirs.to_frame().join(ids.to_frame(), ID, "anti")[ID])
        rows = found.fill_null(len(theirs)).to_numpy()
        for name, values in other.items():
            if name != ID:
                gap = np.array([np.nan if values.dtype.kind == "f" else MISSING], values.dtype)
                columns[name] = np.concatenate([values, gap]).take(rows)
    return columns, faults
