"""The sections in words: verdict, findings, requirements, and what was read."""

from rich.console import Group
from rich.table import Table

from idseval.results.model import Result
from idseval.results.phrases import amount, figure, joined
from idseval.views.terminal.parts import Parts, plain


def verdict(result: Result) -> Parts:
    if result.verdict:
        yield Group(*(plain(sentence, "" if at else "bold") for at, sentence in enumerate(result.verdict)))


def findings(result: Result) -> Parts:
    if result.findings:
        grid = Table.grid(padding=(0, 1))
        grid.add_column()
        grid.add_column(overflow="fold")
        for finding in result.findings:
            grid.add_row(plain("!", "yellow"), plain(finding.message))
        yield Group(plain("Findings", "bold"), grid)


def requirements(result: Result) -> Parts:
    lines = []
    for own in result.requirements:
        detail = own.reason or f"{figure(own.value or 0, 6)} against {figure(own.limit or 0, 6)}"
        lines.append(
            plain("passed " if own.passed else "FAILED ", "green" if own.passed else "bold red")
            + plain(f"{own.text} for {own.detector}: {detail}", "default")
        )
    if lines:
        yield Group(plain("Requirements", "bold"), *lines)


def sources(result: Result) -> Parts:
    settings, rows = result.settings, result.rows
    source = f" from {joined(settings.data, 3)}" * bool(settings.data) + f", recognised as {settings.preset}" * bool(
        settings.preset
    )
    lines = [f"Read {amount(rows.read)} rows{source}; evaluated {amount(rows.evaluated)}."]
    taken = [f"{what}: {column}" for what, column in settings.columns.items()]
    if settings.benign:
        taken.append(f"benign: {joined(list(map(str, settings.benign)))}")
    if taken:
        lines.append(f"Taken as {'; '.join(taken)}.")
    yield Group(*(plain(line, "dim") for line in lines))
