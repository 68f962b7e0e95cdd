"""What a reader must know about detectors' alerts and rules."""

from collections.abc import Iterator, Mapping

from idseval.errors import plural
from idseval.results.model import Detector, Finding
from idseval.results.phrases import amount, joined


def alert_findings(detectors: Mapping[str, Detector], *, of_flows: bool = True) -> Iterator[Finding]:
    for name, detector in detectors.items():
        if (alerts := detector.alerts) is None:
            continue
        counts = {
            "ambiguous": alerts.ambiguous,
            "unmatched": alerts.unmatched * of_flows,
            "unreadable": alerts.unreadable,
        }
        if outside := [f"{count:,} {status}" for status, count in counts.items() if count]:
            yield Finding(
                "alerts_outside",
                f"{name} has alerts that count as neither true nor false: {joined(outside)}, of {alerts.total:,}. "
                "List them with --list-alerts.",
                name,
            )
        if not alerts.total:
            yield Finding("no_alerts", f"{name} has no alert in its log.", name)
        if (cost := detector.metrics.get("cost")) and detector.rules:
            rule = min(detector.rules, key=lambda own: own.cost_without or 0)
            if (rule.cost_without or 0) < (cost.value or 0) * (1 - 1e-9):
                lost = f", but miss {plural(len(rule.only_attacks), 'more attack')}" * bool(rule.only_attacks)
                yield Finding(
                    "rule_costs_more",
                    f"{name} would cost {amount(rule.cost_without or 0)} rather than {amount(cost.value or 0)} "
                    f"without rule {rule.rule}{lost}.",
                    name,
                )
    yield from _disagreement(detectors)


def _disagreement(detectors: Mapping[str, Detector]) -> Iterator[Finding]:
    """Logs are ranked among themselves; a lone log against the other detectors."""
    logs = {name: own for name, own in detectors.items() if own.alerts}
    rivals = logs if len(logs) != 1 else {name: own for name, own in detectors.items() if own.counts}
    metric, sign = ("cost", -1) if all("cost" in own.metrics for own in rivals.values()) else ("f1", 1)
    views: dict[str, list[float | None]] = {
        f"by {'cost' if sign < 0 else 'F1 over flows'}": [
            None if (found := own.metrics.get(metric)) is None or found.value is None else sign * found.value
            for own in rivals.values()
        ],
        "by attacks found": [own.attacks.found if own.attacks else None for own in rivals.values()],
        "by the share of alerts that are true": [
            own.alerts.precision.value if own.alerts and own.alerts.precision else None for own in rivals.values()
        ],
    }
    winners = {}
    for view, values in views.items():
        if len(known := [value for value in values if value is not None]) == len(rivals) > 1:
            winners[view] = tuple(name for name, value in zip(rivals, known, strict=True) if value == max(known))
    if len(set(winners.values())) > 1:
        said = (f"{view}, {joined(names)} {'tie' if names[1:] else 'leads'}" for view, names in winners.items())
        yield Finding("views_disagree", f"The winner depends on what is counted: {'; '.join(said)}.")
