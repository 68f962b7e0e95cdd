"""The tables that set detectors against each other, or speak of the whole run."""

from collections.abc import Iterator

from idseval.results.model import Comparison, Result
from idseval.views import text
from idseval.views.tables.cells import Row, in_full


def _difference(pair: Comparison, metric: str) -> Row:
    gap = pair.differences[metric]
    return {"First": pair.a, "Second": pair.b, "Metric": text.title(metric), "First minus second": gap, "p": gap.p}


def comparisons(result: Result) -> Iterator[Row]:
    for pair in result.comparisons:
        if pair.basis:
            better = pair.better if pair.decisive else "cannot tell"
            yield _difference(pair, pair.basis) | {"Better": better, "Break-even ratio": pair.break_even_ratio}


def differences(result: Result) -> Iterator[Row]:
    for pair in result.comparisons:
        for metric in pair.differences:
            yield _difference(pair, metric)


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


def cost_ranges(result: Result) -> Iterator[Row]:
    for how, ranges in (("as evaluated", result.cost_ranges), ("at their best", result.tuned_cost_ranges)):
        for own in ranges:
            yield {"Thresholds": how, "Price ratio from": own.low, "To": own.high, "Cheapest": text.winner(own)}


def requirements(result: Result) -> Iterator[Row]:
    for own in result.requirements:
        yield {
            "Outcome": "passed" if own.passed else "FAILED",
            "Requirement": own.text,
            "Detector": own.detector,
            "Value": in_full(own.value),
            "Limit": in_full(own.limit),
            "Reason": own.reason,
        }


def findings(result: Result) -> Iterator[Row]:
    for own in result.findings:
        yield {"Code": own.code, "Finding": own.message}
