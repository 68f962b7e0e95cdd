"""A section of a result: one table, and how the terminal and the page show it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from idseval.result.model import Result
from idseval.views.sections.cells import Cell, Grid, Row

Rows: TypeAlias = Callable[[Result], Iterator[Row]]
Condition: TypeAlias = Callable[[Result], bool]


def always(_: Result) -> bool:
    return True


def never(_: Result) -> bool:
    return False


class InTerminal(NamedTuple):
    layout: Literal["rows", "side by side", "matrices"] = "rows"
    """Side by side, the first cell of each row heads a column."""
    most: int | None = 12
    keys: tuple[str, ...] = ()
    """Side by side, the headings that say what a row is about. With none, each heading becomes a row."""
    rows: Rows | None = None
    """Fewer rows than the section's own."""
    when: Condition = always
    about: Callable[[Result], str] | None = None
    """Words to follow the title."""


class OnPage(NamedTuple):
    part: str
    note: str | None = None
    is_open: Condition | None = None
    """With none, it cannot be folded away."""
    when: Condition = always


@dataclass(frozen=True)
class Section:
    """Every section can be exported under its `name`."""

    name: str
    title: str
    rows: Rows
    terminal: InTerminal | None = None
    page: OnPage | None = None
    split_by: tuple[str, ...] = ()
    """The headings for each of whose values the terminal and the page show a table of its own."""

    def grid(self, result: Result, most: int | None = None) -> Grid:
        return Grid.of(self.title, self.rows(result), most)

    def split(
        self, rows: Iterator[Row], most: int | None, without: Collection[str] = ()
    ) -> Iterator[tuple[list[Cell], Grid]]:
        """Each table, with its values of `split_by`."""
        for values, some in groupby(rows, lambda row: [row[heading] for heading in self.split_by]):
            yield values, Grid.of(self.title, some, most, (*self.split_by, *without))
