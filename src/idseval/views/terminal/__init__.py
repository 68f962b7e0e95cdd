"""A result in the terminal: the verdict and the findings first, then the sections, and last what was read."""

import io

from rich.console import Console, Group, RenderableType
from rich.table import Table

from idseval.errors import plural
from idseval.result.model import Result
from idseval.result.phrases import amount, joined
from idseval.views.sections import SECTIONS
from idseval.views.terminal.layouts import Parts, draw_section
from idseval.views.terminal.parts import plain


def draw(result: Result) -> RenderableType:
    sections = (part for section in SECTIONS for part in draw_section(section, result))
    return Group(*(Group(part, "") for part in (*_opening(result), *sections, _sources(result))))


def as_text(result: Result) -> str:
    text = io.StringIO()
    Console(file=text, width=110, force_jupyter=False).print(draw(result))
    return text.getvalue()


def _opening(result: Result) -> Parts:
    if result.verdict:
        sentences = [plain(sentence, "" if at else "bold") for at, sentence in enumerate(result.verdict)]
        yield Group(*sentences, *([plain(result.settings.units, "dim")] if result.settings.units else []))
    if result.findings:
        grid = Table.grid(padding=(0, 1))
        grid.add_column()
        grid.add_column(overflow="fold")
        for finding in result.findings:
            grid.add_row(plain("!", "yellow"), plain(finding.message))
        yield Group(plain("Findings", "bold"), grid)


def _sources(result: Result) -> RenderableType:
    settings, rows = result.settings, result.rows
    source = f" from {joined(settings.data, 3)}" if settings.data else ""
    preset = f", recognised as {settings.preset}" if settings.preset else ""
    lines = [f"Read {amount(rows.read)} rows{source}{preset}; evaluated {amount(rows.evaluated)}."]
    taken = [f"{role}: {column}" for role, column in settings.columns.items()]
    if result.audit:
        taken.append(f"features: {plural(len(result.audit.features), 'column')}")
    if settings.benign:
        taken.append(f"benign: {joined(list(map(str, settings.benign)))}")
    if taken:
        lines.append(f"Taken as {'; '.join(taken)}.")
    return Group(*(plain(line, "dim") for line in lines))
