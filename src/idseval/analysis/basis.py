"""Which metric decides between two detectors.

| A run with | Is decided by |
|---|---|
| `--metric` | that |
| prices | cost; with `--base-rate`, on that network |
| a log, and whole attacks | attacks found; if those tie, false alerts |
| several logs | recall if one flags all the attack flows that the other does, with no more false alerts; else nothing |
| anything else | the first that both have of: F1 on the user's network, macro F1, ROC AUC (last for a log) and F1 |
"""

from collections.abc import Mapping

from idseval.analysis.criteria import Criteria
from idseval.metrics.kinds import Metric
from idseval.metrics.registry import (
    ATTACKS_FOUND,
    COST,
    COST_PER_FLOW,
    FALSE_ALERTS,
    METRICS,
    PROJECTED_COST,
    RECALL,
    ROC_AUC,
    find_metric,
)
from idseval.result.model import Overlap
from idseval.result.values import Measure

COSTS = (PROJECTED_COST, COST_PER_FLOW, COST)


def basis_of(gaps: Mapping[str, Measure], attack_flows: Overlap | None, logs: int, criteria: Criteria) -> Metric | None:
    """`logs` is how many of the run's detectors are alert logs."""
    known = {name: gap.value for name, gap in gaps.items() if gap.value is not None}
    cost = next((cost for cost in COSTS if cost.name in known), None)
    if (asked := criteria.asked) is not None and asked not in COSTS:
        return next((find_metric(name) for name in (asked.name, f"class_{asked.name}") if name in known), None)
    if cost or asked:
        return cost
    if logs and ATTACKS_FOUND.name in known:
        return ATTACKS_FOUND if known[ATTACKS_FOUND.name] or not known.get(FALSE_ALERTS.name) else FALSE_ALERTS
    if logs > 1 and attack_flows and FALSE_ALERTS.name in known:
        if not (attack_flows.only_a or attack_flows.only_b):
            return FALSE_ALERTS
        is_nested = not (attack_flows.only_a and attack_flows.only_b)
        return RECALL if is_nested and known[RECALL.name] * known[FALSE_ALERTS.name] <= 0 else None
    able = [metric for name, metric in METRICS.items() if metric.decides and name in known]
    # A log's few severities make a poor ranking; what counts is what it alerts on.
    return min(able, key=lambda metric: (bool(logs) and metric is ROC_AUC, metric.decides), default=None)
