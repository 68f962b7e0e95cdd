"""How default verdicts and intervals behave, by simulation: `python -m benchmarks.verdicts [RUNS [WORD...]]`.

In each scenario two equally good detectors are compared, so every decisive verdict is false. Then one is made
better, to see that a real gap is still found. All data is synthetic.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import numpy as np
from scipy.special import ndtr

import idseval

THRESHOLD, SHIFT, GAIN = 1.5, 2.0, 1.0
BENIGN, ATTACKS, DAY = 5000, 1000, 86_400
FIGURES = ("recall", "fpr", "roc_auc")


def floods(random):
    """40 attacks whose sizes run from one flow to thousands."""
    attack = np.repeat(np.arange(40), np.maximum(1, random.lognormal(3, 1.5, 40).astype(int)))
    is_attack = np.arange(len(attack) + BENIGN) < len(attack)
    ids = [f"a{number}" for number in attack] + [None] * BENIGN
    return {"label": is_attack, "attack_id": ids}, np.append(attack, 40 + np.arange(BENIGN))


def hosts(random, count, unevenness=0.0, timed=False, shared="host"):
    """`shared` says what flows that are alike have in common: their host, their hour, or both."""
    sizes = random.lognormal(0, unevenness, count)
    host = random.choice(count, BENIGN + ATTACKS, p=sizes / sizes.sum())
    seconds, is_attack = random.integers(DAY, size=len(host)), random.random(len(host)) < ATTACKS / len(host)
    flows = {"label": is_attack, "src_ip": [f"10.0.{number // 256}.{number % 256}" for number in host]}
    unit = {"host": host, "hour": seconds // 3600, "both": host * 24 + seconds // 3600}[shared]
    return flows | ({"ts": 1_700_006_400 + seconds} if timed else {}), 2 * unit + is_attack


@dataclass
class Units:
    """`spread` is the share of a score's variance that its unit explains. At 0, flows are in truth independent."""

    title: str
    layout: Callable
    spread: float

    def draw(self, random, gain):
        flows, unit = self.layout(random)
        for name, shift in (("a", SHIFT), ("b", SHIFT + gain)):
            of_unit, noise = random.normal(size=unit.max() + 1)[unit], random.normal(size=len(unit))
            flows[name] = shift * flows["label"] + np.sqrt(self.spread) * of_unit + np.sqrt(1 - self.spread) * noise
        return flows

    def run(self, seed):
        random = np.random.default_rng(seed)
        judge = partial(idseval.evaluate, score=["a", "b"], threshold=THRESHOLD, cost="fp=1,fn=1", resamples=1000)
        flows = self.draw(random, 0)
        result, plain = judge(flows).result, judge(flows, cluster="none").result
        truths = (ndtr(SHIFT - THRESHOLD), ndtr(-THRESHOLD), ndtr(SHIFT / np.sqrt(2)))
        figures, narrow = ([run.detectors["a"].metrics[name] for name in FIGURES] for run in (result, plain))
        [pair], [unequal] = result.comparisons, judge(self.draw(random, GAIN)).result.comparisons
        return [
            plain.comparisons[0].decisive,
            pair.decisive,
            pair.differences["roc_auc"].p < 0.05,
            *(figure.low <= truth <= figure.high for figure, truth in zip(figures, truths, strict=True)),
            unequal.decisive and unequal.better == "b",
            np.mean([(wide.high - wide.low) / (it.high - it.low) for wide, it in zip(figures, narrow, strict=True)]),
        ]


@dataclass
class Classes:
    """A missed attack is taken for benign, the first class; a missed benign flow for the second."""

    title: str
    sizes: list
    recalls: list

    def truths(self):
        sizes = np.array(self.sizes)
        tp, fp = sizes * self.recalls, np.zeros(len(sizes))
        fp[:2] = (sizes - tp)[1:].sum(), sizes[0] - tp[0]
        precision = np.divide(tp, tp + fp, out=np.zeros(len(tp)), where=tp + fp > 0)
        f1 = 2 * tp / (tp + sizes + fp)
        return {"macro_f1": f1.mean(), "macro_precision": precision.mean(), "macro_recall": np.mean(self.recalls)}

    def run(self, seed):
        random, truth = np.random.default_rng(seed), np.repeat(np.arange(len(self.sizes)), self.sizes)
        names, recalls = np.array(["normal", *(f"k{at}" for at in range(1, len(self.sizes)))]), np.array(self.recalls)
        flows = {"label": names[truth]}
        for name, chances in (("a", recalls), ("b", recalls), ("better", 1 - (1 - recalls) / 4)):
            flows[name] = names[np.where(random.random(len(truth)) < chances[truth], truth, truth == 0)]
        result = idseval.evaluate(flows, pred=["a", "b"], resamples=1000).result
        [pair], metrics = result.comparisons, result.detectors["a"].classes.metrics
        return [
            pair.decisive,
            pair.differences["macro_precision"].p < 0.05,
            *(metrics[name].low <= value <= metrics[name].high for name, value in self.truths().items()),
            idseval.evaluate(flows, pred=["a", "better"], resamples=1000).result.comparisons[0].decisive,
        ]


COMMON, COMMON_RECALLS = [1000, 500, 200, 100, 50, 30, 20, 20], [0.99] + [0.95] * 7
UNITS = (
    Units("Floods among 40 small attacks", floods, 0.5),
    Units("200 uneven hosts", partial(hosts, count=200, unevenness=1.5), 0.3),
    Units("30 uneven hosts", partial(hosts, count=30, unevenness=1.0), 0.3),
    Units("6 hosts", partial(hosts, count=6), 0.3),
    Units("6 hosts that barely differ", partial(hosts, count=6), 0.01),
    Units("6 hosts, with times", partial(hosts, count=6, timed=True), 0.3),
    Units("3 hosts with bursts", partial(hosts, count=3, timed=True, shared="both"), 0.3),
    Units("3 hosts with shared bursts", partial(hosts, count=3, timed=True, shared="hour"), 0.3),
    Units("Independent: floods", floods, 0),
    Units("Independent: 200 uneven hosts", partial(hosts, count=200, unevenness=1.5, timed=True), 0),
    Units("Independent: 6 hosts", partial(hosts, count=6), 0),
    Units("Independent: 3 hosts, with times", partial(hosts, count=3, timed=True), 0),
)
CLASSES = (
    Classes("15 classes of 3 rows, recall 0.6", COMMON + [3] * 15, COMMON_RECALLS + [0.6] * 15),
    Classes("15 classes of 3 to 5 rows, recall 0.9", COMMON + [3, 4, 5] * 5, COMMON_RECALLS + [0.9] * 15),
    Classes("15 classes of 3 to 5 rows, recall 0.25", COMMON + [3, 4, 5] * 5, COMMON_RECALLS + [0.25] * 15),
    Classes("3 classes, one of 3 rows", [600, 300, 3], [0.99, 0.95, 0.5]),
    Classes("9 rare classes, 3 of them never predicted", COMMON + [3, 4, 5] * 3, COMMON_RECALLS + [0.6] * 6 + [0] * 3),
    Classes("4 classes, 2 never predicted", [5000, 3000, 50, 30], [0.99, 0.98, 0, 0]),
    Classes("8 common classes", COMMON, COMMON_RECALLS),
)


def rates(scenario, runs):
    return np.mean([scenario.run(seed) for seed in range(runs)], axis=0)


def print_table(headings, scenarios, runs, words):
    chosen = [scenario for scenario in scenarios if not words or any(word in scenario.title for word in words)]
    print(f"| Scenario | {' | '.join(headings)} |\n{'|---' * (len(headings) + 1)}|")
    with ProcessPoolExecutor() as pool:
        for scenario, means in zip(chosen, pool.map(rates, chosen, repeat(runs)), strict=True):
            cells = [
                f"{it:.2f}" if name == "Width" else f"{100 * it:.1f}" for name, it in zip(headings, means, strict=True)
            ]
            print(f"| {scenario.title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    count, words = int(sys.argv[1]) if len(sys.argv) > 1 else 300, sys.argv[2:]
    of_units = ["False, `--cluster none`", "False, cost", "False, AUC", "Recall", "FPR", "AUC", "Gap found", "Width"]
    print_table(of_units, UNITS, count, words)
    print()
    print_table(["False, F1", "False, precision", "F1", "Precision", "Recall", "Gap found"], CLASSES, count, words)
