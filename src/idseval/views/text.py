"""Users' text, and figures, made fit to show."""

from idseval.metrics.kinds import CurveMetric
from idseval.metrics.registry import find_metric
from idseval.result.model import CostRange
from idseval.result.phrases import digits_for, figure, joined, percent
from idseval.result.values import Measure

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: object) -> str:
    """Spell out control and direction characters, so that a label cannot steer a terminal."""
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in str(text))


def inert(text: str) -> str:
    """For CSV. A leading apostrophe tells a spreadsheet that what follows is no formula."""
    shown = printable(text)
    return f"'{shown}" if shown.lstrip().startswith(_FORMULA_STARTS) else shown


def title(name: str, max_fpr: float | None = None) -> str:
    """A metric's title; given the limit on false alarms, with that limit where it matters."""
    metric = find_metric(name)
    if max_fpr and isinstance(metric, CurveMetric) and metric.title_with_limit:
        return metric.title_with_limit.format(percent(max_fpr))
    return metric.title if metric else name


def bounds(measured: Measure) -> str:
    """The interval, or why there is none."""
    if measured.value is None:
        return measured.undefined or ""
    if measured.low is None or measured.high is None:
        return ""
    return f"{figure(measured.low, digits_for(measured))} to {figure(measured.high, digits_for(measured))}"


def value(measured: Measure) -> str:
    return "undefined" if measured.value is None else figure(measured.value, max(4, digits_for(measured)))


def winner(span: CostRange) -> str:
    return joined([*span.detectors, *filter(None, [span.policy])])


def ratio_span(span: CostRange) -> str:
    if span.high is None:
        return f"above {figure(span.low, 3)}" if span.low else "at any ratio"
    return f"{figure(span.low, 3)} to {figure(span.high, 3)}" if span.low else f"below {figure(span.high, 3)}"
