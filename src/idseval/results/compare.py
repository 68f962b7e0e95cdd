"""Every pair of detectors compared, and who is cheapest at which prices."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from idseval.metrics.binary import Counts
from idseval.metrics.catalogue import describe
from idseval.metrics.cost import break_even_ratio, winning_ranges
from idseval.results.differences import differences
from idseval.results.evidence import Evidence, Pairing, Terms
from idseval.results.measures import binary_measures, number, outcomes
from idseval.results.model import Comparison, CostRange, Detector, Measure, Overlap, Union
from idseval.statistics.intervals import LEVEL
from idseval.statistics.tests import holm
from idseval.tally.cells import Cells

# What decides between two detectors, in order of preference.
_BASES = ("cost_per_flow", "roc_auc", "macro_f1", "f1", "recall", "fpr")


def compare(
    evidence: Mapping[str, Evidence], pairings: Mapping[tuple[str, str], Pairing], terms: Terms
) -> list[Comparison]:
    pairs = list(combinations(evidence, 2))
    found = [differences(evidence[a], evidence[b], pairings.get((a, b)), terms) for a, b in pairs]
    _correct_for_pairs(found)
    return [
        _comparison(a, b, evidence, pairings.get((a, b)), own, terms) for (a, b), own in zip(pairs, found, strict=True)
    ]


def _correct_for_pairs(found: list[dict[str, Measure]]) -> None:
    for name in {name for own in found for name in own}:
        tested = [(own, p) for own in found if name in own and (p := own[name].p) is not None]
        for (own, p), corrected in zip(tested, holm([p for _, p in tested]) if tested else [], strict=True):
            if corrected != p:
                own[name] = replace(own[name], p=corrected, p_uncorrected=p)


def is_decisive(difference: Measure) -> bool:
    return bool(difference.value) and difference.p is not None and difference.p < 1 - LEVEL


def _comparison(
    a: str,
    b: str,
    evidence: Mapping[str, Evidence],
    pairing: Pairing | None,
    found: dict[str, Measure],
    terms: Terms,
) -> Comparison:
    # A log's few severities make a poor ranking; what counts is what it alerts on.
    has_log = evidence[a].alerts is not None or evidence[b].alerts is not None
    bases = sorted(_BASES, key=lambda name: has_log and name == "roc_auc")
    basis = next((name for name in bases if name in found and found[name].value is not None), None)
    better = None
    if basis is not None and (value := found[basis].value) and (description := describe(basis)):
        better = a if (value > 0) == description.higher_is_better else b
    counts_a, counts_b = evidence[a].counts, evidence[b].counts
    comparison = Comparison(
        a,
        b,
        cheaper=better if basis == "cost_per_flow" else None,
        decisive=basis is not None and is_decisive(found[basis]),
        break_even_ratio=break_even_ratio(counts_a, counts_b)
        if counts_a and counts_b and same_truth([counts_a, counts_b])
        else None,
        paired=pairing is not None,
        differences=found,
        basis=basis,
        better=better,
    )
    if pairing is None or pairing.flags is None:
        return comparison
    benign, attacks = (
        Overlap(*map(number, (own[1, 0], own[0, 1], own[1, 1], own[0, 0]))) for own in pairing.flags.dense()
    )
    either, priced = _either(pairing.flags), pairing.priced and _either(pairing.priced)
    union = Union(
        outcomes(Counts.of(either.dense())),
        binary_measures(either, priced, terms, ("recall", "precision", "f1", "fpr")),
    )
    return replace(comparison, attacks=attacks, benign=benign, union=union)


def _either(joint: Cells) -> Cells:
    truth, a, b, _ = joint.keys
    return joint.regroup([truth, a | b], (2, 2))


def same_truth(counts: list[Counts]) -> bool:
    """Whether these counts could come from the same flows."""
    return all(
        math.isclose(own.attacks, counts[0].attacks) and math.isclose(own.benign, counts[0].benign) for own in counts
    )


def cost_ranges(detectors: Mapping[str, Detector], *, tuned: bool) -> list[CostRange]:
    """The winner at each ratio of the two prices, among the detectors and the two trivial policies."""
    names: list[str] = []
    counts: list[Counts] = []
    for name, detector in detectors.items():
        own = []
        if tuned and (curve := detector.curve) is not None:
            own = [
                Counts(curve.benign - curve.fp[at], curve.fp[at], curve.attacks - curve.tp[at], curve.tp[at])
                for at in curve.hull[1:]
            ]
        elif (plain := detector.counts) is not None and plain.tn is not None:
            own = [Counts(plain.tn, plain.fp, plain.fn, plain.tp)]
        names += [name] * len(own)
        counts += own
    if not counts or not same_truth(counts) or (tuned and not any(detector.curve for detector in detectors.values())):
        return []
    fp = np.array([*(own.fp for own in counts), 0, counts[0].benign], np.float64)
    fn = np.array([*(own.fn for own in counts), counts[0].attacks, 0], np.float64)
    ranges: list[CostRange] = []
    for winners, low, high in winning_ranges(fp, fn):
        found = CostRange(
            low,
            None if math.isinf(high) else high,
            list(dict.fromkeys(names[at] for at in winners if at < len(names))),
        )
        if winners[-1] >= len(names):
            found = replace(found, policy="flag nothing" if len(names) in winners else "flag everything")
        if ranges and (ranges[-1].detectors, ranges[-1].policy) == (found.detectors, found.policy):
            found = replace(ranges.pop(), high=found.high)
        ranges.append(found)
    return ranges
