"""Intervals against references from SciPy and plain resampling, on synthetic flows."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import beta, binomtest, norm
from sklearn.metrics import roc_auc_score, roc_curve

import idseval

DRAWS = 40_000


def wilson(part, whole, level=0.95):
    return tuple(binomtest(part, whole).proportion_ci(level, "wilson"))


def bounds(measure):
    return measure.low, measure.high


def near(*draws):
    """The widest central 95% of these draws, within a twentieth of its width."""
    ends = np.percentile(draws, [2.5, 97.5], axis=1)
    return approx((ends[0].min(), ends[1].max()), abs=np.ptp(ends) / 20)


def resampled(cells, seed=0):
    """The Bayesian bootstrap of cells that hold their prior already."""
    return np.random.default_rng(seed).dirichlet(cells, DRAWS).T


def test_rows_of_a_cluster_are_discounted_in_attacks_classes_and_slices():
    # Each host repeats one outcome ten times, but those of `r2l` mix both outcomes evenly.
    hosts = [("dos", ["dos"] * 10)] * 30 + [("dos", ["normal"] * 10)] * 10 + [("u2r", ["u2r"] * 10)]
    hosts += [("normal", ["normal"] * 10)] * 45 + [("normal", ["dos"] * 10)] * 5 + [("r2l", ["r2l", "normal"] * 5)] * 40
    rows = [(truth, guess, host, truth) for host, (truth, guesses) in enumerate(hosts) for guess in guesses]
    data = dict(zip(["y_true", "y_pred", "h", "site"], map(list, zip(*rows, strict=True)), strict=True))
    detector = idseval.evaluate(data, cluster="h", by="site", resamples=100).result.detectors["y_pred"]
    slices = {part.name: part.metrics for part in detector.slices["site"]}
    for name, units, tolerance in (("dos", (30, 40), 0.004), ("r2l", (200, 400), 1e-9), ("u2r", (1, 1), 1e-9)):
        class_recall = detector.classes.per_class[name].metrics["recall"]
        for recall in (detector.by_attack[name].recall, class_recall, slices[name]["recall"]):
            assert (bounds(recall), recall.method) == (approx(wilson(*units), abs=tolerance), "wilson, design effect")
    assert bounds(slices["normal"]["fpr"]) == approx(wilson(5, 50), abs=0.004)
    assert bounds(detector.classes.per_class["dos"].metrics["precision"]) == approx(wilson(30, 35), abs=0.004)
    assert detector.metrics["recall"].method == "cluster bootstrap"


def test_few_clusters_widen_the_bootstrap_as_students_t_does():
    hits = np.array([30, 40, 45, 50, 50, 55, 60, 70])
    flags = (np.arange(100) < hits[:, None]).ravel()
    data = {"y_true": [1] * 800, "y_pred": flags, "h": np.arange(800) // 100}
    recall = idseval.evaluate(data, cluster="h", resamples=4000).result.detectors["y_pred"].metrics["recall"]
    assert recall.high - recall.low == approx(2 * 2.365 * hits.std(ddof=1) / 100 / 8**0.5, rel=0.2)


def test_bootstrap_intervals_follow_jeffreys_prior():
    tn, fp, fn, tp = resampled([20.5, 0.5, 2.5, 6.5])
    data = {"y_true": [0] * 20 + [1] * 8, "y_pred": [0] * 22 + [1] * 6, "site": ["x"] * 28}
    detector = idseval.evaluate(data, cost="fp=5,fn=1", by="site", base_rate=0.1, resamples=DRAWS).result.detectors
    [detector] = detector.values()
    for metrics in (detector.metrics, detector.slices["site"][0].metrics):
        assert bounds(metrics["f1"]) == near(2 * tp / (2 * tp + fp + fn))
        assert bounds(metrics["cost_per_flow"]) == near(5 * fp + fn)
        assert bounds(metrics["precision"]) == approx(wilson(6, 6))
    assert bounds(detector.metrics["cost"]) == near(28 * (5 * fp + fn))
    assert bounds(detector.projection.cost_per_flow) == near(4.5 * fp / (fp + tn) + 0.1 * fn / (fn + tp))


def test_a_paired_difference_takes_the_wider_of_two_priors_and_bare_counts_are_resampled_apart():
    data = {"y_true": [1] * 60, "A": [0] * 9 + [1] * 51, "B": [1] * 9 + [0] * 2 + [1] * 49}
    [pair] = idseval.evaluate(data, pred=["A", "B"], cost="fp=0,fn=3", resamples=DRAWS).result.comparisons
    gaps = [180 * (only_a - only_b) for only_a, only_b, _ in map(resampled, ([9.5, 2, 49.5], [9, 2.5, 49.5]))]
    assert bounds(pair.differences["cost"]) == near(*gaps)
    assert pair.differences["cost"].p == approx(2 * beta.cdf(0.5, 9, 2.5), rel=0.15)
    [pair] = idseval.counts("tp=51,fp=0,fn=9,tn=0", "tp=58,fp=0,fn=2,tn=0", resamples=DRAWS).result.comparisons
    assert bounds(pair.differences["recall"]) == near(resampled([51.5, 9.5])[0] - resampled([58.5, 2.5], 1)[0])
    assert (pair.paired, pair.union, pair.differences["fpr"].undefined) == (
        False,
        None,
        "it is undefined for one of the two",
    )


def test_intervals_over_classes_match_resampled_cells():
    labels, matrix = ["normal", "probe", "dos"], np.array([[900, 60, 40], [90, 300, 30], [50, 80, 500]])
    prices, draws = np.array([0, 1, 2, 1, 0, 2, 2, 1, 0]), resampled(matrix.ravel())
    cubes = draws.reshape(3, 3, -1)
    macro_f1 = (2 * np.einsum("iik->ik", cubes) / (cubes.sum(axis=0) + cubes.sum(axis=1))).mean(axis=0)
    one, other = (idseval.Confusion.from_matrix(cells, labels) for cells in (matrix, matrix.T))
    result = idseval.counts({"A": one, "B": other}, cost="kdd99", resamples=DRAWS).result
    metrics = result.detectors["A"].classes.metrics
    assert bounds(metrics["macro_f1"]) == near(macro_f1) == bounds(one.interval("macro_f1", resamples=DRAWS))
    assert bounds(metrics["cost"]) == near(2050 * prices @ draws)
    assert bounds(metrics["micro_f1"]) == approx(wilson(1700, 2050)) == bounds(one.interval("accuracy"))
    gap = prices @ draws - prices @ resampled(matrix.T.ravel(), 1)
    assert bounds(result.comparisons[0].differences["cost_per_flow"]) == near(gap)
    assert bounds(result.comparisons[0].differences["cost"]) == near(2050 * gap)


def test_prices_from_a_column_are_resampled_with_their_rows():
    random = np.random.default_rng(0)
    truth, flags, loss = *(random.random((2, 600)) < 0.5), random.integers(1, 20, 600)
    paid = np.where(truth, loss * ~flags, 3 * flags)
    data = {"y_true": truth, "A": flags, "loss": loss, "site": ["x"] * 600}
    result = idseval.evaluate(data, pred=["A", "B=y_true"], cost="fp=3,fn=loss", by="site", resamples=4000).result
    detector, half = result.detectors["A"], 1.96 * paid.std() / 600**0.5
    parts = (detector.metrics, detector.slices["site"][0].metrics, result.comparisons[0].differences)
    for cost in (metrics["cost_per_flow"] for metrics in parts):
        assert (cost.value, (cost.high - cost.low) / 2) == (approx(paid.mean()), approx(half, rel=0.3))
    [pair] = result.comparisons
    assert (pair.union.metrics["cost"].value, pair.differences["cost"].method) == (
        3 * (flags & ~truth).sum(),
        "paired bootstrap",
    )


@pytest.mark.parametrize("level", [0.8, 0.99])
def test_an_interval_takes_its_level_and_method(level):
    matrix, tails = idseval.Confusion.from_counts(tp=30, fp=4, fn=10, tn=56), [(1 - level) / 2, (1 + level) / 2]
    assert matrix.interval("specificity", level=level) == approx((56 / 60, *wilson(56, 60, level), "wilson"))
    recall = matrix.interval("recall", method="bootstrap", level=level, resamples=DRAWS)
    assert recall == approx((0.75, *beta.ppf(tails, 30.5, 10.5), "bootstrap"), abs=0.006)
    assert matrix.interval("f1", seed=1) != matrix.interval("f1") == matrix.interval("f1", seed=0)
    truth = np.arange(2000) % 2
    curve = idseval.curve(truth, np.random.default_rng(0).normal(truth).round(1))
    half = {0.8: 1.2816, 0.99: 2.5758}[level] * curve.roc_auc_variance**0.5
    for method, tolerance in (("delong", 0.01), ("bootstrap", 0.1)):
        auc = curve.interval(method=method, level=level, resamples=4000)
        assert (auc.value, auc.high - auc.low, auc.method) == (curve.roc_auc, approx(2 * half, tolerance), method)


def test_whole_attacks_and_the_worst_come_first():
    data = {"y_true": list("aabbbbcc"), "y_pred": [1, 0, 1, 1, 0, 0, 0, 0], "attack_id": list("pqrrrrss")}
    detector = idseval.evaluate(data, benign="normal", by="y_true", resamples=100).result.detectors["y_pred"]
    assert (detector.attacks.total, detector.attacks.found, detector.attacks.missed) == (4, 2, ["q", "s"])
    assert bounds(detector.attacks.recall) == approx(wilson(2, 4))
    assert list(detector.by_attack) == [part.name for part in detector.slices["y_true"]] == ["c", "b", "a"]


def test_figures_of_scores_match_resampled_rows():
    random, truth = np.random.default_rng(0), np.arange(600) % 3 == 0
    a, b = random.normal(1.5 * truth), random.normal(1.2 * truth)
    result = idseval.evaluate({"y_true": truth, "A": a, "B": b}, score=["A", "B"], max_fpr=0.2).result
    draws = []
    for weights in random.exponential(size=(200, 600)):
        fpr, recall, _ = roc_curve(truth, a, sample_weight=weights, drop_intermediate=False)
        areas = [roc_auc_score(truth, s, sample_weight=weights, max_fpr=cut) for s, cut in ((a, 0.2), (a, 1), (b, 1))]
        draws.append((recall[fpr <= 0.2].max(), areas[0], areas[1] - areas[2]))
    metrics, gap = result.detectors["A"].metrics, result.comparisons[0].differences["roc_auc"]
    widths = [measure.high - measure.low for measure in (metrics["recall_at_fpr"], metrics["partial_auc"], gap)]
    assert widths == approx(2 * 1.96 * np.std(draws, axis=0), rel=0.2)
    assert (gap.z, gap.p) == approx((2 * 1.96 * gap.value / widths[2], 2 * norm.sf(abs(gap.z))), rel=1e-4)
    assert (gap.method, metrics["average_precision"].method) == ("delong", "influence")


def test_class_aucs_are_averaged_plainly_and_by_support():
    truth, scores = ["dos"] * 10 + ["normal"] * 5 + ["r2l"] * 2, np.random.default_rng(0).dirichlet([1, 1, 1], 17)
    data = {"y_true": truth, "p_dos": scores[:, 0], "p_normal": scores[:, 1], "p_r2l": scores[:, 2]}
    metrics = idseval.evaluate(data, class_scores="m=p_", resamples=100).result.detectors["m"].classes.metrics
    for how in ("macro", "weighted"):
        assert metrics[f"{how}_roc_auc"].value == approx(roc_auc_score(truth, scores, multi_class="ovr", average=how))
