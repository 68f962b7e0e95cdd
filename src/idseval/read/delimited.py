"""Rows of CSV-like text. A block is parsed as it is, and is cleaned line by line only if that shows a need."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from idseval.errors import InputError, plural, quote
from idseval.read import words
from idseval.read.chunk import Chunk, Kind, Portion, Shard
from idseval.read.files import Block, File, count_byte
from idseval.read.layout import Layout

_LINE, _TEXT = pl.col("line"), pl.col("text")
_PADDING = r"""[\s,;|"']"""
_TOTALS_LINE = rf"(?i)^{_PADDING}*(?:{words.TOTALS})\s*(?:[:,;|\t\"]|$)"
_FOOTER_LINE = rf"(?i)^{_PADDING}*(?:(?:{words.TOTALS})\b.*|\(?\d+ (?:rows?|records?|flows?)\b.*)$"


def block_shards(
    file: File, parse: Callable[[Block], Chunk], portion: Portion, quote_mark: str = "", skip_lines: int = 0
) -> Iterator[Shard]:
    """Shards that parse a text file's blocks. Remote ones read their own bytes."""
    if portion.remote and not file.is_plain:  # a compressed file cannot be entered in the middle
        yield partial(_parse_whole, file, parse, portion.size, quote_mark, skip_lines)
        return
    for block in file.blocks(portion.text_size, quote_mark, skip_lines):
        yield partial(parse, replace(block, data=None) if portion.remote else block)


def _parse_whole(file: File, parse: Callable[[Block], Chunk], size: int, quote_mark: str, skip: int) -> Chunk:
    chunks = [parse(block) for block in file.blocks(size, quote_mark, skip)]
    chunks = chunks or [parse(Block(file, 0, 0, 1, 0, b""))]
    lines = [part.line_numbers() for part in chunks]
    frame = pl.concat([part.frame for part in chunks], how="vertical_relaxed")
    left_out = sum((part.left_out for part in chunks), Counter[str]())
    return replace(chunks[0], frame=frame, lines=np.concatenate(lines), left_out=left_out)


def numbered_lines(block: Block, data: bytes) -> pl.DataFrame:
    """A block's lines as `line` and `text`, whatever ends them."""
    if b"\r" in data:
        data = re.sub(rb"\r+\n|\r", b"\n", data) if b"\r\r" in data else data.replace(b"\r\n", b"\n")
        data = data.replace(b"\r", b"\n")
    text = pl.Series("text", [data.decode(errors="replace")]).str.split("\n").explode()
    return text.to_frame().with_row_index("line").with_columns(_LINE.cast(pl.Int64) + block.first_line)


@dataclass(frozen=True)
class DelimitedReader:
    file: File
    layout: Layout
    unit: str = "line"

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def columns(self) -> list[str]:
        return self.layout.columns

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        types = {column: self._likely_type(column, kind) for column, kind in wanted.items()}
        parse = partial(self._parse, types)
        return block_shards(self.file, parse, portion, self.layout.quote, self.layout.skip_lines)

    def _likely_type(self, column: str, kind: Kind) -> pl.DataType:
        if kind == "number":
            return pl.Float64()
        index = self.columns.index(column)
        cells = [row[index] for row in self.layout.sample if len(row) > index]
        if kind == "label" and all(cell.isdigit() and (cell[0] != "0" or cell == "0") for cell in cells):
            return pl.Int16() if all(len(cell) < 2 for cell in cells) else pl.Int64()
        return pl.String()

    def _parse(self, types: dict[str, pl.DataType], block: Block) -> Chunk:
        data = block.read()
        if self._looks_clean(data, block.lines):
            frame = self._typed(data, types)
            if frame is not None and len(frame) == block.lines and not self._has_odd_rows(frame, data):
                return Chunk(frame, self.name, block.first_line, self.unit)
        records, left_out = self._clean(block, data)
        data = (records["text"].str.join("\n").item() + "\n").encode()
        frame = self._typed(data, types) if len(records) else pl.DataFrame(schema=types)
        if frame is None:
            frame = self._typed(data, dict.fromkeys(types, pl.String()))
        if frame is None or len(frame) != len(records):
            raise InputError(
                f"{self.name}, from {self.unit} {block.first_line} on: quotes do not pair up. "
                "Save the file again as CSV."
            )
        return Chunk(frame, self.name, block.first_line, self.unit, records["line"].to_numpy(), left_out)

    def _looks_clean(self, data: bytes, lines: int) -> bool:
        """Polars does not see a row that is too wide when it reads only some columns, so count separators."""
        layout = self.layout
        if layout.gaps or count_byte(data, layout.separator) != lines * (len(layout.columns) - 1):
            return False
        if b"\r" in data and count_byte(data, "\r") != lines - (not data.endswith(b"\n")):
            return False
        last_lines = data[-2000:].decode(errors="replace").splitlines()[-5:]
        return b"\n" in data and not any(re.match(_FOOTER_LINE, line) for line in last_lines)

    def _has_odd_rows(self, frame: pl.DataFrame, data: bytes) -> bool:
        """Whether some rows may be blank, comments, headers or totals."""
        marks = [f"\n{self.layout.comment}".encode()] if self.layout.comment.encode() in data else []
        if self.layout.header and all(dtype == pl.String for dtype in frame.dtypes):
            marks.append(self.layout.header.encode())
        if any(mark in data or data.startswith(mark.lstrip()) for mark in marks):
            return True
        # A subtotal of a column of flags is more than 1.
        has_sums = any(column.dtype == pl.Int16 and (column > 1).any() for column in frame)
        return frame.to_series().has_nulls() or (has_sums and (b"otal" in data or b"OTAL" in data))

    def _quotes_fields(self, data: bytes) -> bool:
        mark = self.layout.quote.encode()
        starts = (b"\n" + mark, self.layout.separator.encode() + mark)
        return bool(mark) and mark in data and (data.startswith(mark) or any(at in data for at in starts))

    def _typed(self, data: bytes, types: dict[str, pl.DataType]) -> pl.DataFrame | None:
        rows = pl.scan_csv(
            data,
            has_header=False,
            separator=self.layout.separator,
            quote_char=self.layout.quote if self._quotes_fields(data) else None,
            schema={column: types.get(column, pl.String) for column in self.columns},
            null_values=self.layout.unset,
            encoding="utf8-lossy",
        )
        try:
            return rows.select(pl.nth([self.columns.index(column) for column in types])).collect()
        except pl.exceptions.PolarsError:
            return None

    def _clean(self, block: Block, data: bytes) -> tuple[pl.DataFrame, Counter[str]]:
        """The block's records that are flows, and a count of the others. Blank lines are not rows."""
        layout = self.layout
        records = numbered_lines(block, data)
        if layout.gaps:
            records = records.with_columns(_TEXT.str.strip_chars(" ").str.replace_all(layout.gaps, layout.separator))
        bare = _TEXT
        if self._quotes_fields(data):
            records = _join_quoted_lines(records, layout.quote)
            separator = pl.escape_regex(layout.separator)
            bare = _TEXT.str.replace_all(f"(^|{separator})(?:{layout.quote}[^{layout.quote}]*{layout.quote})+", "$1")
        width = bare.str.count_matches(layout.separator, literal=True) + 1
        records = records.with_columns(width=width)
        is_ragged = pl.col("width") != len(self.columns)
        # In one column, an empty quoted cell is a row whose value is missing.
        blank = _TEXT.str.contains(rf"^{_PADDING}*$" if len(self.columns) > 1 else r"^\s*$")
        comment = _TEXT.str.starts_with(layout.comment)
        reason = (
            pl.when(self._is_header())
            .then(pl.lit(words.HEADER_ROW))
            .when(_TEXT.str.contains(rf"^{_PADDING}*(?:{words.RULE}(?:{_PADDING}|[:+])*)+$"))
            .then(pl.lit(words.RULE_ROW))
            .when(_TEXT.str.contains(_TOTALS_LINE) | (is_ragged & _TEXT.str.contains(_FOOTER_LINE)))
            .then(pl.lit(words.TOTALS_ROW))
            .when(comment & ~_TEXT.str.contains(r"^#[\dA-Z]"))  # but not an id like #12, or a spreadsheet's #N/A
            .then(pl.lit("commented out"))
        )
        records = records.filter(~blank & ~(comment & is_ragged)).with_columns(reason=reason)
        left_out = Counter(records["reason"].drop_nulls().to_list())
        records = records.filter(pl.col("reason").is_null())
        return self._of_full_width(records, block, data), left_out

    def _is_header(self) -> pl.Expr:
        if self.layout.header is None:
            return pl.lit(False)
        start = "".join(rf"[\W_]*{pl.escape_regex(word)}" for word in re.findall(r"[^\W_]+", self.layout.header)[:12])
        return _TEXT.str.contains(rf"(?i)^{start}(?:[\W_]|$)" if len(self.columns) > 1 else rf"(?i)^{start}\W*$")

    def _of_full_width(self, records: pl.DataFrame, block: Block, data: bytes) -> pl.DataFrame:
        width, separator = len(self.columns), pl.escape_regex(self.layout.separator)
        odd = records.filter(pl.col("width") != width)
        if odd.is_empty():
            return records
        # Empty fields after the last column shift nothing, so they are only padding.
        for extra in odd.filter(pl.col("width") > width)["width"].unique() - width:
            padding = rf"(?:{separator}\s*){{{extra}}}$"
            padded = (pl.col("width") == width + extra) & _TEXT.str.contains(padding)
            records = records.with_columns(
                text=pl.when(padded).then(_TEXT.str.replace(padding, "")).otherwise(_TEXT),
                width=pl.when(padded).then(width).otherwise("width"),
            )
        if (odd := records.filter(pl.col("width") != width)).is_empty():
            return records
        line, text, found = odd.select("line", "text", "width").row(0)
        if found < width and line == block.first_line + block.lines - 1 and not data.endswith((b"\n", b"\r")):
            advice = "The file looks truncated: copy it again."
        elif self.layout.quote and text.count(self.layout.quote) % 2:
            advice = "A quote opens there and never closes."
        elif found > width:
            advice = f"Quote any value that holds {quote(self.layout.separator)}, such as a decimal comma."
        else:
            advice = "Complete or remove the line."
        raise InputError(
            f"{self.name}, {self.unit} {line} has {plural(found, 'field')}, but the table has {width}: "
            f"{quote(text)}. {advice}"
        )


def _join_quoted_lines(lines: pl.DataFrame, mark: str) -> pl.DataFrame:
    """Make one record of the lines that a quoted field spans."""
    odd = lines["text"].str.count_matches(mark, literal=True) % 2
    if not odd.sum():
        return lines
    starts_record = (odd.cum_sum() - odd) % 2 == 0
    records = lines.with_columns(record=starts_record.cum_sum()).group_by("record", maintain_order=True)
    return records.agg(_LINE.first(), _TEXT.str.join("\n")).drop("record")
