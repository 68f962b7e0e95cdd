"""The options that `audit` and `baseline` share: which tables, which labels, which features, which times."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from idseval.align.columns import meaning_of
from idseval.align.dataset import Dataset, load
from idseval.align.features import TIME, TIME_NAMES
from idseval.align.fields import Field, Missing
from idseval.align.scheme import benign_among
from idseval.api.options import as_list, parse_classes
from idseval.api.plan import expected_columns, find_truth
from idseval.errors import InputError, listing, quote
from idseval.read.table import Table, open_table
from idseval.read.times import parse_times
from idseval.results.model import Finding, Settings
from idseval.typedefs import Array


@dataclass(frozen=True)
class Tables:
    """The first table and any test table, each with its truth. Column names are those of the first."""

    tables: list[tuple[Table, Field]]
    time: str | None
    time_is_named: bool
    time_format: str | None

    @classmethod
    def open(
        cls, data: Any, test: Any, truth: str | None, category: str | None, time: str | None, time_format: str | None
    ) -> "Tables":
        given = {"the frame": data} | ({} if test is None else {"the test frame": test})
        opened = [open_table(source, expected_columns(truth), name) for name, source in given.items()]
        tables = [(table, find_truth(table, truth, category)) for table in opened]
        first = opened[0]
        if time is not None:
            return cls(tables, first.find(time), True, time_format)
        likely = [first.preset.time] if first.preset else first.among(TIME_NAMES)
        found = first.get(likely[0]) if len(likely) == 1 and all(own.get(likely[0]) for own in opened) else None
        return cls(tables, found, time_format is not None, time_format)

    @property
    def first(self) -> Table:
        return self.tables[0][0]

    @property
    def paths(self) -> list[Path]:
        return [path for table, _ in self.tables for path in table.paths]

    def load(
        self,
        *,
        benign: Any,
        positive: Any,
        classes: Any,
        missing: Missing,
        ignore: Any,
        feature: Any,
        set_aside: Mapping[str, str] | None = None,
        raw: Collection[str] = (),
    ) -> Dataset:
        if missing not in ("error", "drop"):
            raise InputError(f"--missing {quote(missing)} is not error or drop, the choices for a row with no label.")
        table, truth = self.tables[0]
        meaning = replace(meaning_of(benign, positive), classes=parse_classes(classes)).under(table.preset)
        ignored, insisted = (list(map(table.find, as_list(names))) for names in (ignore, feature))
        if clash := [name for name in insisted if name in (*ignored, truth.column, truth.category)]:
            raise InputError(f"--feature names {listing(clash)}, which holds the truth or is ignored. Drop the option.")
        times = dict.fromkeys(as_list(self.time), TIME)
        unfit = times | dict(set_aside or {}) | dict.fromkeys(ignored, "ignored")
        return load(self.tables, meaning, missing, set_aside=unfit, insisted=insisted, raw=[*raw, *times])

    def parse_times(self, data: Dataset, column: str) -> pl.Series:
        place = partial(data.place, column=column)
        return parse_times(data.raw[column], place, day_first=self.first.day_first, time_format=self.time_format)

    def times(self, data: Dataset, notes: list[Finding], *, needed: bool = False) -> Array | None:
        """Each row's time as a number. A column that nobody asked for and that cannot be read is only noted."""
        if self.time is None:
            return None
        try:
            return self.parse_times(data, self.time).dt.epoch("us").cast(pl.Float64).to_numpy()
        except InputError as error:
            if needed or self.time_is_named:
                raise
            notes.append(Finding("times_not_checked", f"The order in time was not checked: {error}"))
            return None

    def notes(self) -> list[Finding]:
        preset = self.first.preset
        return [Finding("preset", preset.note)] if preset and preset.note else []

    def left_out(self, data: Dataset) -> dict[str, dict[str, int]]:
        """By table, and then by reason."""
        names = [self.first.name, *(f"the test rows of {table.name}" for table, _ in self.tables[1:])]
        return {name: dict(sorted(own.items())) for name, own in zip(names, data.left_out, strict=True)}

    def settings(self, data: Dataset, command: str | None) -> Settings:
        truth, classes = self.tables[0][1], data.classes
        taken = {"truth": " and ".join(filter(None, (truth.column, truth.category)))}
        return Settings(
            [reader.name for table, _ in self.tables for reader in table.readers],
            self.first.preset.name if self.first.preset else None,
            taken | ({"time": self.time} if self.time else {}),
            benign_among(classes.names, classes.is_attack),
            command=command,
        )
