"""The parts of a result that come from `audit` and `baseline`."""

from idseval.results.values import Value


class Audit(Value, frozen=True):
    rows: int
    distinct_rows: int


class Baseline(Value, frozen=True):
    training_rows: int
