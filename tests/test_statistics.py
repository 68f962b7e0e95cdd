"""Intervals, paired tests and clusters, against brute force and against what must always hold."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score

import idseval


def flows(rows=400, seed=0):
    random = np.random.default_rng(seed)
    y, shared = random.random(rows) < 0.3, random.normal(size=rows)
    scores = {
        name: stats.norm.cdf(shared + gain * y + random.normal(size=rows) - 1).round(2)
        for name, gain in zip("abc", (2, 1.7, 0.5), strict=True)
    }
    return {"y": y, "host": random.integers(40, size=rows), "row": np.arange(rows), **scores}


def placements(y, s):
    wins = (np.sign(s[y][:, None] - s[~y]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def measures(part):
    if isinstance(part, dict) and "value" in part:
        yield part
    elif isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from measures(inner)


def test_paired_delong_against_all_pairs():
    data = flows()
    gaps = [a - b for a, b in zip(placements(data["y"], data["a"]), placements(data["y"], data["b"]), strict=True)]
    z = gaps[0].mean() / np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps))
    measured = idseval.evaluate(data, truth="y", score=["a", "b"]).result.comparisons[0].differences["roc_auc"]
    assert (measured.z, measured.p) == approx((z, 2 * stats.norm.sf(abs(z))))


def test_clustered_delong_against_obuchowskis_sums():
    data = flows()
    y, host = data["y"], data["host"]
    gaps = [a - b for a, b in zip(placements(y, data["a"]), placements(y, data["b"]), strict=True)]
    sums = sum(
        np.bincount(host[side], (gap - gap.mean()) / len(gap), 40) for gap, side in zip(gaps, (y, ~y), strict=True)
    )
    measured = (
        idseval.evaluate(data, truth="y", score=["a", "b"], cluster="host").result.comparisons[0].differences["roc_auc"]
    )
    assert measured.z == approx(gaps[0].mean() / np.sqrt((sums**2).sum()), rel=0.02)  # up to the small-sample factor


def test_influence_on_average_precision_against_finite_differences():
    data = flows(120)

    def gap(weights):
        a, b = (average_precision_score(data["y"], data[name], sample_weight=weights) for name in "ab")
        return a - b

    slopes = np.array([(gap(1 + 1e-6 * row) - gap(None)) / 1e-6 for row in np.eye(120)])
    measured = (
        idseval.evaluate(data, truth="y", score=["a", "b"]).result.comparisons[0].differences["average_precision"]
    )
    assert measured.z == approx(gap(None) / np.sqrt((slopes**2).sum()), rel=1e-4)


def test_resampling_cells_matches_resampling_rows():
    data = flows(1500)
    y, p = data["y"], data["a"] >= 0.5
    random = np.random.default_rng(1)
    by_rows = [f1_score(y[rows], p[rows]) for rows in random.integers(len(y), size=(300, len(y)))]
    interval = idseval.confusion(y, p).interval("f1")
    assert (interval.low, interval.high) == approx(np.quantile(by_rows, [0.025, 0.975]), abs=0.007)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_bootstrap_and_closed_form_agree_on_much_data(metric):
    data = flows(8000)
    curve = idseval.curve(data["y"], data["a"])
    assert curve.interval(metric, method="bootstrap")[:3] == approx(curve.interval(metric)[:3], abs=0.003)


@pytest.mark.parametrize("cluster", [None, "host"])
@pytest.mark.parametrize("kind", ["ordinary", "perfect", "rare"])
def test_every_figure_has_a_real_interval_in_range(kind, cluster):
    data = flows(200)
    if kind == "perfect":
        data["a"] = data["b"] = data["y"] * 1.0
    if kind == "rare":
        data["y"] = np.arange(200) < 2
    options = {"cost": "fp=2,fn=5", "by": "c", "base_rate": 0.01, "flows_per_day": 1e6, "cluster": cluster}
    result = idseval.evaluate(data, truth="y", score=["a", "b"], **options).to_dict()
    defined = [figure for figure in measures(result) if figure["value"] is not None]
    assert len(defined) > 100
    assert all(it["low"] <= it["value"] <= it["high"] and it["low"] < it["high"] for it in defined)
    for name, figure in result["detectors"]["a"]["metrics"].items():
        assert figure["low"] >= (-1 if name in ("mcc", "kappa") else 0), name
        assert figure["high"] <= 1 or name in ("cost", "cost_per_flow", "log_loss"), name


def test_all_caught_is_not_certain():
    cm = idseval.Confusion.from_counts(tp=11, fn=0, fp=0, tn=50)
    assert cm.interval("f1").high == 1
    assert 0.7 < cm.interval("f1").low < 0.95
    curve = idseval.curve([1] * 11 + [0] * 50, [1] * 11 + [0] * 50)
    assert all(0.7 < curve.interval(method=method).low < 0.97 for method in ("delong", "bootstrap"))


def test_no_false_alarm_in_40_flows_is_not_a_zero_rate():
    result = idseval.counts("A:tp=9,fn=1,fp=0,tn=40", base_rate=0.001, flows_per_day=1e6).result
    projection = result.detectors["A"].projection
    assert (projection.false_alerts_per_day.value, projection.precision.value) == (0, 1)
    assert projection.false_alerts_per_day.high > 40_000
    assert projection.precision.low < 0.03
    assert "no_false_alarms" in [finding.code for finding in result.findings]


def test_identical_detectors():
    data = flows()
    report = idseval.evaluate(data, truth="y", score={"A": "a", "B": "a"}, cost="fp=3,fn=1")
    [pair] = report.result.comparisons
    assert {gap.p for gap in pair.differences.values()} == {1}
    assert (pair.cheaper, pair.decisive, pair.break_even_ratio) == (None, False, None)
    assert "nobody wins" in report.verdict


def test_p_values_are_corrected_for_the_number_of_pairs():
    pairs = idseval.evaluate(flows(150), truth="y", score=["a", "b", "c"]).result.comparisons
    gaps = sorted((pair.differences["roc_auc"] for pair in pairs), key=lambda gap: abs(gap.z), reverse=True)
    raw = [2 * stats.norm.sf(abs(gap.z)) for gap in gaps]
    assert [gap.p for gap in gaps] == approx(np.maximum.accumulate(np.multiply(raw, [3, 2, 1])), rel=1e-6)


def test_cost_test_at_equal_prices_is_mcnemars():
    data = {"y": [1, 0] * 30, "a": [0, 1] * 3 + [1, 0] * 27, "b": [1, 0] * 3 + [0, 1] * 8 + [1, 0] * 19}
    report = idseval.evaluate(data, truth="y", pred=["a", "b"], cost="fp=1,fn=1", resamples=40_000)
    assert report.result.comparisons[0].differences["cost"].p == approx(stats.binomtest(6, 22).pvalue, abs=0.006)


def test_uneven_hosts_need_the_cluster_interval():
    random, covered = np.random.default_rng(0), np.zeros(2)
    host = np.repeat(np.arange(200), 2)
    for _ in range(40):
        false_alarms = random.binomial(500, random.beta(0.3, 14.7, 200))
        data = {
            "y": 0 * host,
            "p": np.tile([0, 1], 200),
            "host": host,
            "n": np.column_stack([500 - false_alarms, false_alarms]).ravel(),
        }
        for at, cluster in enumerate((None, "host")):
            fpr = (
                idseval.evaluate(data, truth="y", pred="p", weight="n", cluster=cluster, resamples=400)
                .result.detectors["p"]
                .metrics["fpr"]
            )
            covered[at] += fpr.low <= 0.02 <= fpr.high
    assert covered[0] <= 24
    assert covered[1] >= 34


def test_copies_within_a_cluster_add_no_certainty():
    data = flows()
    copied = {name: np.repeat(column, 20) for name, column in data.items()}
    plain = idseval.evaluate(data, truth="y", score="a").result.detectors["a"].metrics
    clustered = idseval.evaluate(copied, truth="y", score="a", cluster="row").result.detectors["a"].metrics
    for name in ("recall", "f1", "roc_auc", "average_precision", "partial_auc"):
        assert clustered[name].high - clustered[name].low == approx(plain[name].high - plain[name].low, rel=0.15), name


def test_a_row_without_a_cluster_is_a_unit_of_its_own():
    data = flows()
    data["attack"] = [
        f"E{host}" if is_attack else None for host, is_attack in zip(data["host"], data["y"], strict=True)
    ]
    plain, clustered = (idseval.evaluate(data, truth="y", score="a", cluster=by).result for by in (None, "attack"))
    assert clustered.rows == plain.rows
    fpr, expected = clustered.detectors["a"].metrics["fpr"], plain.detectors["a"].metrics["fpr"]
    assert (fpr.low, fpr.high) == approx((expected.low, expected.high), abs=0.01)


def test_many_classes_are_resampled_through_a_sketch():
    random = np.random.default_rng(2)
    y = random.integers(100, size=40_000)
    cm = idseval.confusion(y, np.where(random.random(len(y)) < 0.6, y, random.integers(100, size=len(y))))
    assert np.count_nonzero(cm.matrix) > 2000
    assert cm.interval("accuracy", method="bootstrap")[:3] == approx(cm.interval("accuracy")[:3], abs=0.001)


def test_the_same_input_gives_the_same_output():
    first, again, reseeded = (
        idseval.evaluate(flows(), truth="y", score=["a", "b"], cluster="host", seed=seed) for seed in (0, 0, 1)
    )
    assert first.to_json() == again.to_json()
    assert first.result.detectors["a"].metrics["f1"].low != reseeded.result.detectors["a"].metrics["f1"].low
