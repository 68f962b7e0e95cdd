"""Which column of which table plays which role in a run. A column is taken unasked only where no doubt is left."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from idseval import limits
from idseval.align.batch import (
    ATTACK_ID,
    CLUSTER,
    HOST,
    ID,
    START,
    TRUTH,
    WEIGHT,
    Role,
    RoleKind,
    predictions_of,
    price_of,
    scores_of,
    slices_by,
)
from idseval.align.sources import Located, SourceFinder, unique_name, unless_whole
from idseval.errors import InputError, listing, quote
from idseval.named import Named
from idseval.read import words
from idseval.read.durations import time_bucket
from idseval.read.table import Table, is_path

# Columns that, if two tables both have them, show whether their rows are in the same order.
_ORDER_COLUMNS = ("id", "uid", "flow_id", words.INDEX, *words.SURE_TRUTH)


@dataclass(frozen=True)
class Field:
    column: str
    category: str | None = None
    """For labels, a second column that names the attacks."""
    bucket: str | None = None
    """For groups, the length of the spans that the column's times fall into."""
    only_addresses: bool = False
    """For hosts, whether the column's name leaves a doubt that only IP addresses settle."""

    def __str__(self) -> str:
        return f"{self.column} and {self.category}" if self.category else self.column


@dataclass(frozen=True)
class Source:
    """A table and the roles that it fills."""

    table: Table
    fields: Mapping[Role, Field]

    def describe(self, role: Role) -> str:
        return f"{self.table.name}, column {quote(self.fields[role].column)}"


@dataclass(frozen=True)
class Plan:
    """The first source holds the truth. `taken` says in words which column was taken for what."""

    sources: list[Source]
    detectors: list[str]
    class_scores: dict[str, list[str]]
    """For each detector with a score for every class, those classes."""
    taken: dict[str, str]

    @property
    def paths(self) -> list[Path]:
        return [path for source in self.sources for path in source.table.paths]

    @property
    def to_cut(self) -> list[str]:
        """The detectors that have a column of scores and none of predictions."""
        return [name for name in self.having(RoleKind.SCORE) if name not in self.having(RoleKind.PREDICTION)]

    def having(self, kind: RoleKind) -> list[str]:
        """The detectors that have a column of this kind."""
        return [name for name in self.detectors if any(Role(kind, name) in source.fields for source in self.sources)]


def find_truth(table: Table, truth: str | None = None, category: str | None = None) -> Field:
    """The truth's column, with the one that names its attacks where a preset or the user gives one."""
    preset = table.preset
    labels, names = (table.get(preset.truth), table.get(preset.category)) if preset else (None, None)
    if (column := table.find(truth) if truth is not None else labels or names) is None:
        candidates = table.among(words.SURE_TRUTH) or table.among(words.TRUTH)
        if len(candidates) != 1:
            choices = listing(candidates or table.columns, 20)
            raise InputError(f"which column of {table.name} holds the truth? Name one of {choices} with --truth.")
        [column] = candidates
    if category is not None:
        return Field(column, table.find(category))
    return Field(labels, names) if labels and names and (truth is None or column == names) else Field(column)


class Planner:
    """Collects a run's columns, table by table."""

    def __init__(self, main: Table, id_column: str | None = None) -> None:
        self._main = main
        self._id_column = id_column
        self._finder = SourceFinder(main, id_column)
        self._fields: dict[Table, dict[Role, Field]] = {main: {}}
        self._detectors: dict[str, set[RoleKind]] = {}
        self._class_scores: dict[str, list[str]] = {}
        self._taken: dict[str, str] = {}

    def add_truth(self, truth: str | None, category: str | None) -> None:
        self._add(TRUTH, find_truth(self._main, truth, category), self._main, "truth")

    def add_amounts(self, weight: str | None, prices: Mapping[str, str]) -> None:
        """`prices` names a column for some kinds of error."""
        if weight is not None:
            self._add(WEIGHT, Field(self._main.find(weight)), self._main, "weight")
        for error, column in prices.items():
            self._add(price_of(error), Field(self._main.find(column)), self._main, f"price of {error}")

    def add_groups(
        self, cluster: str | None = None, attack_id: str | None = None, slicings: Iterable[str] = ()
    ) -> None:
        """Each is a column, or `COLUMN:WINDOW` for spans of time."""
        groups = [(CLUSTER, cluster, "cluster"), (ATTACK_ID, attack_id, "attack id")]
        for role, text, title in [*groups, *((slices_by(by), by, f"slices by {by}") for by in slicings)]:
            if text is not None:
                column, _, suffix = text.rpartition(":")
                bucket = time_bucket(suffix) if column and text not in self._main.columns else None
                self._add(role, Field(self._main.find(column if bucket else text), bucket=bucket), self._main, title)

    def add_unit_hints(self, host: Field | None, start: Field | None) -> None:
        """Columns that were recognised by their names, from which independent units may be taken."""
        for role, field in ((HOST, host), (START, start)):
            if field is not None:
                self._add(role, field, self._main)

    def add_logs(self, names: Iterable[str]) -> None:
        """Detectors whose scores come from matching alerts, and from no column."""
        for name in names:
            self._add_detector(name, RoleKind.PREDICTION, RoleKind.SCORE)

    def add_detectors(self, pred: Sequence[Named], score: Sequence[Named], class_scores: Sequence[Named]) -> None:
        """The same name in `pred` and `score` is one detector."""
        if not (pred or score or class_scores or self._detectors):
            pred, score = self._usual_detector()
        given = [(RoleKind.PREDICTION, words.PREDICTION, pred), (RoleKind.SCORE, words.SCORE, score)]
        outputs = [
            (kind, name, self._finder.column(source, usual_names))
            for kind, usual_names, entries in given
            for name, source, _ in (unless_whole(entry, self._main.columns) for entry in entries)
        ]
        possible = [self._finder.possible_names(located) for _, _, located in outputs]
        for (kind, name, located), names in zip(outputs, possible, strict=True):
            self._add_output(kind, unique_name(names, possible) or names[0] if name is None else name, located)
        for name, source, _ in (unless_whole(entry, self._main.columns) for entry in class_scores):
            self._add_class_scores(name or (str(source).strip("_") if is_path(source) else "detector"), source)

    def plan(self) -> Plan:
        id_column = None if self._id_column is None else self._main.find(self._id_column)
        for table in list(self._fields)[1:]:
            if self._id_column and id_column and len(set(table.columns) - {words.INDEX}) > 1:
                self._add(ID, Field(id_column), self._main, "id")
                self._add(ID, Field(table.find(self._id_column)), table)
            else:
                self._add_order_checks(table)
        sources = [Source(table, fields) for table, fields in self._fields.items()]
        return Plan(sources, list(self._detectors), self._class_scores, self._taken)

    def _add(self, role: Role, field: Field, table: Table, title: str | None = None) -> None:
        self._fields.setdefault(table, {})[role] = field
        if title:
            self._taken[title] = str(field) if table is self._main else f"{table.name}:{field}"

    def _add_detector(self, name: str, *kinds: RoleKind) -> None:
        """Claim these kinds of output for a name."""
        if not name or not self._detectors.setdefault(name, set()).isdisjoint(kinds):
            raise InputError(f"each detector needs a name of its own, and {quote(name)} is not one. Write NAME=SOURCE.")
        self._detectors[name].update(kinds)
        if len(self._detectors) > limits.DETECTORS:
            raise InputError(f"there are more than {limits.DETECTORS} detectors, the limit. Compare fewer at once.")

    def _add_output(self, kind: RoleKind, name: str, located: Located) -> None:
        table, column = located
        self._add_detector(name, kind)
        if kind == RoleKind.SCORE:
            self._add(scores_of(name), Field(column), table, f"{name} scores")
            return
        names_attacks = table.preset and column == table.get(table.preset.category)
        field = find_truth(table, column) if names_attacks else Field(column)
        self._add(predictions_of(name), field, table, f"{name} predictions")

    def _add_class_scores(self, name: str, source: object) -> None:
        columns = self._finder.class_columns(source)
        self._add_detector(name, RoleKind.PREDICTION)
        self._class_scores[name] = list(columns)
        for label, (table, column) in columns.items():
            self._add(scores_of(name, label), Field(column), table, f"{name} scores for {label}")

    def _usual_detector(self) -> tuple[list[Named], list[Named]]:
        predictions, scores = self._main.among(words.PREDICTION), self._main.among(words.SCORE)
        if not (predictions or scores) or len(predictions) > 1 or len(scores) > 1:
            raise InputError(
                f"which column of {self._main.name} holds a detector's output? Name it with --pred COLUMN for "
                f"labels or --score COLUMN for scores; another file will do too. "
                f"It has {listing(self._main.columns, 20)}."
            )
        name = (predictions + scores)[0]
        return [Named(name, column) for column in predictions], [Named(name, column) for column in scores]

    def _add_order_checks(self, table: Table) -> None:
        if table.paths and table.get(words.INDEX) and not self._main.get(words.INDEX):
            self._add(Role(RoleKind.ORDER, words.INDEX), Field(words.INDEX), table)
        for name in self._main.among(_ORDER_COLUMNS):
            theirs = table.get(name)
            if theirs and all(field.column != theirs for field in self._fields[table].values()):
                self._add(Role(RoleKind.ORDER, name), Field(name), self._main)
                self._add(Role(RoleKind.ORDER, name), Field(theirs), table)
