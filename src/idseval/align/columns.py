"""Labels that are already in memory, with no rows to leave out: the way in for the array functions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from idseval import limits
from idseval.align.scheme import UNLABELLED, Scheme, resolve
from idseval.align.vocabulary import Meaning, Seen, Vocabulary, too_many_labels
from idseval.errors import InputError, quote
from idseval.read.arrays import Coded, as_labels, encode
from idseval.typedefs import Array, Column

_UNSAID = Meaning()


def meaning_of(benign: object = None, positive: object = None) -> Meaning:
    """`benign` is one label or several."""
    if benign is positive is None:
        return _UNSAID
    several = isinstance(benign, Iterable) and not isinstance(benign, str | bytes)
    labels: Any = benign if several else () if benign is None else (benign,)
    return Meaning(tuple(labels), positive)


def coded_labels(column: Column, role: str) -> Coded:
    coded = encode(column)
    if len(coded.values) > limits.CLASSES:
        used, codes = np.unique(coded.codes, return_inverse=True)
        if len(used) > limits.CLASSES:
            raise too_many_labels(role)
        return Coded(codes, [coded.values[code] for code in used])
    return coded


def vocabulary(
    role: str, values: Sequence[Any], rows: Array, meaning: Meaning, truth: Vocabulary | None = None
) -> Vocabulary:
    """The vocabulary of a column whose distinct `values` occur in so many `rows` each."""
    seen: dict[Any, Seen] = {}
    for value, count in zip(values, rows.tolist(), strict=True):
        if count:
            seen[value] = Seen(count + (seen[value].rows if value in seen else 0), role)
    return Vocabulary.of(role, seen, meaning, truth)


def lookup(role: str, values: Sequence[Any], codes: dict[Any, int], column: Callable[[], Coded]) -> Array:
    """Each value's code. One that is missing or unlabelled is an error that names its first row."""
    table = np.array([codes.get(value, 0) for value in values], np.intp)
    if len(bad := np.flatnonzero(table < 0)):
        coded = column()
        rows = coded.codes == list(map(repr, coded.values)).index(repr(values[bad[0]]))  # NaN equals nothing
        what = "unlabelled" if table[bad[0]] == UNLABELLED else "missing or unreadable"
        raise InputError(
            f"{role}, row {rows.argmax()} (counting from 0): {quote(values[bad[0]])} is {what}. "
            "Remove such rows, or call idseval.evaluate(..., missing='drop'), which counts what it leaves out."
        )
    return table


def attack_flags(truth: Column, meaning: Meaning) -> Array:
    """Whether each row is an attack."""
    labels = as_labels(truth, "truth")
    if not (isinstance(labels, Coded) or meaning.benign or meaning.positive is not None):
        if labels.dtype.kind == "b":
            return labels
        if labels.view(f"u{labels.itemsize}").max() <= 1:  # unsigned, a negative label is huge
            return labels.astype(bool)
    coded = coded_labels(labels, "truth")
    rows = np.bincount(coded.codes, minlength=len(coded.values))
    scheme: Scheme = resolve(vocabulary("truth", coded.values, rows, meaning), {}, meaning)
    codes = lookup("truth", coded.values, scheme.truth, lambda: coded)
    flags: Array = scheme.attack_mask("a curve")[codes].take(coded.codes)
    return flags
