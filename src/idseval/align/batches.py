"""From a plan to batches: survey the tables, settle what labels mean, join, and account for every row."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from idseval.align.fields import CLASS_SCORE, ID, PRED, TRUTH, Plan, kind_of, role
from idseval.align.join import (
    IdFaults,
    check_same_order,
    jobs_by_position,
    join_by_id,
    paste,
    paste_into_buckets,
)
from idseval.align.recode import Groups, Recoder, concatenate, groups_of
from idseval.align.scheme import MISSING, Scheme, resolve
from idseval.align.settle import Account, Decision, Settler
from idseval.align.survey import Scanned, scan
from idseval.align.vocabulary import Seen, Vocabulary
from idseval.engine.base import Engine, Pieces, Stored
from idseval.errors import InputError, plural, quote
from idseval.read.arrays import code_type

# Working memory of the hungriest later step: a fixed part, and a part for each column.
_BYTES_PER_ROW, _BYTES_PER_CELL = 64, 32
_ROWS_IN_CACHE = 2_200_000


@dataclass(frozen=True)
class Aligned:
    """Stored batches of judged rows, what their codes mean, and what became of all rows read."""

    batches: list[Stored]
    batch_rows: int
    scheme: Scheme
    groups: dict[str, Groups]
    rows_read: int
    account: Account
    passed_over: list[str]


def align(plan: Plan, engine: Engine) -> Aligned:
    cells = sum(len(source.fields) + 3 * (ID in source.fields) for source in plan.sources)
    cells += sum(len(source.rider.roles) for source in plan.sources if source.rider)
    batch_rows = engine.batch_rows(_BYTES_PER_ROW + _BYTES_PER_CELL * cells)
    if cells > 2:  # more than a truth and one detector: rows will be gathered out of order
        batch_rows = min(batch_rows, _ROWS_IN_CACHE)
    tables = [scan(source, engine, batch_rows) for source in plan.sources]
    main = tables[0]
    by_id = [table for table in tables[1:] if ID in table.source.fields]
    by_position = [table for table in tables[1:] if ID not in table.source.fields]
    for table in by_position:
        check_same_order(main, table)

    scheme = _scheme(plan, tables)
    groups = {name: groups_of(name, values) for name, values in main.survey.groups.items()}
    codes = {TRUTH: scheme.truth} | {role(PRED, name): known for name, known in scheme.predictions.items()}
    recoder = Recoder(
        codes | {name: known.codes for name, known in groups.items()},
        text_ids=any(table.survey.text_ids for table in tables),
    )
    settle = _settler(plan, scheme)
    jobs = jobs_by_position(main, by_position, batch_rows)
    if by_id:
        buckets = -(-max(table.survey.rows for table in tables) // batch_rows)
        deal = partial(paste_into_buckets, buckets, recoder)
        sides = [jobs, *(jobs_by_position(table, [], batch_rows) for table in by_id)]
        dealt = [[stored for stored, _ in engine.make(deal, side, "Sorting rows by id")] for side in sides]
        jobs = [([[stored.pick(at) for stored in side] for side in dealt], at) for at in range(buckets)]
        made = engine.make(partial(_join_and_settle, settle), jobs, "Joining by id")
    else:
        made = engine.make(partial(_paste_and_settle, settle, recoder), jobs, "Aligning rows")

    batches, account, faults = [], Account(left_out=Counter(main.survey.left_out)), IdFaults()
    for batch, (own_account, own_faults) in made:
        batches += [batch] * bool(own_account.evaluated)
        account.add(own_account)
        faults.add(own_faults)
    passed_over = faults.check([table.source.table.name for table in (main, *by_id)], plan.missing)
    # No policy makes a result of a column in which nothing can be read.
    blank = [
        name for name in account.gaps if kind_of(name) == "score" and account.evaluated and name not in account.ranges
    ]
    if blank or (plan.missing == "error" and account.gaps):
        raise _gap_error(blank or list(account.gaps), account, tables, codes)
    if not account.evaluated:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in account.left_out.items())
        raise InputError(f"no row of {main.source.table.name} is left to evaluate: {reasons}.")
    rows_read = main.survey.rows + main.survey.left_out.total()
    return Aligned(batches, batch_rows, scheme, groups, rows_read, account, passed_over)


def _paste_and_settle(settle: Settler, recoder: Recoder, *job: Any) -> tuple[Pieces, tuple[Account, IdFaults]]:
    batch, account = settle(paste(recoder, *job))
    return batch, (account, IdFaults())


def _join_and_settle(settle: Settler, sides: list[list[Pieces]], at: int) -> tuple[Pieces, tuple[Account, IdFaults]]:
    main, *others = (concatenate([part[at] for part in side]) for side in sides)
    columns, faults = join_by_id(main, others, pl.Series(main[TRUTH] >= 0))
    batch, account = settle(columns) if columns else ({}, Account())
    return batch, (account, faults)


def _scheme(plan: Plan, tables: list[Scanned]) -> Scheme:
    def vocabulary(table: Scanned, name: str, truth: Vocabulary | None = None) -> Vocabulary:
        column = f"{table.source.table.name}, column {quote(table.source.fields[name].column)}"
        return Vocabulary.of(column, table.survey.labels[name], plan.meaning, truth)

    truth = vocabulary(tables[0], TRUTH)
    predicted = {
        name.removeprefix(role(PRED, "")): vocabulary(table, name, truth)
        for table in tables
        for name in table.survey.labels
        if name != TRUTH
    }
    for name, labels in plan.class_scores.items():
        where = f"the class scores of {quote(name)}"
        predicted[name] = Vocabulary.of(where, dict.fromkeys(labels, Seen(1, where)), plan.meaning, truth)
    return resolve(truth, predicted, plan.meaning)


def _settler(plan: Plan, scheme: Scheme) -> Settler:
    unflagged = {role(PRED, name): 0 for name in scheme.predictions}
    if plan.missing == "unflagged" and scheme.names_classes:
        if not len(benign := np.flatnonzero(~scheme.attack_mask("--missing unflagged"))):
            raise InputError("--missing unflagged needs a benign class, and there is none. Use --missing drop.")
        unflagged |= {role(PRED, name): int(benign[0]) for name in scheme.names_classes}
    decisions = {
        role(PRED, name): Decision(
            [role(CLASS_SCORE, name, label) for label in labels],
            np.array([scheme.predictions[name][label] for label in labels], code_type(len(scheme.labels))),
            plan.risks.get(name),
        )
        for name, labels in plan.class_scores.items()
    }
    is_attack = scheme.attack_mask("--cost") if plan.row_prices else scheme.is_attack
    return Settler(plan.missing, is_attack, unflagged, decisions, plan.row_prices)


def _gap_error(
    roles: list[str], account: Account, tables: list[Scanned], codes: dict[str, dict[Any, int]]
) -> InputError:
    name, table = next((name, table) for name in roles for table in tables if name in table.source.fields)
    if name in table.survey.labels:
        seen = table.survey.labels[name]
        value = next(raw for raw in seen if codes[name][raw] == MISSING)
        place, value = seen[value].place, value[0] if isinstance(value, tuple) else value
    else:
        column = f"{table.source.table.name}, column {quote(table.source.fields[name].column)}"
        place, value = table.survey.gaps.get(name, (column, None))
    expected = "a label" if name in table.survey.labels else "a finite number"
    what = "the value is missing" if value in (None, "") else f"{quote(value)} cannot be read as {expected}"
    way_out = "leave such rows out with --missing drop"
    if kind_of(name) in (PRED, "score", CLASS_SCORE):
        way_out += ", or count them as not flagged with --missing unflagged"
    if name in table.survey.labels:
        way_out += ", or, if the value stands for benign flows, say so with --benign"
    elif kind_of(name) == "score" and name not in account.ranges:
        way_out = "name another column: no row has a plain number, such as 0.154, here"
    return InputError(f"{place}: {what} ({plural(account.gaps[name], 'row')} in all). Correct it, or {way_out}.")
