"""The tables of `audit` and `baseline`."""

from collections.abc import Callable, Iterator

from idseval.results.model import Result
from idseval.views.tables.cells import Row


def audit(result: Result) -> Iterator[Row]:
    if own := result.audit:
        yield {"Rows": own.rows, "Distinct": own.distinct_rows}


TABLES: dict[str, tuple[str, Callable[[Result], Iterator[Row]]]] = {"audit": ("Rows", audit)}
