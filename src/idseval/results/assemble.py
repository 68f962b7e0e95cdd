"""A whole result, from all detectors' tallies."""

from collections.abc import Mapping, Sequence

from idseval.results.alert_findings import alert_findings
from idseval.results.compare import compare, cost_ranges
from idseval.results.detector import describe
from idseval.results.evidence import Evidence, Pairing, Terms
from idseval.results.findings import findings
from idseval.results.model import Finding, Result, Rows, Settings
from idseval.results.verdict import verdict


def assemble(
    evidence: Mapping[str, Evidence],
    pairings: Mapping[tuple[str, str], Pairing],
    terms: Terms,
    rows: Rows,
    settings: Settings,
    notes: Sequence[Finding] = (),
) -> Result:
    detectors = {name: describe(own, terms) for name, own in evidence.items()}
    comparisons = compare(evidence, pairings, terms)
    return Result(
        format=1,
        rows=rows,
        findings=[*findings(rows, detectors, evidence, terms), *alert_findings(detectors), *notes],
        verdict=verdict(detectors, comparisons),
        detectors=detectors,
        comparisons=comparisons,
        cost_ranges=cost_ranges(detectors, tuned=False),
        tuned_cost_ranges=cost_ranges(detectors, tuned=True),
        settings=settings,
    )
