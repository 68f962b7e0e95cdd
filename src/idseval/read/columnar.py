"""Sources whose columns are already typed: Parquet, Arrow, `.npy`, and frames in memory."""

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from idseval.errors import InputError
from idseval.read import words
from idseval.read.arrays import check_aligned, is_pandas
from idseval.read.chunk import Chunk, Kind, Portion, Shard, tidy_names
from idseval.read.files import File, spool
from idseval.read.series import to_series
from idseval.typedefs import Column

_FROM_ZERO = "row (counting from 0)"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, EOFError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} is truncated or damaged ({reason}). Write or copy it again.") from None


@dataclass(frozen=True)
class ScanReader:
    """A Polars scan of a file, from which any range of rows can be read."""

    name: str
    scan: Callable[[], pl.LazyFrame]
    columns: list[str]

    @classmethod
    def open(cls, file: File, scan: Callable[..., pl.LazyFrame]) -> "ScanReader":
        if not file.is_plain:
            with file.open() as stream:
                file = spool(stream, file.name)
        scan = partial(scan, file.path, glob=False)
        with _reading(file.name):
            return cls(file.name, scan, tidy_names(scan().collect_schema().names()))

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        with _reading(self.name):
            rows = self.scan().select(pl.len()).collect().item()
        indexes = [self.columns.index(column) for column in wanted]
        return (partial(self._load, indexes, start, portion.rows) for start in range(0, rows, portion.rows))

    def _load(self, indexes: list[int], start: int, rows: int) -> Chunk:
        with _reading(self.name):
            return Chunk(self.scan().slice(start, rows).select(pl.nth(indexes)).collect(), self.name, start + 1, "row")


@dataclass(frozen=True)
class ColumnsReader:
    """Columns in memory. Only those that are wanted are converted."""

    name: str
    values: dict[str, Column]

    @property
    def columns(self) -> list[str]:
        return list(self.values)

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        frame = pl.DataFrame({column: to_series(self.values[column]) for column in wanted})
        for start in range(0, len(frame), portion.rows):
            yield partial(Chunk, frame.slice(start, portion.rows), self.name, start, _FROM_ZERO)


@dataclass(frozen=True)
class LazyReader:
    """A Polars query, streamed once."""

    name: str
    query: pl.LazyFrame
    columns: list[str]

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        start = 0
        query = self.query.select(pl.nth([self.columns.index(column) for column in wanted]))
        for frame in query.collect_batches(chunk_size=portion.rows):
            yield partial(Chunk, frame, self.name, start, _FROM_ZERO)
            start += len(frame)


@dataclass(frozen=True)
class DaskReader:
    """A Dask data frame. Each partition is computed where its shard runs."""

    name: str
    frame: Any
    columns: list[str]

    def shards(self, wanted: Mapping[str, Kind], portion: Portion) -> Iterator[Shard]:
        names = [self.frame.columns[self.columns.index(column)] for column in wanted]
        for number, partition in enumerate(self.frame[names].partitions):
            yield partial(_compute, partition, f"{self.name}, partition {number}")


def _compute(partition: Any, name: str) -> Chunk:
    frame = partition.compute(scheduler="synchronous")
    return Chunk(pl.DataFrame({str(name): to_series(frame[name]) for name in frame}), name, 0, _FROM_ZERO)


def is_dask(data: object) -> bool:
    return type(data).__module__.startswith("dask")


def frame_reader(data: Any, name: str) -> ColumnsReader | LazyReader | DaskReader:
    """A reader for a frame, a mapping of columns or one bare column."""
    if isinstance(data, pl.LazyFrame):
        return LazyReader(name, data, tidy_names(data.collect_schema().names()))
    if is_dask(data):
        return DaskReader(name, data, tidy_names(list(data.columns)))
    names, columns = _columns_of(data)
    if not columns or any(isinstance(column, str) or not hasattr(column, "__len__") for column in columns):
        raise InputError(f"{name} must be a path, a frame or a mapping of columns, not {type(data).__name__}.")
    values = dict(zip(tidy_names(names), columns, strict=True))
    check_aligned(values)
    if is_pandas(data) and hasattr(data, "iloc"):
        values.setdefault(str(data.index.name or words.INDEX), data.index.to_flat_index())
    return ColumnsReader(name, values)


def _columns_of(data: Any) -> tuple[list[Any], list[Column]]:
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    if hasattr(data, "column_names"):  # Arrow
        return data.column_names, data.columns
    if isinstance(data, Mapping) or (is_pandas(data) and data.ndim == 2):
        return list(data.keys()), [column for _, column in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names), [data[name] for name in data.dtype.names]
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return list(range(1, data.shape[1] + 1)), list(data.T)
    return [getattr(data, "name", None) or "1"], [data]


def read_npy(file: File) -> ColumnsReader | LazyReader | DaskReader:
    with _reading(file.name), file.open() as stream:
        if b"'|O'" in file.head[:200]:
            raise InputError(f"{file.name} holds pickled objects, which are unsafe to load. Save it with astype(str).")
        array = np.load(file.path, mmap_mode="r") if file.is_plain else np.load(io.BytesIO(stream.read()))
    if array.ndim not in (1, 2):
        raise InputError(f"{file.name} has shape {array.shape}, but a table has one or two dimensions.")
    return frame_reader(np.asarray(array), file.name)


def read_arrow_stream(file: File) -> ColumnsReader | LazyReader | DaskReader:
    with _reading(file.name), file.open() as stream:
        return frame_reader(pl.read_ipc_stream(stream.read()), file.name)


def dask_client(data: object) -> Any:
    """The running client on which a Dask data frame would be computed, if there is one."""
    distributed = sys.modules.get("distributed")
    if not is_dask(data) or distributed is None:
        return None
    try:
        return distributed.default_client()
    except ValueError:
        return None
