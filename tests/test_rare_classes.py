"""Intervals and tests of averages over classes, where some classes have a handful of rows. All are synthetic."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import f1_score, precision_score, recall_score

import idseval
from idseval.metrics.registry import find_metric
from idseval.statistics.jackknife import Deletions
from idseval.tally.cells import Cells

REFERENCES = {"f1": f1_score, "precision": precision_score, "recall": recall_score}


@pytest.mark.parametrize(
    ("how", "metric", "clustered"), list(product(["macro", "weighted"], REFERENCES, [False, True]))
)
def test_the_jackknife_equals_leaving_out_each_unit(how, metric, clustered):
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(5), [20, 9, 3, 2, 1])
    predicted = np.where(random.random(35) < 0.6, truth, random.integers(5, size=35))
    cluster = random.integers(7, size=35) if clustered else np.full(35, 6)
    units = np.where(cluster < 6, cluster, 6 + np.arange(35))
    score = partial(REFERENCES[metric], average=how, zero_division=0)
    left = np.array([score(truth[units != unit], predicted[units != unit]) for unit in np.unique(units)])
    spread = Deletions.of(Cells.count([truth, predicted, cluster], (5, 5, 7), None)).spread(
        find_metric(f"{how}_{metric}")
    )
    assert spread == approx((len(left) - 1) * np.array([left.mean() - score(truth, predicted), left.var()]), abs=1e-12)


def test_intervals_hold_the_truth_with_classes_of_three_rows():
    sizes, recalls = np.array([1000, 500, 200, 100] + [3] * 15), np.array([0.99] + [0.95] * 3 + [0.6] * 15)
    tp, fp = sizes * recalls, np.zeros(19)
    fp[:2] = (sizes - tp)[1:].sum(), sizes[0] - tp[0]
    truths = {"macro_f1": np.mean(2 * tp / (tp + sizes + fp)), "macro_precision": np.mean(tp / (tp + fp))}
    random, truth, held = np.random.default_rng(0), np.repeat(np.arange(19), sizes), np.zeros(2)
    widths = []
    for _ in range(60):
        matrix = idseval.confusion(truth, np.where(random.random(len(truth)) < recalls[truth], truth, truth == 0))
        intervals = {name: matrix.interval(name, resamples=400) for name in truths}
        held += [intervals[name].low <= value <= intervals[name].high for name, value in truths.items()]
        widths.append(intervals["macro_f1"].high - intervals["macro_f1"].low)
    assert held.min() >= 55 and np.mean(widths) < 0.38


@pytest.mark.parametrize(("rows", "high"), [(30, 0.491), (10, 0.492), (9, 0.742)])
def test_a_class_that_is_never_predicted_stays_at_zero_unless_it_has_few_rows(rows, high):
    cells = np.array([[5000, 50, 0, 0], [50, 3000, 0, 0], [40, 10, 0, 0], [rows * 2 // 3, rows - rows * 2 // 3, 0, 0]])
    interval = idseval.Confusion.from_matrix(cells, ["normal", "dos", "u2r", "worm"]).interval("macro_precision")
    assert (interval.low, interval.high) == approx((interval.value - 0.002, high), abs=0.001)
    assert interval.method == "bootstrap and jackknife"


@pytest.mark.parametrize("differing", [1, 3, 5, 7])
@pytest.mark.parametrize("cluster", [None, "row"])
def test_the_permutation_test_is_the_sign_test_where_one_detector_is_always_right(differing, cluster):
    truth = ["normal"] * 600 + ["dos"] * 300 + ["u2r"] * 7
    flows = {"label": truth, "A": truth, "B": truth[:-differing] + ["normal"] * differing, "row": range(907)}
    [pair] = idseval.evaluate(flows, pred=["A", "B"], cluster=cluster, resamples=4000).result.comparisons
    gap, exact = pair.differences["macro_f1"], 2 / 2**differing
    assert (gap.test, pair.decisive, gap.low > 0) == ("permutation", exact < 0.05, exact < 0.05)
    assert gap.p == approx(exact, rel=0.3)


def test_bare_matrices_with_rare_classes_are_seldom_told_apart():
    random, decisive = np.random.default_rng(0), 0
    for _ in range(40):
        matrices = {}
        for name in "AB":
            cells = np.diag([1000, *random.binomial(3, 0.6, 12)])
            cells[1:, 0] = 3 - cells.diagonal()[1:]
            matrices[name] = idseval.Confusion.from_matrix(cells, ["normal", *"abcdefghijkl"])
        decisive += idseval.counts(matrices, resamples=200).result.comparisons[0].decisive
    assert decisive <= 3


def test_a_study_of_classes_stays_one_when_scores_are_added():
    truth = np.repeat(["normal", "dos", "probe"], 100)
    flows = {"label": truth, "A": truth, "B": np.where(truth == "probe", "dos", truth)}
    flows |= {"a": np.random.default_rng(0).normal(truth != "normal"), "b": truth != "normal"}
    run = partial(idseval.evaluate, flows, pred=["A", "B"], resamples=200)
    assert run().verdict == run(score=["A=a", "B=b"]).verdict
    assert run().verdict.startswith("A has the better macro F1 (1 against 0.5556), and the gap is decisive")
    assert run(score=["A=a", "B=b"], metric="ROC AUC").verdict.startswith("B has the better ROC AUC")


def test_a_base_rate_applies_to_a_cost_matrix_and_to_rows_own_prices():
    flows = {"label": ["normal"] * 4 + ["dos", "u2r"], "loss": [0] * 4 + [2, 4]}
    flows |= {"A": ["normal"] * 6, "B": ["dos"] + ["normal"] * 3 + ["dos", "u2r"]}
    for cost, of_a in (("kdd99", 0.01 * (2 + 3) / 2), ("fp=2,fn=loss", 0.01 * (2 + 4) / 2)):
        result = idseval.evaluate(flows, pred=["A", "B"], cost=cost, base_rate=0.01, flows_per_day=100).result
        costs = [detector.projection.cost_per_day.value for detector in result.detectors.values()]
        [pair] = result.comparisons
        assert costs == approx([100 * of_a, 99 * 2 / 4])
        assert (pair.better, pair.break_even_ratio) == ("A", None)
        assert pair.differences[pair.basis].value == approx(of_a - 0.99 * 2 / 4)
        assert "wins when" not in " ".join(result.verdict)
