"""The name, meaning and direction of every figure in a result, for gates, reports and the manual."""

from typing import NamedTuple

from idseval.metrics.binary import find_metric
from idseval.metrics.multiclass import AVERAGES


class Description(NamedTuple):
    title: str
    formula: str
    meaning: str
    higher_is_better: bool = True


_OTHERS = {
    "roc_auc": Description(
        "ROC AUC",
        "P(attack's score > benign flow's score), ties counting half",
        "How well scores rank attacks above benign flows, over all thresholds: 0.5 is chance.",
    ),
    "average_precision": Description(
        "Average precision",
        "mean, over attacks, of the precision at that attack's score",
        "The area under the precision-recall curve. Chance scores the share of attacks.",
    ),
    "partial_auc": Description(
        "Partial AUC",
        "ROC area up to the largest tolerable FPR, rescaled (McClish)",
        "Ranking where false alarms are few enough to matter: 0.5 is chance.",
    ),
    "recall_at_fpr": Description(
        "Recall at the FPR limit",
        "the highest recall at a threshold whose FPR is within the limit",
        "The share of attack flows found within a budget of false alarms.",
    ),
    "cost": Description("Cost", "the sum of the price of every error", "What the errors on these rows cost.", False),
    "cost_per_flow": Description("Cost per flow", "cost / flows", "Cost, comparable across data sizes.", False),
    "cost_per_day": Description("Cost a day", "projected errors * prices", "Cost on your own traffic.", False),
    "alerts_per_day": Description(
        "Alerts a day",
        "flows a day * (base rate * recall + (1 - base rate) * FPR)",
        "Flows that would be flagged in a day of your own traffic.",
        False,
    ),
    "false_alerts_per_day": Description(
        "False alerts a day", "flows a day * (1 - base rate) * FPR", "Those of them that are benign.", False
    ),
    "missed_per_day": Description(
        "Misses a day", "flows a day * base rate * FNR", "Attack flows that would pass in a day.", False
    ),
}
_AVERAGED = {
    "macro": "The mean over classes, so a rare class counts as much as a common one.",
    "weighted": "The mean over classes, weighted by their rows, so rare classes hardly show.",
    "micro": "From the classes' pooled counts; for precision, recall and F1 it equals accuracy.",
}


def describe(name: str) -> Description | None:
    how, _, rest = name.partition("_")
    if how in AVERAGES and (inner := describe(rest)):
        title = inner.title.partition(" (")[0]
        title = f"{how.capitalize()} {title.lower() if title[1:].islower() else title}"
        return Description(title, f"{how} average of {inner.formula}", _AVERAGED[how], inner.higher_is_better)
    if how in ("class", "projected") and (inner := describe(rest)):
        return inner._replace(title=f"{inner.title}, {'by class' if how == 'class' else 'projected'}")
    if metric := find_metric(name):
        return Description(metric.title, metric.formula, metric.meaning, metric.higher_is_better)
    return _OTHERS.get(name)
