"""A result in the terminal: the verdict and the findings first, then the figures behind them."""

import io

from rich.console import Console, Group, RenderableType

from idseval.results.model import Result
from idseval.views.terminal import alerts, comparisons, detectors, research, summary

_SECTIONS = (
    summary.verdict,
    summary.findings,
    research.audit,
    detectors.matrices,
    detectors.metrics,
    detectors.classes,
    detectors.attacks,
    alerts.accounts,
    alerts.rules,
    detectors.thresholds,
    detectors.projections,
    detectors.slices,
    comparisons.differences,
    comparisons.cost_ranges,
    research.baseline,
    summary.requirements,
    summary.sources,
)


def draw(result: Result) -> RenderableType:
    return Group(*(Group(part, "") for section in _SECTIONS for part in section(result)))


def as_text(result: Result) -> str:
    text = io.StringIO()
    Console(file=text, width=110, force_jupyter=False).print(draw(result))
    return text.getvalue()
