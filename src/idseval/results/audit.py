"""The audit of a data set, and its findings."""

from collections.abc import Iterator, Mapping

import numpy as np

from idseval.align.dataset import Dataset
from idseval.align.labels import is_any_attack, key_of
from idseval.engine.threads import in_parallel
from idseval.errors import plural, quote
from idseval.results.model import Finding
from idseval.results.phrases import joined, percent
from idseval.results.research_values import Audit, Conflicts, TellingColumn
from idseval.tally.duplicates import clashes, distinct_pairs, first_alike
from idseval.tally.separation import separation
from idseval.typedefs import Array

_GIVES_AWAY = 0.99
_COLUMNS_SHOWN = 5
_ROWS_OF_EACH_CLASS = 5
"""With fewer, some column is likely to separate the classes by chance."""


def feature_vectors(data: Dataset) -> Array:
    """For each row, the first row with the same features."""
    columns = [data.columns[name] for name in data.features]
    return first_alike([part for own in columns for part in (own.values, own.unreadable) if part is not None])


def in_training(codes: Array, in_test: Array) -> Array:
    """Whether each row's code, of a vector or a label, is that of some training row."""
    trained = np.zeros(codes.max() + 1, bool)
    trained[codes[~in_test]] = True
    found: Array = trained[codes]
    return found


def has_unseen_label(data: Dataset) -> Array:
    """Whether each row has a label that training lacks. A bare `attack` on either side may stand for any name."""
    codes, classes = data.labels.codes, data.classes
    unseen: Array = ~in_training(codes, data.in_test)
    if classes.is_attack is not None and unseen.any():
        is_attack = classes.is_attack[classes.codes]
        is_bare = np.array([is_any_attack(key_of(name)) and name != 1 for name in data.labels.names])[codes]
        trained = is_attack & ~data.in_test
        if trained.any():
            unseen &= ~(is_attack if is_bare[trained].all() else is_bare)
    return unseen


def examine(data: Dataset, vectors: Array, times: Array | None) -> Audit:
    """`times` are numbers in the order of time, with NaN for gaps."""
    test, training = data.in_test, ~data.in_test
    distinct, conflicts = _side(data, vectors, training)
    shared = int(training.sum()), distinct, conflicts, data.features, data.not_features, _telling(data, vectors)
    if not test.any():
        return Audit(*shared)
    test_distinct, test_conflicts = _side(data, vectors, test)
    labels = data.labels
    unseen = np.bincount(labels.codes[has_unseen_label(data)], minlength=len(labels.names))
    later = None
    if times is not None and not np.isnan(times[test]).all():
        later = int((times[training] > np.nanmin(times[test])).sum())
    return Audit(
        *shared,
        int(test.sum()),
        test_distinct,
        int(in_training(vectors, test)[test].sum()),
        test_conflicts,
        {str(labels.names[code]): int(unseen[code]) for code in np.argsort(-unseen, kind="stable") if unseen[code]},
        later,
    )


def _side(data: Dataset, vectors: Array, rows: Array) -> tuple[int, Conflicts]:
    """The distinct rows and the conflicts among these rows."""
    own, codes = vectors[rows], data.classes.codes[rows]

    def clashing(labels: Array) -> tuple[int, int, float]:
        several, their_rows, errors = clashes(*distinct_pairs(own, labels))
        return several, their_rows, 1 - errors / len(own)

    binary = None if data.classes.is_attack is None else clashing(data.classes.is_attack[codes])[2]
    return len(distinct_pairs(own, data.labels.codes[rows])[0]), Conflicts(*clashing(codes), binary)


def _telling(data: Dataset, vectors: Array) -> list[TellingColumn]:
    """Copies of a row would vouch for one another, so each distinct training row counts once."""
    if data.classes.is_attack is None:
        return []
    training = np.flatnonzero(~data.in_test)
    is_attack = data.classes.is_attack[data.classes.codes[training]]
    _, firsts = np.unique(2 * vectors[training] + is_attack, return_index=True)
    if _rarer(is_attack[firsts]) < _ROWS_OF_EACH_CLASS:  # a few codes, with all the evidence in their counts
        firsts = np.arange(len(training))
    rows, is_attack = training[firsts], is_attack[firsts]
    if _rarer(is_attack) < _ROWS_OF_EACH_CLASS:
        return []

    def judge(name: str) -> TellingColumn:
        score, rule = separation(data.columns[name].values.gather(rows), is_attack)
        return TellingColumn(name, score, rule, name not in data.not_features, score >= _GIVES_AWAY)

    ranked = sorted(in_parallel(judge, list(data.columns)), key=lambda own: -own.balanced_accuracy)
    return [own for at, own in enumerate(ranked) if at < _COLUMNS_SHOWN or own.gives_label_away]


def _rarer(is_attack: Array) -> int:
    return int(np.bincount(is_attack, minlength=2).min())


def _share(part: int, whole: int, rows: str) -> str:
    return f"{part:,} of {whole:,} {rows} ({percent(part / whole)})"


def faults(audit: Audit) -> Iterator[Finding]:
    """What would make a score on these rows mislead, the worst first."""
    if audit.test_rows and (seen := audit.test_rows_seen_in_training):
        yield Finding(
            "test_rows_seen_in_training",
            f"{_share(seen, audit.test_rows, 'test rows')} have the features of a training row, so a score on "
            "them measures memory. Report the score on the novel rows too.",
        )
    for is_feature, advice in ((True, "Check that a real network shows this"), (False, "Keep this out of any model")):
        if names := [
            quote(own.column) for own in audit.telling_columns if own.gives_label_away and own.is_feature == is_feature
        ]:
            yield Finding(
                "column_gives_label_away",
                f"{joined(names)} {'gives' if len(names) == 1 else 'each give'} the label away: one column alone "
                f"reaches a balanced accuracy of {_GIVES_AWAY} or more. {advice}"
                + ", or leave it out with --ignore COLUMN." * is_feature
                + "." * (not is_feature),
            )
    if later := audit.training_rows_later_than_test:
        yield Finding(
            "training_later_than_test",
            f"{_share(later, audit.rows, 'training rows')} are later than the first test row, so a model learns "
            "from the future. Split by time.",
        )
    sides = [("training rows" if audit.test_rows else "rows", audit.rows, audit.distinct_rows, audit.conflicts)]
    if audit.test_rows and audit.test_distinct_rows and audit.test_conflicts:
        sides.append(("test rows", audit.test_rows, audit.test_distinct_rows, audit.test_conflicts))
    if copies := [_share(rows - distinct, rows, what) for what, rows, distinct, _ in sides if distinct < rows]:
        yield Finding(
            "duplicate_rows",
            f"{joined(copies)} repeat another. Copies weigh on every score, and make its interval look too narrow.",
        )
    for what, _, _, conflicts in sides:
        if conflicts.vectors:
            yield Finding(
                "conflicting_labels",
                f"Among the {what}, several labels stand on the same features for "
                f"{plural(conflicts.vectors, 'feature vector')} ({conflicts.rows:,} rows), so no model can name "
                f"more than {percent(conflicts.best_accuracy)} of the labels correctly.",
            )
    if audit.test_rows and (unseen := audit.test_only_classes):
        yield Finding(
            "test_only_classes",
            f"{_share(sum(unseen.values()), audit.test_rows, 'test rows')} have a label that training lacks: "
            f"{joined(list(unseen))}.",
        )


def reading_notes(data: Dataset, left_out: Mapping[str, Mapping[str, int]]) -> Iterator[Finding]:
    """What was left out of each named table, and which feature cells could not be read."""
    for name, reasons in left_out.items():
        if reasons:
            counted = joined([f"{rows:,} {reason}" for reason, rows in reasons.items()])
            yield Finding("rows_left_out", f"Left out of {name}: {counted}.")
    for name in data.features:
        if (cells := data.columns[name].unreadable) is not None and len(rows := cells.is_not_null().arg_true()):
            yield Finding(
                "unreadable_feature",
                f"{data.place(rows[0], name)}: {quote(cells[rows[0]])} is not a number, as the column's other cells "
                f"are ({plural(len(rows), 'cell')} in all). Models take such a cell as a gap.",
            )
