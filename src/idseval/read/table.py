"""One table, whatever holds it: the layer through which every command reads."""

import difflib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from idseval.engine.threads import stream
from idseval.errors import InputError, listing, quote
from idseval.read import presets, words
from idseval.read.chunk import Chunk, Kind, Portion, Reader, Shard
from idseval.read.columnar import frame_reader
from idseval.read.files import find_files
from idseval.read.formats import open_reader


@dataclass(frozen=True, eq=False)
class Table:
    """One or more readers with the same columns. `paths` are the files behind them."""

    readers: Sequence[Reader]
    paths: Sequence[Path] = ()

    @property
    def name(self) -> str:
        first, *others = self.readers
        return f"{first.name} and {len(others)} more" if others else first.name

    @property
    def columns(self) -> Sequence[str]:
        return self.readers[0].columns

    @cached_property
    def preset(self) -> presets.Preset | None:
        return presets.recognise(self.columns)

    @property
    def day_first(self) -> bool:
        """Whether its dates are known to put the day before the month."""
        return bool(self.preset and self.preset.day_first)

    def get(self, name: str | None) -> str | None:
        """The column of this name, in any case and punctuation, if there is exactly one."""
        matches = _matches(name, self.columns) if name is not None else []
        return matches[0] if len(matches) == 1 else None

    def find(self, name: str) -> str:
        """Like `get`, but a name that is not there is an error that lists the nearest ones."""
        return _find(name, self.readers[0])

    def among(self, names: Iterable[str]) -> list[str]:
        """The columns that have one of these names."""
        wanted = set(map(words.squeeze, names))
        return [column for column in self.columns if words.squeeze(column) in wanted]

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        """Shards of the wanted columns, file after file."""
        own_names = [{_find(name, reader): kind for name, kind in wanted.items()} for reader in self.readers]
        for reader, names in zip(self.readers, own_names, strict=True):
            for shard in reader.shards(names, portion):
                yield partial(_renamed, shard, list(wanted))

    def chunks(self, wanted: Mapping[str, Kind]) -> Iterator[Chunk]:
        """Load the shards here, on all cores."""
        return stream(lambda shard: shard(), self.shards(wanted, Portion(cached=True)))

    def text_rows(self) -> list[tuple[str | None, ...]]:
        """All cells of a small table."""
        chunks = self.chunks(dict.fromkeys(self.columns, "text"))
        return [row for chunk in chunks for row in chunk.frame.cast(pl.String).iter_rows()]


def _renamed(shard: Shard, names: list[str]) -> Chunk:
    chunk = shard()
    return replace(chunk, frame=chunk.frame.rename(dict(zip(chunk.frame.columns, names, strict=True))))


def _matches(name: str, columns: Sequence[str]) -> list[str]:
    name = str(name)  # pandas' columns may be integers
    if name.strip() in columns:
        return [name.strip()]
    return [column for column in columns if words.squeeze(column) == words.squeeze(name)]


def _find(name: str, reader: Reader) -> str:
    matches = _matches(name, reader.columns)
    if len(matches) == 1:
        return matches[0]
    matches = matches or [column for column in reader.columns if column.startswith(f"{name} (")]
    if len(matches) > 1:
        raise InputError(f"{reader.name} has several columns called {quote(name)}. Name one: {listing(matches)}.")
    spellings = {words.squeeze(column): column for column in reader.columns}
    nearest = [spellings[match] for match in difflib.get_close_matches(words.squeeze(str(name)), spellings, 3, 0.5)]
    if reader.columns[0] == "1":
        advice = f"It has no header, so its columns go by number, 1 to {len(reader.columns)}."
    else:
        advice = f"Nearest: {listing(nearest)}." if nearest else f"It has {listing(reader.columns, 20)}."
    raise InputError(f"{reader.name} has no column {quote(name)}. {advice}")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def open_table(data: Any, expected: Collection[str] = (), name: str = "the frame") -> Table:
    """Open paths, globs, `-` or a frame. `expected` column names help to find a header."""
    if isinstance(data, Table):
        return data
    patterns = [data] if is_path(data) else data
    if not (isinstance(patterns, list | tuple) and patterns and all(map(is_path, patterns))):
        return Table([frame_reader(data, name)])
    files = [file for pattern in patterns for file in find_files(pattern)]
    counts = Counter(file.path.resolve() for file in files)
    if twice := [file.name for file in files if counts[file.path.resolve()] > 1]:
        raise InputError(f"{twice[0]} is given twice, so its rows would count twice. Give it once.")
    return Table([open_reader(file, expected) for file in files], [file.path for file in files])
