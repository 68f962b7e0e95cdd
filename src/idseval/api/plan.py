"""Find each column that a run asks for, in the data or in other files, or take it where no doubt is left."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from idseval import limits
from idseval.align.fields import BY, CLASS_SCORE, ID, PRED, SCORE, TRUTH, Field, Source, Use, role
from idseval.api.options import as_list
from idseval.errors import InputError, listing, quote
from idseval.read import words
from idseval.read.table import Table, is_path, open_table
from idseval.read.times import parse_window

# Columns that, if two tables both have them, show whether their rows are in the same order.
_WITNESSES = ("id", "uid", "flow_id", words.INDEX, *words.SURE_TRUTH)


def find_truth(table: Table, truth: str | None = None, category: str | None = None) -> Field:
    """The truth's column, with the one that names its attacks where a preset or the user gives one."""
    preset = table.preset
    own, names = (table.get(preset.truth), table.get(preset.category)) if preset else (None, None)
    if truth is not None:
        column = table.find(truth)
    elif (column := own or names or "") == "":
        if len(found := table.among(words.SURE_TRUTH) or table.among(words.TRUTH)) != 1:
            options = listing(found or table.columns, 20)
            raise InputError(f"which column of {table.name} holds the truth? Name one of {options} with --truth.")
        column = found[0]
    if category is not None:
        return Field(column, "label", table.find(category))
    return (
        Field(own, "label", names) if own and names and (truth is None or column == names) else Field(column, "label")
    )


def _names_a_file(text: str) -> bool:
    return text == "-" or os.path.exists(text) or bool(glob.glob(os.path.expanduser(text)))  # noqa: PTH110, PTH111, PTH207


def named_sources(given: Any, table: Table | None) -> list[tuple[str | None, Any]]:
    """Pairs of a name, if there is one, and a source."""
    if isinstance(given, Mapping):
        return [(str(name), str(source) if type(source) is int else source) for name, source in given.items()]
    if type(given) is int:  # a pandas column's name
        return [(None, str(given))]
    several = isinstance(given, list | tuple) and all(
        is_path(own) or (hasattr(own, "dtype") and own.shape) for own in given
    )
    # Two columns' names, or two rows' predicted labels? Only the first can be as short as this.
    is_list = several and len(given) <= limits.DETECTORS
    sources = list(given) if is_list else [] if given is None else [given]
    entries: list[tuple[str | None, Any]] = []
    for source in sources:
        is_whole = (
            not isinstance(source, str)
            or "=" not in source
            or _names_a_file(source)
            or (table and source in table.columns)
        )
        entries.append((None, source) if is_whole else (source.partition("=")[0].strip(), source.partition("=")[2]))
    return entries


def expected_columns(*options: Any) -> list[str]:
    """Names that a header is likely to hold."""
    sources = (source for option in options for _, source in named_sources(option, None))
    return [source.rpartition(":")[2] for source in sources if isinstance(source, str)]


@dataclass
class Planner:
    """Collects the fields of a run, table by table. `taken` says in words what was taken for what."""

    main: Table
    id_column: str | None = None
    time_format: str | None = None
    detectors: list[str] = field(default_factory=list)
    taken: dict[str, str] = field(default_factory=dict)
    class_scores: dict[str, list[str]] = field(default_factory=dict)
    logs: list[str] = field(default_factory=list)
    _fields: dict[Table, dict[str, Field]] = field(default_factory=dict)
    _opened: dict[str, Table] = field(default_factory=dict)

    def use(self, name: str, use: Field, table: Table | None = None, title: str | None = None) -> None:
        table = table or self.main
        self._fields.setdefault(table, {})[name] = use
        if title:
            column = f"{use.column} and {use.category}" if use.category else use.column
            self.taken[title] = column if table is self.main else f"{table.name}:{column}"

    def use_column(self, name: str, column: str | None, use: Use, title: str) -> None:
        if column is not None:
            self.use(name, Field(self.main.find(column), use), title=title)

    def use_groups(self, name: str, text: str | None, title: str) -> None:
        """A column, or `COLUMN:WINDOW` for spans of time."""
        if text is None:
            return
        column, _, suffix = text.rpartition(":")
        window = parse_window(suffix) if column and text not in self.main.columns else None
        use = Field(
            self.main.find(column if window else text), "group", None, window, self.time_format, self.main.day_first
        )
        self.use(name, use, title=title)

    def column_of(self, name: str) -> str | None:
        """The column of the data that has a role."""
        return use.column if (use := self._fields[self.main].get(name)) else None

    def use_slicings(self, by: Any) -> list[str]:
        for text in as_list(by):
            self.use_groups(role(BY, text), text, f"slices by {text}")
        return list(dict.fromkeys(as_list(by)))

    def use_logs(self, names: Iterable[str]) -> None:
        """Detectors whose scores come from matching alerts, and from no column."""
        for name in names:
            self._add_detector(name, SCORE)
            self.logs.append(name)

    def use_detectors(self, pred: Any, score: Any, class_scores: Any) -> None:
        given = {PRED: named_sources(pred, self.main), SCORE: named_sources(score, self.main)}
        by_class = named_sources(class_scores, self.main)
        if not any(given.values()) and not by_class and not self.detectors:
            given = self._plain_detectors()
        found = [
            (kind, name, *self._source(source, kind)) for kind, entries in given.items() for name, source in entries
        ]
        defaults = [self._default_names(table, column) for _, _, table, column in found]
        for (kind, name, table, column), own in zip(found, defaults, strict=True):
            if name is None:
                name = next((text for text in own if sum(text in other for other in defaults) == 1), own[0])
            use = Field(column, "score")
            if kind == PRED:
                preset = table.preset
                use = (
                    find_truth(table, column)
                    if preset and column == table.get(preset.category)
                    else Field(column, "label")
                )
            self._add_detector(name, kind)
            self.use(role(kind, name), use, table, f"{name} {'predictions' if kind == PRED else 'scores'}")
        for name, source in by_class:
            self._use_class_scores(name, source)

    def _add_detector(self, name: str, kind: str) -> None:
        if (
            not name
            or any(role(kind, name) in fields for fields in self._fields.values())
            or name in (*self.class_scores, *self.logs)
        ):
            raise InputError(f"each detector needs a name of its own, and {quote(name)} is not one. Write NAME=SOURCE.")
        if name not in self.detectors:
            self.detectors.append(name)
        if len(self.detectors) > limits.DETECTORS:
            raise InputError(f"there are more than {limits.DETECTORS} detectors, the limit. Compare fewer at once.")

    def _plain_detectors(self) -> dict[str, list[tuple[str | None, Any]]]:
        predictions, scores = self.main.among(words.PREDICTION), self.main.among(words.SCORE)
        if not len(predictions + scores) > 0 or len(predictions) > 1 or len(scores) > 1:
            raise InputError(
                f"which column of {self.main.name} holds a detector's output? Name it with --pred COLUMN for "
                f"labels or --score COLUMN for scores; another file will do too. "
                f"It has {listing(self.main.columns, 20)}."
            )
        name = (predictions + scores)[0]
        return {
            PRED: [(name, column) for column in predictions],
            SCORE: [(name, column) for column in scores],
        }

    def _open(self, path: str, expected: Sequence[str]) -> Table:
        if path not in self._opened:
            self._opened[path] = open_table(path, [*expected, *as_list(self.id_column)])
        return self._opened[path]

    def _locate(self, source: Any) -> tuple[Table, str | None]:
        """The table that a source names, and the text for its column if there is any."""
        if not is_path(source):
            return open_table(source, name="the given column"), None
        text = os.fspath(source)
        if isinstance(source, str) and text.strip() in self.main.columns:
            return self.main, text
        if _names_a_file(text):
            return self._open(text, ()), None
        # A Windows path, or a column's name, can hold a colon too.
        for at in (at for at, character in enumerate(text) if character == ":"):
            if _names_a_file(text[:at]):
                return self._open(text[:at], [text[at + 1 :]]), text[at + 1 :]
        path = text.rpartition(":")[0] or text
        if not self.main.get(text) and (
            not isinstance(source, str) or os.sep in path or Path(path).suffix[1:].isalpha()
        ):
            raise InputError(f"{path}: no such file, and no such column in {self.main.name}.")
        return self.main, text

    def _source(self, source: Any, kind: str) -> tuple[Table, str]:
        table, column = self._locate(source)
        if column is not None:
            return table, table.find(column)
        passed_over = {words.INDEX, table.get(self.id_column), *table.among(words.SURE_TRUTH)}
        others = [column for column in table.columns if column not in passed_over] or list(table.columns)
        if (
            len(found := others if len(others) == 1 else table.among(words.PREDICTION if kind == PRED else words.SCORE))
            != 1
        ):
            raise InputError(
                f"{table.name} has several columns: {listing(table.columns)}. Name one, as in {table.name}:{others[-1]}"
            )
        return table, found[0]

    def _default_names(self, table: Table, column: str) -> list[str]:
        """Names for a detector that was given none, from the shortest to the surest to be unique."""
        if table is self.main or not table.paths:
            return [column if column != "1" else "detector"]
        stem = Path(table.readers[0].name).name.partition(".")[0]
        return [stem, column, f"{table.name}:{column}"]

    def _use_class_scores(self, name: str | None, source: Any) -> None:
        """From `{label: column}`, or from a prefix that each class's column starts with."""
        if isinstance(source, Mapping):
            columns = {str(label): self._source(own, SCORE) for label, own in source.items()}
        else:
            table, prefix = self._locate(source)
            taken = {table.get(self.id_column), words.INDEX, *table.among(words.TRUTH)}
            start = (prefix or "").casefold()
            columns = {
                column[len(start) :]: (table, column)
                for column in table.columns
                if column.casefold().startswith(start) and column not in taken
            }
        name = name or str(source).strip("_") if is_path(source) else name or "detector"
        if len(columns) < 2:
            raise InputError(
                f"--class-scores {quote(source)} must start the names of one column for each class, "
                "as p_ does in p_normal and p_dos."
            )
        self._add_detector(name, PRED)
        self.class_scores[name] = list(columns)
        for label, (table, column) in columns.items():
            self.use(role(CLASS_SCORE, name, label), Field(column, "score"), table, f"{name} scores for {label}")

    def sources(self) -> list[Source]:
        """The tables with their fields, the truth's first. Others are joined by id or checked for order."""
        id_column = None if self.id_column is None else self.main.find(self.id_column)
        for table in [table for table in self._fields if table is not self.main]:
            if self.id_column is not None and id_column and len(set(table.columns) - {words.INDEX}) > 1:
                self.use(ID, Field(id_column, "id"), title="id")
                self.use(ID, Field(table.find(self.id_column), "id"), table)
                continue
            if table.paths and table.get(words.INDEX) and not self.main.get(words.INDEX):
                self.use(role("witness", words.INDEX), Field(words.INDEX, "witness"), table)
            for name in self.main.among(_WITNESSES):
                if (theirs := table.get(name)) and theirs not in (use.column for use in self._fields[table].values()):
                    self.use(role("witness", name), Field(name, "witness"))
                    self.use(role("witness", name), Field(theirs, "witness"), table)
        assert TRUTH in self._fields[self.main]
        return [Source(table, fields) for table, fields in self._fields.items()]
