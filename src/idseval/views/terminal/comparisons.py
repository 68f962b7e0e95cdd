"""The sections that set detectors against each other."""

from collections import Counter

from rich.console import Group

from idseval.errors import plural
from idseval.results.model import Comparison, Result
from idseval.results.phrases import amount, p_value
from idseval.views import text
from idseval.views.terminal.parts import Parts, measure, plain, table

_SHOWN = (
    "cost",
    "recall",
    "fpr",
    "precision",
    "f1",
    "roc_auc",
    "average_precision",
    "class_accuracy",
    "macro_f1",
)
_MOST_PAIRS = 10


def differences(result: Result) -> Parts:
    if len(result.comparisons) == 1:
        yield from _one_pair(result.comparisons[0])
    elif pairs := [(own, own.differences[own.basis]) for own in result.comparisons if own.basis]:
        wins = Counter(own.better for own, _ in pairs if own.better)
        pairs.sort(key=lambda pair: -max(wins[pair[0].a], wins[pair[0].b]))  # the best detector's pairs first
        rows = [
            [
                f"{own.a} - {own.b}",
                text.title(own.basis or ""),
                measure(gap),
                p_value(gap.p or 0),
                own.better if own.decisive else "cannot tell",
            ]
            for own, gap in pairs[:_MOST_PAIRS]
        ]
        yield table(
            "Pairs, with p corrected for their number",
            ["", "in", "difference", "", "better"],
            rows,
            more=len(pairs) - len(rows),
        )


def _one_pair(pair: Comparison) -> Parts:
    rows = [
        [text.title(name), measure(gap), "" if gap.p is None else p_value(gap.p)]
        for name in _SHOWN
        if (gap := pair.differences.get(name))
    ]
    notes = []
    if pair.attacks and pair.benign and pair.union:
        union = pair.union
        cost = f", at a cost of {amount(found.value or 0)}" if (found := union.metrics.get("cost")) else ""
        notes = [
            f"Attack flows that only {pair.a} finds: {amount(pair.attacks.only_a)}; "
            f"only {pair.b}: {amount(pair.attacks.only_b)}.",
            f"Together they would miss {amount(union.counts.fn)} "
            f"and raise {plural(union.counts.fp, 'false alarm')}{cost}.",
        ]
    if rows:
        yield Group(table(f"{pair.a} minus {pair.b}", ["", "difference", ""], rows), *map(plain, notes))


def cost_ranges(result: Result) -> Parts:
    cost = result.settings.cost
    # With a cost matrix or rows' own prices, one ratio says little about the verdict.
    has_two_prices = cost is not None and all(isinstance(price, int | float) for price in (cost.fp, cost.fn))
    if result.cost_ranges and (has_two_prices or (cost is None and len(result.detectors) > 1)):
        rows = [[text.ratio_span(own), text.winner(own)] for own in result.cost_ranges]
        yield table("Who is cheapest", ["a false alarm costs, in misses", ""], rows)
