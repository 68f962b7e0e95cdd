"""How a baseline's models were trained, and how they do on what training did not show them."""

from idseval.analysis.classes import describe_classes
from idseval.analysis.criteria import Criteria
from idseval.analysis.detector import flow_measures
from idseval.analysis.measures import outcomes
from idseval.collect.tallies import SubsetTally, TrainingTally
from idseval.metrics.registry import RECALL
from idseval.options.parsed import Options
from idseval.result.training import Baseline, Subset, TrainedModel


def describe_baseline(training: TrainingTally, training_rows: int, options: Options) -> Baseline:
    novel = _subsets(training.novel_rows, options, only_attacks=False)
    unseen = _subsets(training.unseen_attacks, options, only_attacks=True)
    models = {name: TrainedModel(*fit, novel.get(name), unseen.get(name)) for name, fit in training.models.items()}
    return Baseline(training_rows, training.test_rows, training.split, models, training.left_out)


def _subsets(subset: SubsetTally | None, options: Options, *, only_attacks: bool) -> dict[str, Subset]:
    """By model. Of rows that are all attacks, recall alone says anything."""
    if subset is None:
        return {}
    criteria, results = Criteria.of(subset.flows, options), {}
    for name, tally in subset.flows.detectors.items():
        classes = None if only_attacks else describe_classes(tally, criteria)
        metrics = flow_measures(tally, classes, criteria)
        results[name] = Subset(
            subset.rows,
            tally.counts and outcomes(tally.counts),
            {RECALL.name: metrics[RECALL.name]} if only_attacks else metrics,
            classes.metrics if classes else {},
        )
    return results
