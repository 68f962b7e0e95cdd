"""What every format's reader provides: column names, and shards that load chunks of rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeAlias

import numpy as np
import polars as pl

from idseval.errors import quote
from idseval.read import words
from idseval.typedefs import Array

Kind: TypeAlias = Literal["number", "label", "text"]
"""What a column is wanted for. It is a hint for speed: a column that does not fit comes as text."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one source. `first` numbers the first of them; `lines` numbers all, past gaps."""

    frame: pl.DataFrame
    source: str
    first: int
    unit: str = "line"
    lines: Array | None = None
    left_out: Counter[str] = field(default_factory=Counter)

    def place(self, row: int, column: str) -> str:
        """Where a cell is, in the user's terms."""
        number = self.first + row if self.lines is None else self.lines[row]
        return f"{self.source}, {self.unit} {number}, column {quote(column)}"

    def keep(self, rows: Array, left_out: Counter[str]) -> "Chunk":
        """Only the rows of this mask; the others are counted by reason."""
        lines = self.line_numbers()[rows]
        return replace(self, frame=self.frame.filter(rows), lines=lines, left_out=self.left_out + left_out)

    def line_numbers(self) -> Array:
        return np.arange(len(self.frame)) + self.first if self.lines is None else self.lines


Shard: TypeAlias = Callable[[], Chunk]


@dataclass(frozen=True)
class Portion:
    """How shards are cut: about `size` bytes each; `remote` ones are sent to workers before they load."""

    size: int = 16 << 20
    remote: bool = False
    cached: bool = False
    """Whether text comes in smaller blocks that stay in the cache. That pays where little is done for each shard."""

    @property
    def rows(self) -> int:
        return max(1, self.size // 16)

    @property
    def text_size(self) -> int:
        return min(self.size, 4 << 20) if self.cached and not self.remote else self.size


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def columns(self) -> Sequence[str]: ...

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        """Shards whose frames hold the wanted columns, in that order."""


def tidy_names(names: Sequence[object]) -> list[str]:
    """Trim column names, name the unnamed, and number those that stand twice."""
    tidy = [str(name).strip(" \t\ufeff\u00a0\"'") for name in names]
    if tidy and tidy[0] in ("", "Unnamed: 0"):
        tidy[0] = words.INDEX
    tidy = [words.INDEX if name == "__index_level_0__" else name for name in tidy]
    tidy = [name or f"(column {number})" for number, name in enumerate(tidy, 1)]
    counts, seen = Counter(tidy), Counter[str]()
    for index, name in enumerate(tidy):
        if counts[name] > 1:
            seen[name] += 1
            tidy[index] = f"{name} ({seen[name]})"
    return tidy
