"""The result against attack windows alone: attacks found, alerts outside the windows, and no true negatives."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from idseval.errors import plural
from idseval.results.alert_findings import alert_findings
from idseval.results.compare import compare, is_decisive
from idseval.results.detector import describe
from idseval.results.evidence import Evidence, Pairing, Terms
from idseval.results.model import Comparison, Detector, Finding, Measure, Result, Rows, Settings
from idseval.results.phrases import amount, percent_range

_KNOWN = ("recall", "fnr", "cost")
_NO_NEGATIVES = Measure(None, undefined="attack windows give no true negatives")
_MIXED_UNITS = Measure(None, undefined="it would mix whole attacks with connections")
_NOTE = Finding(
    "windows_only",
    "The truth is attack windows alone. TP and FN count whole attacks; FP counts connections with alerts outside "
    "every window, which are false only if the windows list every attack. Precision is the share of alerts inside a "
    "window, where benign traffic between the same hosts passes for an attack. For FPR and accuracy, pass the flows "
    "as DATA and the windows with --windows.",
)


def assemble_windows(
    evidence: Mapping[str, Evidence],
    pairings: Mapping[tuple[str, str], Pairing],
    terms: Terms,
    rows: Rows,
    settings: Settings,
    notes: Sequence[Finding],
) -> Result:
    """The tallies' attack rows are whole attacks, and their benign rows only the connections that some log flags."""
    detectors = {name: _without_negatives(describe(own, terms)) for name, own in evidence.items()}
    comparisons = [_on_known_figures(own) for own in compare(evidence, pairings, terms)]
    return Result(
        format=1,
        rows=rows,
        findings=[_NOTE, *alert_findings(detectors, of_flows=False), *notes],
        verdict=list(_verdict(detectors, comparisons)),
        detectors=detectors,
        comparisons=comparisons,
        settings=settings,
    )


def _without_negatives(detector: Detector) -> Detector:
    counts, alerts = detector.counts, detector.alerts
    assert counts and alerts and alerts.precision
    metrics = {name: found for name, found in detector.metrics.items() if name in _KNOWN}
    metrics |= {"precision": alerts.precision, "f1": _MIXED_UNITS} | dict.fromkeys(
        ("fpr", "accuracy", "mcc"), _NO_NEGATIVES
    )
    by_severity = {severity: replace(own, tn=None) for severity, own in alerts.by_severity.items()}
    return replace(
        detector,
        counts=replace(counts, tn=None),
        metrics=metrics,
        threshold=None,
        alerts=replace(alerts, by_severity=by_severity),
    )


def _on_known_figures(comparison: Comparison) -> Comparison:
    differences = {name: found for name, found in comparison.differences.items() if name in _KNOWN}
    basis = "cost" if "cost" in differences else "recall"
    gap = differences[basis].value
    better = None if not gap else comparison.a if (gap > 0) == (basis == "recall") else comparison.b
    decisive = is_decisive(differences[basis])
    return replace(
        comparison, differences=differences, basis=basis, better=better, decisive=decisive, benign=None, union=None
    )


def _verdict(detectors: Mapping[str, Detector], comparisons: list[Comparison]) -> Iterator[str]:
    for own in comparisons:
        if own.better is None:
            yield f"{own.a} and {own.b} tie in {'cost' if own.basis == 'cost' else 'attacks found'}: nobody wins."
            continue
        claim = "is cheaper" if own.basis == "cost" else "finds more attacks"
        doubt = "and the gap is decisive" if own.decisive else "but this data cannot tell them apart"
        yield f"{own.better} {claim} than {own.b if own.better == own.a else own.a}, {doubt}."
    for name, detector in detectors.items():
        assert detector.counts
        found, missed = detector.counts.tp, detector.counts.fn
        yield (
            f"{name} finds {amount(found)} of {plural(found + missed, 'attack')}, "
            f"{percent_range(detector.metrics['recall'])}, and alerts on "
            f"{plural(detector.counts.fp, 'connection')} outside their windows."
        )
