"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from idseval.errors import InputError, quote
from idseval.read.chunk import Chunk, Kind, Margin, Shard, ShardSize, is_numbered, tidy_names
from idseval.read.delimited import block_shards, may_have_lost_digits, numbered_lines
from idseval.read.files import Block, File

_SAMPLE_ROWS = 200


def _record(name: str, line: int, text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"{name}, line {line} is not a whole JSON object: {quote(text)}. "
            "Give JSON Lines, one object a line (pandas' lines=True), not an array; if it is truncated, copy it again."
        )
    return record


@dataclass(frozen=True)
class JsonLinesReader:
    file: File
    keys: list[str]
    is_numbered: bool

    @classmethod
    def open(cls, file: File) -> "JsonLinesReader":
        """Columns are the keys found in the first lines."""
        lines = [line.decode("utf-8-sig", "replace") for line in file.head.splitlines()]
        whole = enumerate(lines[:-1] if len(lines) > 10 else lines, 1)
        records = [_record(file.name, line, text) for line, text in whole if text.strip()]
        keys = list(dict.fromkeys(key for record in records for key in record))
        # A number that JSON writes as one leaves no room for a word.
        first_cells = (record.get(keys[0]) for record in records[:_SAMPLE_ROWS] if keys)
        return cls(file, keys, is_numbered(cell if isinstance(cell, str) else "" for cell in first_cells))

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def columns(self) -> list[str]:
        return tidy_names(self.keys)

    def shards(self, wanted: Mapping[str, Kind], shard_size: ShardSize) -> Iterator[Shard]:
        keys = dict(zip(self.columns, self.keys, strict=True))
        return block_shards(self.file, partial(self._parse, {keys[name]: wanted[name] for name in wanted}), shard_size)

    def _parse(self, wanted: dict[str, Kind], block: Block) -> Chunk:
        margin = Margin(self.columns[0], partial(self._first_cells, block), self.is_numbered)
        return replace(self._columns(wanted, block), margin=margin)

    def _first_cells(self, block: Block) -> pl.Series:
        return self._columns({self.keys[0]: "text"}, block).frame.to_series()

    def _columns(self, wanted: dict[str, Kind], block: Block) -> Chunk:
        data = block.read()
        schema = {key: pl.Float64 if kind in ("number", "score") else pl.String for key, kind in wanted.items()}
        try:
            frame = pl.read_ndjson(data, schema=schema)
            if len(frame) == block.lines and not may_have_lost_digits(frame, wanted):
                return Chunk(frame, self.name, block.first_line)
        except pl.exceptions.PolarsError:
            pass  # Python's parser takes NaN and mixed types, and says which line is at fault
        lines = numbered_lines(block, data).filter(pl.col("text").str.strip_chars() != "")
        records = (_record(self.name, *line) for line in lines.iter_rows())
        rows = [[None if record.get(key) is None else str(record[key]) for key in wanted] for record in records]
        frame = pl.DataFrame(rows, dict.fromkeys(wanted, pl.String), orient="row")
        return Chunk(frame, self.name, block.first_line, lines=lines["line"].to_numpy())
