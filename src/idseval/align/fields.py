"""Which column of which table plays which role in a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from idseval.align.vocabulary import Meaning
from idseval.engine.base import Engine, Pieces, Stored
from idseval.read.chunk import Chunk, Kind
from idseval.read.table import Table
from idseval.typedefs import Array

Use = Literal["label", "score", "amount", "group", "id", "witness"]
Missing = Literal["error", "drop", "unflagged"]

# A batch is a dict of arrays under these roles, and under those that `role` makes.
TRUTH, ATTACK, WEIGHT, CLUSTER, INCIDENT, ID = "truth", "attack", "weight", "cluster", "incident", "id"
PRICE = "price"
"""What an error on this row would cost, where prices come from columns."""
PRED, SCORE, CLASS_SCORE, BY = "pred", "score", "class score", "by"
MARK = "mark"
"""Numbers the flows that have an alert from 1; 0 for the others."""
BEGAN = "began"
"""When a flow of a whole attack began."""


def role(kind: str, *names: object) -> str:
    """The role of a detector's column, or of a slicing."""
    return "\x1f".join((kind, *map(str, names)))


def kind_of(name: str) -> str:
    return name.partition("\x1f")[0]


@dataclass(frozen=True)
class Field:
    """One column and its use. A witness only shows whether two tables' rows are in the same order."""

    column: str
    use: Use
    category: str | None = None
    """For the truth, a second column that names the attacks."""
    window: str | None = None
    """For a group, the length of the spans that its times fall into."""
    time_format: str | None = None
    day_first: bool = False


class Rider(Protocol):
    """Fills more `roles` from more columns, in the one pass that reads a table."""

    @property
    def wanted(self) -> Mapping[str, Kind]: ...

    @property
    def roles(self) -> Sequence[str]: ...

    @property
    def look(self) -> Callable[[Chunk], tuple[Pieces, Any]]:
        """Runs beside each shard, and gives pieces to store and a note for `take`."""

    def take(self, note: Any, /) -> None:
        """Called with each shard's note, in order."""

    def finish(self, parts: list[Stored], engine: Engine) -> list[Stored]:
        """The table's parts, with the roles added."""


@dataclass(frozen=True)
class Source:
    """A table and the roles that it fills."""

    table: Table
    fields: dict[str, Field]
    rider: Rider | None = None


@dataclass(frozen=True)
class Plan:
    """All that it takes to turn tables into batches. The first source holds the truth."""

    sources: list[Source]
    meaning: Meaning
    missing: Missing = "error"
    class_scores: Mapping[str, list[str]] = field(default_factory=dict)
    """For each detector with a score for every class, those classes."""
    risks: Mapping[str, Array] = field(default_factory=dict)
    """For such a detector, the price of each decision (columns) for each actual class (rows)."""
    row_prices: tuple[float | None, float | None] | None = None
    """The prices of a false alarm and of a miss; None for one that comes from a column."""
