"""The sections about alert logs: what became of the alerts, severities, and rules."""

from idseval.read.durations import SECOND, format_duration
from idseval.results.alert_values import Alerts
from idseval.results.model import Result
from idseval.results.phrases import amount, joined
from idseval.views.terminal.parts import Parts, measure, side_by_side, table

_MOST_RULES = 20


def _duration(seconds: float | None) -> str:
    return "" if seconds is None else format_duration(round(seconds * SECOND))


def _account(own: Alerts) -> dict[str, object]:
    counts = {
        "Alerts": own.total,
        "  matched": own.matched,
        "  on an unlabelled flow": own.unlabelled,
        "  ambiguous": own.ambiguous,
        "  unmatched": own.unmatched,
        "  unreadable": own.unreadable,
    }
    column: dict[str, object] = {"Format": own.format or "", **{key: amount(count) for key, count in counts.items()}}
    column["Share that is true"] = measure(own.precision)
    column[f"A day, scaled from {_duration(own.observed_seconds)}"] = measure(own.per_day)
    if own.first_alert_seconds:
        slowest = max(own.first_alert_seconds, key=own.first_alert_seconds.__getitem__)
        column["Time to first alert, median"] = _duration(own.median_first_alert_seconds)
        column["Time to first alert, longest"] = f"{_duration(own.first_alert_seconds[slowest])} ({slowest})"
    return column


def accounts(result: Result) -> Parts:
    logs = {name: own.alerts for name, own in result.detectors.items() if own.alerts}
    yield from side_by_side("Alerts", "", {name: _account(own) for name, own in logs.items()})
    columns = {
        name: {severity: f"TP {amount(found.tp)}, FP {amount(found.fp)}" for severity, found in own.by_severity.items()}
        for name, own in logs.items()
        if len(own.by_severity) > 1
    }
    ordered = sorted({int(severity) for column in columns.values() for severity in column})
    columns = {name: {str(key): own.get(str(key), "") for key in ordered} for name, own in columns.items()}
    yield from side_by_side("Counting alerts down to a severity (1 is the most severe)", "", columns, _MOST_RULES)


def rules(result: Result) -> Parts:
    for name, own in result.detectors.items():
        if not own.rules:
            continue
        priced = own.rules[0].cost_without is not None
        of_flows = own.counts is None or own.counts.tn is not None
        rows = [
            [
                rule.rule,
                rule.message,
                *map(amount, (rule.alerts, rule.true_flows, rule.false_flows)),
                joined(rule.only_attacks, 3),
                *[amount(rule.cost_without or 0)] * priced,
            ]
            for rule in own.rules[:_MOST_RULES]
        ]
        counted = ["true flows", "false flows"] if of_flows else ["attacks", "outside"]
        headings = ["rule", "message", "alerts", *counted, "only it finds", *["cost without"] * priced]
        yield table(f"{name} by rule, most false alarms first", headings, rows, more=len(own.rules) - len(rows))
