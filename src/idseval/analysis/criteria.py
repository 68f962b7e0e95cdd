"""What one set of flows is judged by."""

from dataclasses import dataclass

from idseval.collect.tallies import FlowTally
from idseval.metrics import registry
from idseval.metrics.cost import Network, Pricing
from idseval.metrics.kinds import ClassMetric, CountMetric, Metric, Use
from idseval.options.parsed import Options
from idseval.statistics.sampler import Sampler


@dataclass(frozen=True)
class Criteria:
    count_metrics: list[CountMetric]
    class_metrics: list[ClassMetric]
    pricing: Pricing
    network: Network
    max_fpr: float
    sampler: Sampler
    has_negatives: bool
    asked: Metric | None
    """The metric that is to decide, if the user names one."""

    @classmethod
    def of(cls, flows: FlowTally, options: Options, *, has_negatives: bool = True) -> "Criteria":
        """Without true negatives, only the metrics of attacks alone can be had."""
        beta, uncertainty = options.deciding.beta, options.uncertainty
        counting, over_classes, asked = (
            registry.count_metrics(beta),
            registry.class_metrics(beta),
            options.deciding.metric,
        )
        if isinstance(asked, CountMetric) and asked.name not in [metric.name for metric in (*counting, *over_classes)]:
            if isinstance(asked, ClassMetric):
                over_classes.append(asked)
            else:
                counting.append(asked)
        return cls(
            [metric for metric in counting if has_negatives or metric.needs == ("attacks",)],
            over_classes,
            flows.pricing,
            options.network,
            options.deciding.max_fpr,
            Sampler(uncertainty.resamples, uncertainty.seed, flows.cluster_sizes),
            has_negatives,
            asked,
        )

    def used(self, use: Use) -> list[CountMetric]:
        return [metric for metric in self.count_metrics if use & metric.use]
