"""The sections of a result, in their order. The terminal, the page and the exports all draw this one list."""

from functools import partial

from idseval.result.model import Result
from idseval.views.sections import alerts, detectors, overall, training
from idseval.views.sections.section import InTerminal, OnPage, Section, always, never

_SIDE_BY_SIDE = InTerminal("side by side", most=None)


def _has_one_pair(result: Result) -> bool:
    return len(result.comparisons) == 1


def _is_audit(result: Result) -> bool:
    """Beside trained models, the audit's findings say enough."""
    return result.baseline is None


SECTIONS = (
    Section("summary", "Detectors at a glance", detectors.summary),
    Section("counts", "Attack against benign", detectors.counts, InTerminal("matrices")),
    Section(
        "metrics",
        "Metrics",
        detectors.metrics,
        InTerminal(
            "side by side",
            most=None,
            keys=("Metric",),
            rows=partial(detectors.metrics, in_brief=True),
            about=lambda _: "with 95% intervals",
        ),
    ),
    Section(
        "classes",
        "Classes, worst first",
        detectors.classes,
        InTerminal(rows=partial(detectors.classes, in_brief=True)),
        OnPage("matrices", is_open=lambda result: len(result.detectors) == 1),
        split_by=("Detector",),
    ),
    Section(
        "whole_attacks",
        "Whole attacks",
        detectors.whole_attacks,
        InTerminal(most=None),
        OnPage("attacks", "An attack is found if any of its flows is flagged."),
    ),
    Section(
        "attacks",
        "Detection by attack, worst first",
        detectors.attacks,
        InTerminal("side by side", most=20, keys=("Attack", "Flows"), about=lambda _: "flows flagged, and their share"),
        OnPage("attacks", is_open=never),
        split_by=("Detector",),
    ),
    Section(
        "alerts",
        "What became of every alert",
        alerts.account,
        _SIDE_BY_SIDE,
        OnPage(
            "rules",
            "An unlabelled alert matches a flow with no truth, an ambiguous one several flows, and an unmatched one "
            "nothing in the truth.",
        ),
    ),
    Section("alert_reasons", "Why alerts were not matched", alerts.reasons, page=OnPage("rules", is_open=never)),
    Section(
        "workload",
        "What an analyst would see",
        alerts.workload,
        _SIDE_BY_SIDE,
        OnPage("rules", "These count alerts, not flows: one flow can raise many."),
    ),
    Section(
        "rules",
        "Rules",
        alerts.rules,
        InTerminal(most=20, about=lambda _: "most false alarms first"),
        OnPage("rules", is_open=always),
        split_by=("Detector",),
    ),
    Section(
        "severities",
        "Counts at each severity cut-off",
        alerts.severities,
        InTerminal(most=20, when=alerts.has_several_severities, about=lambda _: "1 is the most severe"),
        OnPage("rules", "The counts if only alerts down to this severity flag a flow; 1 is the most severe.", never),
    ),
    Section("delays", "Time to the first alert, slowest first", alerts.delays, page=OnPage("rules", is_open=never)),
    Section(
        "thresholds",
        "Thresholds chosen on these rows, so optimistic",
        detectors.thresholds,
        InTerminal(most=None),
        OnPage("curves", is_open=lambda result: len(result.detectors) < 3),
    ),
    Section("projection", "On your network", detectors.projection, _SIDE_BY_SIDE._replace(about=detectors.network)),
    Section(
        "slices",
        "Slices, worst first",
        detectors.slices,
        InTerminal(most=6, rows=partial(detectors.slices, in_brief=True)),
        OnPage("slices", is_open=never),
        split_by=("Detector", "By"),
    ),
    Section(
        "comparisons",
        "Pairs of detectors",
        overall.comparisons,
        InTerminal(
            most=10,
            rows=partial(overall.comparisons, best_first=True),
            when=lambda result: len(result.comparisons) > 1,
            about=lambda _: "p is corrected for their number",
        ),
        OnPage(
            "metrics",
            "p is corrected for the number of pairs. At the break-even ratio, the price of a false alarm in misses, "
            "both cost the same.",
            is_open=lambda result: len(result.comparisons) < 10,
        ),
    ),
    Section(
        "differences",
        "Differences",
        overall.differences,
        InTerminal(
            rows=partial(overall.differences, in_brief=True), when=_has_one_pair, about=lambda _: "in the main metrics"
        ),
        OnPage("metrics", is_open=never, when=_has_one_pair),
    ),
    Section(
        "overlap",
        "What each adds to the other",
        overall.overlap,
        InTerminal(when=_has_one_pair),
        OnPage("metrics", is_open=_has_one_pair),
    ),
    Section(
        "cost_ranges",
        "Who is cheapest",
        overall.cost_ranges,
        InTerminal(
            most=None,
            rows=partial(overall.cost_ranges, in_brief=True),
            when=overall.has_a_price_ratio,
            about=lambda _: "by the price of a false alarm, in misses",
        ),
    ),
    Section("audit", "Copies and conflicts", training.audit, _SIDE_BY_SIDE._replace(when=_is_audit), OnPage("audit")),
    Section(
        "telling_columns",
        "The columns that tell most alone",
        training.telling_columns,
        InTerminal(when=_is_audit),
        OnPage(
            "audit",
            "How well one column tells attack from benign on the distinct training rows: 0.5 is chance, and near 1 "
            "suggests a leak.",
            is_open=_is_audit,
        ),
    ),
    Section(
        "test_only_classes",
        "Classes that training lacks",
        training.test_only_classes,
        page=OnPage("audit", is_open=never),
    ),
    Section(
        "novel_rows",
        "On rows whose features are not in training",
        training.novel_rows,
        _SIDE_BY_SIDE,
        OnPage("baseline", "A model that only remembers does worse here than on the whole test."),
    ),
    Section(
        "unseen_attacks", "On attacks that training lacks", training.unseen_attacks, _SIDE_BY_SIDE, OnPage("baseline")
    ),
    Section("models", "Models", training.models, InTerminal(most=None, about=training.sizes), OnPage("baseline")),
    Section(
        "set_aside",
        "Columns that are not features",
        training.set_aside,
        InTerminal(most=None),
        OnPage("audit", is_open=never),
    ),
    Section("requirements", "Requirements", overall.requirements, InTerminal(most=None)),
    Section("findings", "Findings", overall.findings),
)
BY_NAME = {section.name: section for section in SECTIONS}


def names_with_rows(result: Result) -> list[str]:
    return [section.name for section in SECTIONS if next(section.rows(result), None)]
