"""What one set of flows is judged by."""

from dataclasses import dataclass

from idseval.collect.tallies import FlowTally
from idseval.metrics import registry
from idseval.metrics.cost import Network, Pricing
from idseval.metrics.kinds import ClassMetric, CountMetric, Use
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

    @classmethod
    def of(cls, flows: FlowTally, options: Options, *, has_negatives: bool = True) -> "Criteria":
        """Without true negatives, only the metrics of attacks alone can be had."""
        beta, uncertainty = options.deciding.beta, options.uncertainty
        return cls(
            [metric for metric in registry.count_metrics(beta) if has_negatives or metric.needs == ("attacks",)],
            registry.class_metrics(beta),
            flows.pricing,
            options.network,
            options.deciding.max_fpr,
            Sampler(uncertainty.resamples, uncertainty.seed, flows.cluster_sizes),
            has_negatives,
        )

    def used(self, use: Use) -> list[CountMetric]:
        return [metric for metric in self.count_metrics if use & metric.use]
