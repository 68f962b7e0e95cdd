"""The sections of `audit` and `baseline`."""

from idseval.results.model import Result
from idseval.views.terminal.parts import Parts, plain


def audit(result: Result) -> Parts:
    if result.audit:
        yield plain(f"{result.audit.distinct_rows:,} of {result.audit.rows:,} rows are distinct.")


def baseline(result: Result) -> Parts:
    if result.baseline:
        yield plain(f"Trained on {result.baseline.training_rows:,} rows.")
