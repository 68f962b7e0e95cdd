"""Textbook and published results."""

import csv

import numpy as np
import pytest
from pytest import approx

import idseval
from idseval.statistics.tests import mcnemar

KDD_WINNER = """,normal,probe,dos,u2r,r2l
normal,60262,243,78,4,6
probe,511,3471,184,0,0
dos,5299,1328,223226,0,0
u2r,168,20,0,30,10
r2l,14527,294,0,8,1360
"""
A_AND_B = ("A:tp=97,fp=3,fn=3,tn=897", "B:tp=74,fp=0,fn=26,tn=900")


def test_binary_textbook_counts():
    cm = idseval.Confusion.from_counts(tn=9477, fp=19, fn=397, tp=2458)
    figures = [cm.accuracy, cm.recall, cm.precision, cm.f1, cm.fpr, cm.fnr]
    assert figures == approx([0.966319, 0.860946, 0.992329, 0.921980, 0.002001, 0.139054], abs=5e-7)


def test_flagging_nothing_is_99_percent_accurate_and_says_so():
    result = idseval.evaluate({"y_true": [0] * 99 + [1], "y_pred": [0] * 100}).to_dict()
    metrics = result["detectors"]["y_pred"]["metrics"]
    assert [metrics[name]["value"] for name in ("accuracy", "recall", "f1")] == [0.99, 0, 0]
    assert metrics["precision"] == {"value": None, "undefined": "nothing was flagged"}
    assert "detects nothing" in result["findings"][0]["message"]


def test_three_class_textbook_matrix():
    cm = idseval.Confusion.from_matrix([[16, 2, 1], [0, 17, 1], [0, 0, 11]], "ABC")
    a = cm.per_class["A"]
    assert (a.tp, a.fn, a.fp, a.tn) == (16, 3, 0, 29)
    assert [cm.accuracy, a.precision, a.recall, a.f1] == approx([44 / 48, 1, 16 / 19, 32 / 35])
    assert [cm.macro_f1, cm.weighted_f1] == approx([0.916624, 0.916569], abs=5e-7)


def test_three_false_alarms_are_too_few_to_decide(cli):
    result = cli("counts", *A_AND_B, "--cost", "fp=10,fn=1", "--json", "-").json
    assert [result["detectors"][name]["metrics"]["cost"]["value"] for name in "AB"] == [33, 26]
    [pair] = result["comparisons"]
    assert (pair["cheaper"], pair["decisive"], pair["paired"]) == ("B", False, False)
    assert pair["break_even_ratio"] == approx(23 / 3)
    assert result["verdict"] == [
        "B is cheaper (26 against 33), but this data cannot tell them apart.",
        "A wins when a false alarm costs less than 7.7 misses.",
    ]
    assert "unpaired" in [finding["code"] for finding in result["findings"]]
    winners = [(span.get("detectors") or span["policy"], span["high"]) for span in result["cost_ranges"]]
    assert winners == [("flag everything", approx(3 / 897)), (["A"], approx(23 / 3)), (["B"], None)]


def test_kdd_cup_winner(cli, write):
    result = cli("counts", f"winner={write(KDD_WINNER)}", "--cost", "kdd99", "--json", "-").json
    classes = result["detectors"]["winner"]["classes"]
    assert classes["labels"] == ["normal", "probe", "dos", "u2r", "r2l"]
    assert classes["metrics"]["cost"]["value"] == 72_500
    assert classes["metrics"]["cost_per_flow"]["value"] == approx(72_500 / 311_029)


def test_wfns_scores_of_proc():
    scores, truth = [1, 2, 3, 4, 5] * 2, [0] * 5 + [1] * 5
    weights = [37, 20, 3, 8, 4, 2, 12, 1, 8, 18]
    for curve in (
        idseval.curve(truth, scores, weights=weights),
        idseval.curve(np.repeat(truth, weights), np.repeat(scores, weights)),
    ):
        figures = [
            curve.roc_auc,
            curve.roc_auc_variance,
            curve.partial_auc(0.1),
            curve.partial_auc(0.1, standardized=True),
        ]
        assert figures == approx([0.823678862, 0.001469915, 0.033441734, 0.649693339], abs=5e-10)


@pytest.mark.parametrize(
    ("hits", "rows", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (11, 11, 0.7412, 1)]
)
def test_wilson(hits, rows, low, high):
    interval = idseval.Confusion.from_counts(tp=hits, fn=rows - hits, fp=0, tn=5).interval("recall")
    assert (interval.low, interval.high, interval.method) == (approx(low, abs=5e-5), approx(high, abs=5e-5), "wilson")


def test_mcnemar():
    assert mcnemar(6, 16) == approx((0.052479, 0.034690), abs=5e-7)
    flows = {"y": [1] * 30 + [0] * 5, "a": [1] * 6 + [0] * 16 + [1] * 8 + [0] * 5, "b": [0] * 6 + [1] * 24 + [0] * 5}
    [pair] = idseval.evaluate(flows, truth="y", pred=["a", "b"]).result.comparisons
    assert (pair.differences["recall"].p, pair.differences["fpr"].p) == (approx(0.052479, abs=5e-7), 1)
    assert (pair.attacks.only_a, pair.attacks.only_b, pair.union.counts.fn) == (6, 16, 0)


def test_precision_at_another_base_rate():
    report = idseval.counts("A:tp=231,fn=27,fp=32,tn=54", base_rate=0.5, flows_per_day=1000)
    projection = report.result.detectors["A"].projection
    assert projection.precision.value == approx(0.70642, abs=5e-6)
    assert projection.alerts_per_day.value == approx(500 * (231 / 258 + 32 / 86))
    assert projection.precision.low < 0.70642 < projection.precision.high


def test_published_kdd_predictions(data):
    files = {name: data / f"predictions/kdd99/predictedlabel{name}.txt" for name in ("NB", "DT", "RF")}
    result = idseval.evaluate(data / "kdd99/corrected.gz", pred=files, cost="fp=10,fn=1").result
    assert [detector.metrics["cost"].value for detector in result.detectors.values()] == [46_363, 25_333, 25_333]
    assert [(pair.cheaper, pair.decisive) for pair in result.comparisons] == [("DT", True), ("RF", True), (None, False)]


def test_kdd_test_set_class_totals(data):
    report = idseval.evaluate(data / "kdd99/corrected.gz", pred="label", classes="kdd99")
    assert np.diag(report.result.detectors["label"].classes.matrix).tolist() == [60593, 4166, 229853, 228, 16189]


def test_ids2018_authors_table(data):
    folder = data / "predictions/ids2018"
    scores = {name: folder / f"{name.lower()}_final_test_probabilities.csv" for name in ("XGBoost", "LightGBM")}
    flows = folder / "holdout_attack_category_prediction_manifest.csv"
    names = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1-score": "f1", "F2-score": "f2"}
    names |= {"FPR": "fpr", "FNR": "fnr", "ROC-AUC": "roc_auc", "PR-AUC": "average_precision"}
    for row in csv.DictReader((folder / "objective_specific_final_test_results.csv").read_text().splitlines()):
        model = row["Model"].split()[0]
        report = idseval.evaluate(
            flows, truth="Original Label", score={model: scores[model]}, threshold=row["Threshold"]
        )
        detector = report.result.detectors[model]
        assert [getattr(detector.counts, cell.lower()) for cell in ("TP", "TN", "FP", "FN")] == [
            int(row[cell]) for cell in ("TP", "TN", "FP", "FN")
        ]
        assert [detector.metrics[name].value for name in names.values()] == approx(
            [float(row[title]) for title in names]
        )

    result = idseval.evaluate(flows, truth="Original Label", score=scores, cost={"fp": 10, "fn": 1}).result
    gap = result.comparisons[0].differences["roc_auc"]
    assert (gap.z, gap.p) == approx((-0.13309, 0.89412), abs=5e-6)
    assert [detector.best_threshold.cost for detector in result.detectors.values()] == [3626, 3576]
    infiltration = result.detectors["XGBoost"].by_attack["Infilteration"]
    assert (infiltration.detected, infiltration.flows) == (983, 3967)
    assert gap.low < 0 < gap.high
