"""The rows that set detectors against each other, or speak of the whole run. `in_brief` is for the terminal."""

from collections import Counter
from collections.abc import Iterator

from idseval.metrics.kinds import Use
from idseval.metrics.registry import used
from idseval.result.model import Comparison, Result
from idseval.views import text
from idseval.views.sections.cells import PValue, Row, in_full, in_order


def _difference(pair: Comparison, metric: str) -> Row:
    gap = pair.differences[metric]
    p = None if gap.p is None else PValue(gap.p)
    return {"First": pair.a, "Second": pair.b, "Metric": text.title(metric), "First minus second": gap, "p": p}


def comparisons(result: Result, *, best_first: bool = False) -> Iterator[Row]:
    wins = Counter(pair.better for pair in result.comparisons if best_first)
    for pair in sorted(result.comparisons, key=lambda pair: -max(wins[pair.a], wins[pair.b])):
        if pair.basis:
            better = pair.better if pair.decisive else "cannot tell"
            yield _difference(pair, pair.basis) | {"Better": better, "Break-even ratio": pair.break_even_ratio}


def differences(result: Result, *, in_brief: bool = False) -> Iterator[Row]:
    main = {metric.name for metric in used(Use.HEADLINE)}
    for pair in result.comparisons:
        yield from (
            _difference(pair, metric) for metric in in_order(pair.differences) if metric in main or not in_brief
        )


def overlap(result: Result) -> Iterator[Row]:
    for pair in result.comparisons:
        if pair.attacks and pair.union:
            yield {
                "First": pair.a,
                "Second": pair.b,
                "Only the first finds": pair.attacks.only_a,
                "Only the second finds": pair.attacks.only_b,
                "Both miss": pair.attacks.neither,
                "False alarms together": pair.union.counts.fp,
                "Cost together": pair.union.metrics.get("cost"),
            }


def cost_ranges(result: Result, *, in_brief: bool = False) -> Iterator[Row]:
    if in_brief:
        for span in result.cost_ranges:
            yield {"Ratio": text.ratio_span(span), "Cheapest": text.winner(span)}
        return
    for how, spans in (("as evaluated", result.cost_ranges), ("at their best", result.tuned_cost_ranges)):
        for span in spans:
            yield {"Thresholds": how, "Price ratio from": span.low, "To": span.high, "Cheapest": text.winner(span)}


def has_a_price_ratio(result: Result) -> bool:
    """With a cost matrix or rows' own prices, one ratio says little about the verdict."""
    if (cost := result.settings.cost) is None:
        return len(result.detectors) > 1
    return all(isinstance(price, int | float) for price in (cost.fp, cost.fn))


def requirements(result: Result) -> Iterator[Row]:
    for requirement in result.requirements:
        yield {
            "Outcome": "passed" if requirement.passed else "FAILED",
            "Requirement": requirement.text,
            "Detector": requirement.detector,
            "Value": in_full(requirement.value),
            "Limit": in_full(requirement.limit),
            "Reason": requirement.reason,
        }


def findings(result: Result) -> Iterator[Row]:
    for finding in result.findings:
        yield {"Code": finding.code, "Finding": finding.message}
