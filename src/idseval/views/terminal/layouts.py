"""The ways in which the terminal lays out a section."""

from collections.abc import Iterator
from itertools import groupby

from rich.columns import Columns
from rich.console import RenderableType
from rich.text import Text

from idseval.result.model import Detector, Result
from idseval.result.values import Number
from idseval.views.matrices import Matrix
from idseval.views.sections.cells import Row, written
from idseval.views.sections.detectors import with_classes
from idseval.views.sections.section import InTerminal, Section
from idseval.views.terminal.parts import plain, styled, table

Parts = Iterator[RenderableType]
_COLUMNS_PER_TABLE = 3
_MOST_MATRIX_CLASSES = 8
_OUTCOME_NAMES = (("TN", "FP"), ("FN", "TP"))


def draw_section(section: Section, result: Result) -> Parts:
    if (how := section.terminal) is None or not how.when(result):
        return
    rows = how.rows or section.rows
    if how.layout == "matrices":
        yield from _matrices(result)
    elif next(rows(result), None):
        title = f"{section.title}: {how.about(result)}" if how.about else section.title
        if how.layout == "side by side":
            yield from _side_by_side(title, rows(result), how)
        else:
            yield from _as_rows(title, rows(result), how, section, is_alone=len(result.detectors) == 1)


def _as_rows(title: str, rows: Iterator[Row], how: InTerminal, section: Section, *, is_alone: bool) -> Parts:
    for values, grid in section.split(rows, how.most, ("Detector",) if is_alone else ()):
        heading = f"{' by '.join(map(written, values))}. {title}" if values else title
        yield table(heading, grid.headings, ([*map(styled, row)] for row in grid.rows), more=grid.more)


def _side_by_side(title: str, rows: Iterator[Row], how: InTerminal) -> Parts:
    """In as many tables as it takes to stay readable."""
    columns = {str(name): _column(some, how.keys) for name, some in groupby(rows, lambda row: next(iter(row.values())))}
    names = list(columns)
    for start in range(0, len(names), _COLUMNS_PER_TABLE):
        shown = names[start : start + _COLUMNS_PER_TABLE]
        keys = list(dict.fromkeys(key for name in shown for key in columns[name]))
        lines = [[*map(plain, key), *(columns[name].get(key, Text()) for name in shown)] for key in keys[: how.most]]
        yield table(title, [*(how.keys or [""]), *shown], lines, more=len(keys) - len(lines))


def _column(rows: Iterator[Row], keys: tuple[str, ...]) -> dict[tuple[str, ...], Text]:
    column = {}
    for row in rows:
        cells = {heading: cell for heading, cell in list(row.items())[1:] if heading not in keys and cell is not None}
        if keys:
            column[tuple(written(row[key]) for key in keys)] = Text("  ").join(map(styled, cells.values()))
        else:
            column |= {(heading,): styled(cell) for heading, cell in cells.items()}
    return column


def _count(count: Number | None) -> str:
    return "unknown" if count is None else f"{count:.10g}" if isinstance(count, float) else str(count)


def _threshold_in_words(name: str, detector: Detector) -> str:
    if (alerts := detector.alerts) and alerts.severity != 0:
        return f"{name}, at any alert" if alerts.severity is None else f"{name}, down to severity {alerts.severity}"
    if detector.threshold is not None:
        return f"{name}, at score >= {detector.threshold!r}"
    return f"{name}, flagging nothing" if detector.threshold_rule else name


def _matrices(result: Result) -> Parts:
    binary = []
    for name, detector in result.detectors.items():
        if detector.counts is not None:
            matrix = Matrix.of_outcomes(detector.counts)
            rows = [
                [
                    plain(actual),
                    *(plain(f"{outcome} {_count(count)}") for outcome, count in zip(names, counts, strict=True)),
                ]
                for actual, names, counts in zip(matrix.actual, _OUTCOME_NAMES, matrix.counts, strict=True)
            ]
            binary.append(table(_threshold_in_words(name, detector), ["actual", *matrix.predicted], rows, numeric=True))
    if binary:
        yield Columns(binary, padding=(1, 6))
    for name, classes in with_classes(result, in_brief=True).items():
        if len(classes.labels) <= _MOST_MATRIX_CLASSES:
            rows = [
                [plain(label), *map(plain, map(_count, row))]
                for label, row in zip(classes.labels, classes.matrix, strict=True)
            ]
            yield table(f"{name}: rows are actual, columns predicted", ["", *classes.labels], rows, numeric=True)
