"""Cost per flow on the KDD Cup '99 test set, seed by seed: `python -m benchmarks.kdd_contest FOLDER [MODEL...]`."""

import statistics
import sys
import time
from pathlib import Path

import idseval

WINNER = 72_500 / 311_029
SEEDS = range(5)


def main(folder, *models):
    training, test = Path(folder) / "kddcup.data_10_percent.gz", Path(folder) / "corrected.gz"
    costs = {}
    for seed in SEEDS:
        wall, cpu = time.perf_counter(), time.process_time()
        result = idseval.baseline(training, test=test, model=models or "all", cost="kdd99", seed=seed).result
        for name, detector in result.detectors.items():
            cost = detector.classes.metrics["cost_per_flow"]
            costs.setdefault(name, []).append(cost.value)
            print(f"seed {seed}, {name}: {cost.value:.4f} ({cost.low:.4f} to {cost.high:.4f})")
        print(f"seed {seed}: {time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} s of CPU", flush=True)
    print(f"\n| Model | Mean | Lowest | Highest | Seeds below the winner's {WINNER:.4f} |\n|---|---|---|---|---|")
    for name, runs in costs.items():
        below = sum(cost < WINNER for cost in runs)
        print(f"| {name} | {statistics.mean(runs):.4f} | {min(runs):.4f} | {max(runs):.4f} | {below} of {len(runs)} |")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
