"""Recognise a file's format from its content."""

import csv
import io
import re
from collections.abc import Callable, Collection

import polars as pl

from idseval import limits
from idseval.errors import InputError, listing
from idseval.read import words
from idseval.read.chunk import Reader
from idseval.read.columnar import ScanReader, read_arrow_stream, read_npy
from idseval.read.delimited import DelimitedReader
from idseval.read.files import File, spool, too_long
from idseval.read.jsonl import JsonLinesReader
from idseval.read.layout import find_layout

_TYPED_FORMATS: dict[bytes, Callable[[File], Reader]] = {
    b"PAR1": lambda file: ScanReader.open(file, pl.scan_parquet),
    b"ARROW1": lambda file: ScanReader.open(file, pl.scan_ipc),
    b"\xff\xff\xff\xff": read_arrow_stream,
    b"\x93NUMPY": read_npy,
}
# An object or an array opens one of the first lines.
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:[#/`].*\n\s*)*(?:\[\s*)?\{\s*["}]')
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_reader(file: File, expected: Collection[str] = ()) -> Reader:
    """The reader for a file. `expected` column names help to find a header or a worksheet."""
    for magic, reader in _TYPED_FORMATS.items():
        if file.head.startswith(magic):
            return reader(file)
    if file.head.startswith(_WORKBOOKS):
        return _read_workbook(file, expected)
    check_text(file)
    if _JSON_START.match(file.head):
        return JsonLinesReader.open(file)
    return DelimitedReader(file, find_layout(file.name, file.head, expected))


def check_text(file: File) -> None:
    """Refuse a file that is empty or is not lines of text."""
    head = file.head
    if not head.strip(b"\xef\xbb\xbf \t\r\n"):
        raise InputError(f"{file.name} is empty.")
    start = head[:4096]
    if sum(byte < 9 or 13 < byte < 26 for byte in start) > len(start) // 50 + 1:
        raise InputError(
            f"{file.name} is a binary file, or text in an encoding with no byte-order mark. Give CSV (UTF-8), "
            "Parquet, JSON Lines, Arrow, xlsx, ARFF, .npy or a Zeek log."
        )
    for number, line in enumerate(head.splitlines(), 1):
        if len(line) > limits.LINE_BYTES:
            raise too_long(file.name, number)


def _read_workbook(file: File, expected: Collection[str]) -> Reader:
    """Rewrite the sheet as CSV, so that titles, totals and blank rows are handled as in any table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(
            f"{file.name} is not a readable workbook ({error}). If it is a zip archive, unpack it first."
        ) from None
    if not (filled := {name: rows for name, rows in sheets.items() if rows}):
        raise InputError(f"{file.name} is empty.")
    known = {words.squeeze(name) for name in expected} or set(words.TRUTH)
    named = [
        name
        for name, rows in filled.items()
        if any(words.squeeze(str(cell)) in known for row in rows[:20] for cell in row)
    ]
    if len(candidates := named or list(filled)) > 1:
        raise InputError(
            f"{file.name} has several sheets that could hold the table: {listing(candidates)}. "
            "Save the one that you mean as a file of its own."
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in filled[candidates[0]]
    )
    sheet = spool(io.BytesIO(text.getvalue().encode()), file.name)
    return DelimitedReader(sheet, find_layout(file.name, sheet.head, expected), "row")
