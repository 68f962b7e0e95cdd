"""The multi-class part of a detector's result."""

import numpy as np

from idseval.analysis.criteria import Criteria
from idseval.analysis.measures import by_name, cost_measures, count_measures, group_measures, measure, numbers, outcomes
from idseval.analysis.scores import area_measure
from idseval.collect.tallies import DetectorTally
from idseval.metrics.counts import Counts
from idseval.metrics.kinds import Use
from idseval.metrics.multiclass import one_against_rest
from idseval.metrics.registry import ROC_AUC, used
from idseval.result.model import Classes, ClassResult
from idseval.result.values import Measure, number
from idseval.statistics.classes import class_intervals, present_classes, resample_classes
from idseval.statistics.intervals import Interval, percentiles
from idseval.statistics.sampler import design_effects
from idseval.tally.cells import Cells
from idseval.typedefs import Array


def describe_classes(tally: DetectorTally, criteria: Criteria) -> Classes | None:
    if tally.classes is None:
        return None
    present, cells = present_classes(tally.classes)
    labels, matrix = [tally.labels[code] for code in present], cells.dense()
    counts = one_against_rest(matrix)
    per_class = _per_class(cells, counts, criteria)
    for measures, code in zip(per_class, present.tolist(), strict=True):
        if (scores := tally.class_scores.get(code)) is not None:
            measures[ROC_AUC.name] = area_measure(ROC_AUC, scores, criteria, "the truth lacks the class or any other")
    results = {
        str(label): ClassResult(number(support), outcomes(its_counts), measures)
        for label, support, its_counts, measures in zip(
            labels, counts.attacks, zip(*counts, strict=True), per_class, strict=True
        )
    }
    undefined = {
        metric.name: [label for label, result in results.items() if result.metrics[metric.name].value is None]
        for metric in used(Use.AVERAGED)
    }
    return Classes(
        labels,
        numbers(matrix),
        _over_classes(cells, criteria.pricing.by_class(labels), criteria) | _mean_auc(per_class, counts.attacks),
        results,
        {name: classes for name, classes in undefined.items() if classes},
    )


def _over_classes(cells: Cells, prices: Array | None, criteria: Criteria) -> dict[str, Measure]:
    sampler = criteria.sampler
    drawn = resample_classes(cells, prices, sampler)
    by_metric = count_measures(class_intervals(cells, drawn, sampler), criteria.class_metrics)
    measures = {metric.key: by_metric[metric.name] for metric in criteria.class_metrics}
    if prices is None:
        return measures
    flows = cells.amount.sum()
    cost = Interval.around((cells.dense() * prices).sum(), percentiles(drawn.cost_per_flow * flows), sampler.method)
    return measures | cost_measures(cost, flows)


def _per_class(cells: Cells, counts: Counts, criteria: Criteria) -> list[dict[str, Measure]]:
    truth, predicted, _ = cells.keys
    actual, flagged = (
        design_effects(cells.regroup([axis, truth == predicted], (cells.shape[0], 2))) for axis in (truth, predicted)
    )
    effects = Counts(flagged, flagged, actual, actual)
    return group_measures(counts, by_name(criteria.count_metrics), effects, criteria.sampler, of_classes=True)


def _mean_auc(per_class: list[dict[str, Measure]], support: Array) -> dict[str, Measure]:
    """Means of the classes' AUCs. Averaging their bounds too is safe whatever their correlation."""
    areas = {
        at: auc
        for at, measures in enumerate(per_class)
        if (auc := measures.get(ROC_AUC.name)) and auc.value is not None
    }
    if not areas:
        return {}
    figures = np.array([(auc.value, auc.low, auc.high) for auc in areas.values()])
    return {
        f"{how}_{ROC_AUC.name}": measure(
            Interval._make([*np.average(figures, axis=0, weights=weights).tolist(), "mean of delong bounds"])
        )
        for how, weights in (("macro", None), ("weighted", support[list(areas)]))
    }
