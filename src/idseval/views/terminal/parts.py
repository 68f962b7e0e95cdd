"""Building blocks. All text goes through `plain`, so none is read as markup or escape codes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from idseval.result.values import Measure
from idseval.views import text
from idseval.views.sections.cells import Cell, written

_STYLES = {"passed": "green", "FAILED": "bold red"}


def plain(content: object, style: str = "") -> Text:
    return Text(text.printable(content), style)


def styled(cell: Cell) -> Text:
    if not isinstance(cell, Measure):
        return plain(written(cell), _STYLES.get(str(cell), ""))
    return Text.assemble(plain(text.value(cell)), plain(f" ({note})" if (note := text.bounds(cell)) else "", "dim"))


def table(
    title: str, headings: Sequence[object], rows: Iterable[Sequence[Text]], *, more: int = 0, numeric: bool = False
) -> RenderableType:
    """`more` counts the rows that were left off."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="", collapse_padding=True)
    for at, heading in enumerate(headings):
        grid.add_column(plain(heading), overflow="fold", justify="right" if numeric and at else "left")
    for row in rows:
        grid.add_row(*row)
    footer = [plain(f"and {more:,} more in the JSON", "dim")] if more else []
    return Group(plain(title, "bold"), grid, *footer)
