"""`audit`: find what would make a score on a data set meaningless."""

from collections import Counter
from typing import Any

from idseval.align.fields import Missing
from idseval.api.datasets import Tables
from idseval.api.delivery import Delivery
from idseval.api.options import command_line, paths_among
from idseval.api.report import Report
from idseval.engine.progress import announce
from idseval.errors import plural
from idseval.results.audit import examine, faults, feature_vectors, reading_notes
from idseval.results.model import Finding, Result, Rows


def audit(
    data: Any,
    *,
    test: Any = None,
    truth: str | None = None,
    category: str | None = None,
    benign: Any = None,
    positive: Any = None,
    classes: Any = None,
    ignore: Any = None,
    feature: Any = None,
    time: str | None = None,
    time_format: str | None = None,
    missing: Missing = "error",
    json: Any = None,
    html: Any = None,
) -> Report:
    """Check labelled rows, and any `test` rows against them, for copies, conflicts and leaks.

    Both are paths, globs or frames. The keywords are the options of `idseval audit`.
    """
    command = command_line(audit, data, dict(locals()))
    delivery = Delivery.prepare(json=json, html=html)
    tables = Tables.open(data, test, truth, category, time, time_format)
    inputs = [*tables.paths, *paths_among(classes)]
    delivery.protect(inputs)
    rows = tables.load(
        benign=benign, positive=positive, classes=classes, missing=missing, ignore=ignore, feature=feature
    )

    announce("Comparing rows")
    notes = [*reading_notes(rows, tables.left_out(rows)), *tables.notes()]
    found = examine(rows, feature_vectors(rows), None if test is None else tables.times(rows, notes))
    if not found.telling_columns:
        why = "--benign does not say what is benign" if rows.classes.is_attack is None else "one class has too few rows"
        notes.append(Finding("columns_not_checked", f"No column was checked for giving the label away: {why}."))
    problems = list(faults(found))
    kinds = len({problem.code for problem in problems})
    verdict = f"The audit found {plural(kinds, 'kind')} of fault that can make a score on these rows mislead."
    left_out, kept = sum(rows.left_out, Counter[str]()), len(rows.in_test)
    result = Result(
        format=1,
        rows=Rows(kept + left_out.total(), kept, dict(sorted(left_out.items()))),
        findings=[*problems, *notes],
        verdict=[verdict if kinds else "The audit found none of the faults that it checked for."],
        audit=found,
        settings=tables.settings(rows, command),
    )
    return delivery.deliver(result, inputs)
