"""Every pair of detectors compared."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations

from idseval.analysis.criteria import Criteria
from idseval.analysis.differences import differences
from idseval.analysis.measures import outcome_measures, outcomes
from idseval.collect.tallies import FlowTally, Outcome, PairTally
from idseval.metrics.cost import break_even_ratio
from idseval.metrics.counts import Counts
from idseval.metrics.kinds import Metric, Use
from idseval.metrics.registry import COST, COST_PER_FLOW, METRICS, ROC_AUC
from idseval.result.model import Comparison, Overlap, Union
from idseval.result.values import Measure, number
from idseval.statistics.intervals import LEVEL
from idseval.statistics.tests import Difference, holm
from idseval.tally.cells import Cells
from idseval.typedefs import Array


def compare(flows: FlowTally, logs: Collection[str], criteria: Criteria) -> list[Comparison]:
    """`logs` names the detectors that are alert logs."""
    pairs = list(combinations(flows.detectors, 2))
    gaps = [differences(flows.detectors[a], flows.detectors[b], flows.pairs.get((a, b)), criteria) for a, b in pairs]
    return [
        _comparison(a, b, flows, measures, _basis(measures, has_log=a in logs or b in logs), criteria)
        for (a, b), measures in zip(pairs, _corrected_for_pairs(gaps), strict=True)
    ]


def is_decisive(gap: Measure) -> bool:
    return bool(gap.value) and gap.p is not None and gap.p < 1 - LEVEL


def same_truth(counts: Sequence[Counts]) -> bool:
    """Whether these counts could come from the same flows."""
    first, *others = counts
    return all(
        math.isclose(other.attacks, first.attacks) and math.isclose(other.benign, first.benign) for other in others
    )


def _corrected_for_pairs(by_pair: list[dict[str, Difference]]) -> list[dict[str, Measure]]:
    """Holm's correction runs within each metric, over the pairs for which that is defined."""
    corrected: dict[tuple[int, str], float] = {}
    for name in {name for gaps in by_pair for name in gaps}:
        tested = [at for at, gaps in enumerate(by_pair) if name in gaps and not math.isnan(gaps[name].interval.value)]
        p_values = holm([by_pair[at][name].p for at in tested])
        corrected |= {(at, name): p for at, p in zip(tested, p_values, strict=True)}
    return [
        {name: _measure(gap, corrected.get((at, name))) for name, gap in gaps.items()}
        for at, gaps in enumerate(by_pair)
    ]


def _measure(gap: Difference, p: float | None) -> Measure:
    if p is None:
        return Measure(None, undefined="it is undefined for one of the two")
    return Measure(
        *gap.interval, p=p, p_uncorrected=None if p == gap.p else gap.p, mid_p=gap.mid_p, z=gap.z, test=gap.test
    )


def _basis(gaps: dict[str, Measure], *, has_log: bool) -> Metric | None:
    """The metric that decides between two detectors."""
    if COST.name in gaps and COST_PER_FLOW.name not in gaps:  # against windows alone, there are no flows to divide by
        return COST
    able = [
        metric for name, metric in METRICS.items() if metric.decides and name in gaps and gaps[name].value is not None
    ]
    # A log's few severities make a poor ranking; what counts is what it alerts on.
    return min(able, key=lambda metric: (has_log and metric is ROC_AUC, metric.decides), default=None)


def _comparison(
    a: str, b: str, flows: FlowTally, gaps: dict[str, Measure], basis: Metric | None, criteria: Criteria
) -> Comparison:
    better = None
    if basis is not None and (gap := gaps[basis.name].value):
        better = a if (gap > 0) == basis.higher_is_better else b
    first, second, pair = flows.detectors[a].counts, flows.detectors[b].counts, flows.pairs.get((a, b))
    benign, attacks = map(_overlap, pair.flags.dense()) if pair and pair.flags else (None, None)
    return Comparison(
        a,
        b,
        cheaper=better if basis in (COST, COST_PER_FLOW) else None,
        decisive=basis is not None and is_decisive(gaps[basis.name]),
        break_even_ratio=break_even_ratio(first, second) if first and second and same_truth([first, second]) else None,
        paired=pair is not None,
        differences=gaps,
        basis=basis.name if basis else None,
        better=better,
        attacks=attacks,
        benign=benign if criteria.has_negatives else None,
        union=_union(pair, criteria) if pair and criteria.has_negatives else None,
    )


def _overlap(by_flags: Array) -> Overlap:
    (neither, only_b), (only_a, both) = by_flags
    return Overlap(*map(number, (only_a, only_b, both, neither)))


def _union(pair: PairTally, criteria: Criteria) -> Union | None:
    if pair.flags is None:
        return None
    either = Outcome(_either(pair.flags), pair.priced and _either(pair.priced))
    return Union(
        outcomes(Counts.of(either.cells.dense())), outcome_measures(either, criteria.used(Use.AT_THRESHOLD), criteria)
    )


def _either(joint: Cells) -> Cells:
    truth, a, b, _ = joint.keys
    return joint.regroup([truth, a | b], (2, 2))
