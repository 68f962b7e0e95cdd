"""Tables as Markdown, LaTeX, CSV and data frames. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

from idseval.result.values import Measure, Number
from idseval.views.sections.cells import Cell, Grid, written
from idseval.views.text import inert, printable

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$!@#]|:(?=//)|(?<=www)\.")
_LATEX_MARKS = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # Braces stop a cell that begins a row from being read as an option of the line break before it.
    | {mark: f"{{{mark}}}" for mark in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _lines(table: Grid, escape: Callable[[str], str]) -> list[list[str]]:
    rows: list[Sequence[Cell]] = [table.headings, *table.rows]
    return [[escape(printable(written(cell))) for cell in row] for row in rows]


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", text)


def markdown(tables: Iterable[Grid]) -> str:
    parts = []
    for table in tables:
        headings, *rows = _lines(table, markdown_text)
        rule = ["--:" if table.is_numeric(at) else ":--" for at in range(len(headings))]
        parts.append(f"## {table.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in (headings, rule, *rows)))
    return "\n".join(parts)


def latex(tables: Iterable[Grid]) -> str:
    parts = ["% Needs \\usepackage{booktabs}. Figures in brackets are 95% intervals.\n"]
    for table in tables:
        headings, *rows = (" & ".join(row) + r" \\" for row in _lines(table, lambda text: text.translate(_LATEX_MARKS)))
        alignment = "".join("r" if table.is_numeric(at) else "l" for at in range(len(table.headings)))
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{table.title}}}", rf"\begin{{tabular}}{{{alignment}}}"]
        body = [r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"]
        parts.append("\n".join([*opening, *body, r"\end{tabular}", r"\end{table}", ""]))
    return "\n".join(parts)


def columns(table: Grid) -> dict[str, Sequence[str | Number | None]]:
    """Unrounded values. A measure takes three columns: its value and the two ends of its interval."""
    by_heading: dict[str, Sequence[str | Number | None]] = {}
    for heading, cells in zip(table.headings, zip(*table.rows, strict=True), strict=True):
        if any(isinstance(cell, Measure) for cell in cells):
            for suffix, part in (("", "value"), (" low", "low"), (" high", "high")):
                by_heading[heading + suffix] = [cell and getattr(cell, part) for cell in cells]
        else:
            by_heading[heading] = [float(cell) if isinstance(cell, float) else cell for cell in cells]
    return by_heading


def comma_separated(table: Grid) -> str:
    text, by_heading = io.StringIO(), columns(table)
    # Quoting all text also keeps it whole in spreadsheets that split at semicolons.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in (by_heading, *zip(*by_heading.values(), strict=True)):
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()
