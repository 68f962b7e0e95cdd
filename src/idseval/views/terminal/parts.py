"""Building blocks. All text goes through `plain`, so none is read as markup or escape codes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from idseval.results.model import Measure
from idseval.views import text

Parts: TypeAlias = Iterator[RenderableType]
MOST_ROWS = 12
_DETECTORS_PER_TABLE = 3


def plain(content: object, style: str = "") -> Text:
    return content if isinstance(content, Text) else Text(text.printable(content), style)


def measure(found: Measure | None) -> Text:
    if found is None:
        return plain("")
    return Text.assemble(plain(text.value(found)), plain(f" ({note})" if (note := text.bounds(found)) else "", "dim"))


def table(
    title: str,
    headings: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    more: int = 0,
    numeric: bool = False,
) -> RenderableType:
    """`more` counts the rows that were left off."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="", collapse_padding=True)
    for at, heading in enumerate(headings):
        grid.add_column(plain(heading), overflow="fold", justify="right" if numeric and at else "left")
    for row in rows:
        grid.add_row(*map(plain, row))
    return Group(plain(title, "bold"), grid, *[plain(f"and {more:,} more in the JSON", "dim")] * (more > 0))


def side_by_side(
    title: str, corner: str, columns: Mapping[str, Mapping[str, object]], most: int | None = None
) -> Parts:
    """Detectors as columns, in as many tables as it takes to stay readable."""
    filled = [name for name, column in columns.items() if column]
    for start in range(0, len(filled), _DETECTORS_PER_TABLE):
        names = filled[start : start + _DETECTORS_PER_TABLE]
        keys = list(dict.fromkeys(key for name in names for key in columns[name]))
        rows = [[key, *(columns[name].get(key, "") for name in names)] for key in keys[:most]]
        yield table(title, [corner, *names], rows, more=len(keys) - len(rows))
