"""What the verdict says of other prices and other thresholds."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from idseval.analysis.compare import same_truth
from idseval.analysis.criteria import Criteria
from idseval.analysis.figures import value_of
from idseval.analysis.measures import as_counts
from idseval.metrics.cost import winning_ranges
from idseval.metrics.registry import COST, PROJECTED_COST
from idseval.result.model import Detector
from idseval.result.phrases import amount, comparable, figure, joined
from idseval.tally.rounding import without_noise

_MOST_RIVALS = 3


def at_other_prices(best: str, detectors: Mapping[str, Detector], criteria: Criteria) -> Iterator[str]:
    """Who is cheapest among all detectors at which ratio of the two prices; with a base rate, on that network."""
    counts = {name: as_counts(detector.counts) for name, detector in detectors.items() if detector.counts}
    if not (criteria.pricing.has_ratio and best in counts and len(counts) > 1 and same_truth(list(counts.values()))):
        return
    there = ""
    if criteria.network.base_rate is not None:
        counts, there = {name: criteria.network.project(cells) for name, cells in counts.items()}, "At your base rate, "
    names, (_, fp, fn, _) = list(counts), np.array(list(counts.values()), np.float64).T
    if not np.isfinite(fp + fn).all():
        return
    ranges = [
        ([names[at] for at in places], low, high)
        for places, low, high in winning_ranges(without_noise(fp), without_noise(fn))
    ]
    if len(ranges) > 1:
        for winners, low, high in [span for span in ranges if best not in span[0]][:_MOST_RIVALS]:
            verb = "win" if winners[1:] else "wins"
            yield f"{there}{joined(winners)} {verb} when a false alarm costs {_misses(low, high)}."
    elif others := [name for name in names if name not in ranges[0][0]]:
        yield (
            f"{ranges[0][0][0]} has no more misses and no more false alarms than {joined(others)}, so no price ratio "
            f"{'changes that' if best in ranges[0][0] else f'favours {best}'}."
        )


def _misses(low: float, high: float) -> str:
    start, end = (f"{ratio:,.0f}" if ratio >= 99.5 else figure(ratio, 2) for ratio in (low, high))
    span = f"less than {end}" if not low else f"more than {start}" if math.isinf(high) else f"{start} to {end}"
    return f"{span} {'miss' if span.endswith(' 1') else 'misses'}"


def at_other_thresholds(detectors: Mapping[str, Detector], criteria: Criteria) -> Iterator[str]:
    """The cheapest that any threshold could do, where that beats every detector as it stands."""
    is_projected = criteria.network.base_rate is not None
    chosen = {name: detector.projection if is_projected else detector for name, detector in detectors.items()}
    if not (points := {name: part.best_threshold for name, part in chosen.items() if part and part.best_threshold}):
        return
    name = min(points, key=lambda name: comparable(points[name].cost or 0))
    threshold, cost, curve = points[name].threshold, points[name].cost or 0, detectors[name].curve
    if is_projected and curve:
        cost /= criteria.network.flows_per_day or curve.attacks + curve.benign
    standing = (value_of(detector, (PROJECTED_COST if is_projected else COST).name) for detector in detectors.values())
    if any(comparable(value) <= comparable(cost) for value in standing if value is not None):
        return
    shown = f"{figure(cost)} per flow at your base rate" if is_projected else amount(cost)
    if threshold is None:
        yield f"At these prices, no threshold beats flagging nothing, which costs {shown}."
        return
    how = f"Down to severity {-threshold:g} only" if detectors[name].alerts else "At its best threshold"
    yield f"{how}, {name} would cost {shown}; chosen on these rows, that is optimistic."
