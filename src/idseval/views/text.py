"""Users' text, and figures, made fit to show."""

from idseval.metrics.catalogue import describe
from idseval.results.model import CostRange, Measure
from idseval.results.phrases import digits_for, figure, joined


def printable(text: object) -> str:
    """Spell out control and direction characters, so that a label cannot steer a terminal."""
    return "".join(mark if mark.isprintable() else mark.encode("unicode_escape").decode() for mark in str(text))


def title(metric: str) -> str:
    return description.title if (description := describe(metric)) else metric


def bounds(found: Measure) -> str:
    """The interval, or why there is none."""
    if found.value is None:
        return found.undefined or ""
    if found.low is None or found.high is None:
        return ""
    return f"{figure(found.low, digits_for(found))} to {figure(found.high, digits_for(found))}"


def value(found: Measure) -> str:
    return "undefined" if found.value is None else figure(found.value, max(4, digits_for(found)))


def winner(found: CostRange) -> str:
    return joined([*found.detectors, *filter(None, [found.policy])])


def ratio_span(found: CostRange) -> str:
    if found.high is None:
        return f"above {figure(found.low, 3)}" if found.low else "at any ratio"
    return f"{figure(found.low, 3)} to {figure(found.high, 3)}" if found.low else f"below {figure(found.high, 3)}"
