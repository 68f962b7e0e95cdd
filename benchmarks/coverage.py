"""How often 95% intervals hold the true value, by simulation: `python -m benchmarks.coverage [RUNS]`.

Benign scores are standard normal and attacks' are shifted, so every true value is known.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from scipy.special import ndtr, ndtri

import idseval
from idseval.metrics.counts import Counts
from idseval.metrics.registry import find_metric

SHOWN = (
    "recall",
    "precision",
    "fpr",
    "f1",
    "mcc",
    "cost_per_flow",
    "roc_auc",
    "average_precision",
    "partial_auc",
    "recall_at_fpr",
)
DIFFERENCES = ("cost_per_flow", "f1", "roc_auc")
MAX_FPR, FP_PRICE, FN_PRICE = 0.1, 1, 5


@dataclass
class Scenario:
    """`host_spread` is the share of a score's variance that its host explains."""

    title: str
    attacks: int
    benign: int
    auc: float
    threshold: float
    hosts: int = 0
    host_spread: float = 0.0
    clustered: bool = False

    def shift(self, detector):
        return np.sqrt(2) * ndtri(self.auc) - 0.25 * (detector == "b")

    def truth(self, detector):
        shift, share = self.shift(detector), self.attacks / (self.attacks + self.benign)
        recall, fpr = ndtr(shift - self.threshold), ndtr(-self.threshold)
        counts = Counts((1 - share) * (1 - fpr), (1 - share) * fpr, share * (1 - recall), share * recall)
        grid = (np.arange(200_000) + 0.5) / 200_000
        false_rates = ndtr(ndtri(grid) - shift)
        area = ndtr(shift + ndtri(grid * MAX_FPR)).mean() * MAX_FPR
        return {name: find_metric(name)(counts) for name in SHOWN[:5]} | {
            "cost_per_flow": FP_PRICE * counts.fp + FN_PRICE * counts.fn,
            "roc_auc": ndtr(shift / np.sqrt(2)),
            "average_precision": np.mean(share * grid / (share * grid + (1 - share) * false_rates)),
            "partial_auc": (1 + (area - MAX_FPR**2 / 2) / (MAX_FPR - MAX_FPR**2 / 2)) / 2,
            "recall_at_fpr": ndtr(shift + ndtri(MAX_FPR)),
        }

    def draw(self, random):
        rows = self.attacks + self.benign
        y = random.random(rows) < self.attacks / rows
        host = random.integers(self.hosts or 1, size=rows)
        shared = random.normal(size=rows)
        flows = {"y": y, "host": host}
        for name in "ab":
            noise = 0.6 * shared + 0.8 * random.normal(size=rows)
            of_host = random.normal(size=(self.hosts or 1, 2))[host, y.astype(int)]
            flows[name] = (
                self.shift(name) * y + np.sqrt(1 - self.host_spread) * noise + np.sqrt(self.host_spread) * of_host
            )
        return flows


SCENARIOS = (
    Scenario("Ordinary: 200 attacks in 2,000, AUC 0.85", 200, 1800, 0.85, 1.0),
    Scenario("Ordinary: 1,000 attacks in 20,000, AUC 0.96", 1000, 19_000, 0.96, 2.0),
    Scenario("10 attacks in 500, AUC 0.96", 10, 490, 0.96, 1.8),
    Scenario("25 attacks in 1,000, AUC 0.96", 25, 975, 0.96, 1.8),
    Scenario("100 attacks in 2,000, recall 0.99", 100, 1900, 0.999, 2.05),
    Scenario("200 uneven hosts, `--cluster`", 1000, 19_000, 0.9, 2.0, 200, 0.4, True),
    Scenario("30 uneven hosts, `--cluster`", 600, 5400, 0.9, 1.5, 30, 0.4, True),
    Scenario("200 uneven hosts, `--cluster none`", 1000, 19_000, 0.9, 2.0, 200, 0.4),
)


def coverage(scenario, runs):
    """For each figure, the share of runs whose interval held the truth, among those where it is defined."""
    random, (a, b) = np.random.default_rng(0), map(scenario.truth, "ab")
    true = [*(a[name] for name in SHOWN), *(a[name] - b[name] for name in DIFFERENCES)]
    held = []
    for seed in range(runs):
        result = idseval.evaluate(
            scenario.draw(random),
            truth="y",
            score=["a", "b"],
            threshold=scenario.threshold,
            cost={"fp": FP_PRICE, "fn": FN_PRICE},
            cluster="host" if scenario.clustered else "none",
            max_fpr=MAX_FPR,
            resamples=1000,
            seed=seed,
        ).result
        rates = [
            *(result.detectors["a"].metrics[name] for name in SHOWN),
            *(result.comparisons[0].differences[name] for name in DIFFERENCES),
        ]
        held.append(
            [
                np.nan if figure.value is None else figure.low <= value <= figure.high
                for figure, value in zip(rates, true, strict=True)
            ]
        )
    return np.nanmean(np.array(held, float), axis=0)


if __name__ == "__main__":
    headings = [*SHOWN, *(f"Δ {name}" for name in DIFFERENCES)]
    print(f"| Scenario | {' | '.join(name.replace('_', ' ') for name in headings)} |\n{'|---' * (len(headings) + 1)}|")
    with ProcessPoolExecutor() as pool:
        rates = pool.map(coverage, SCENARIOS, repeat(int(sys.argv[1]) if len(sys.argv) > 1 else 1000))
        for scenario, shares in zip(SCENARIOS, rates, strict=True):
            print(f"| {scenario.title} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)
