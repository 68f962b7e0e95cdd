"""A drawn curve shows only what some threshold reaches. All scores are synthetic."""

import re

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import precision_recall_curve

import idseval

RANDOM, TRUTH = np.random.default_rng(0), np.arange(20_000) < 2000
SCORES = {
    "coin": RANDOM.random(20_000) < 0.5,
    "tree": RANDOM.random(20_000) < np.where(TRUTH, 0.9, 0.1),
    "smooth": RANDOM.normal(2 * TRUTH),
    "coarse": RANDOM.normal(2 * TRUTH).round(),
}


def drawn(name, chart, max_fpr=0.01):
    report = idseval.evaluate({"label": TRUTH, "s": SCORES[name]}, score="s", max_fpr=max_fpr, resamples=100)
    spec = report.chart(chart).to_dict()
    line = spec["layer"][0]
    data = line.get("data") or spec["data"]
    [points] = data.get("values") or spec["datasets"][data["name"]]
    return np.array(points["x"]), np.array(points["y"]), line["mark"]["interpolate"], report


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("chart", ["roc", "det"])
@pytest.mark.parametrize("limit", [0.01, 0.0337])
def test_the_height_at_a_false_alarm_rate_is_the_recall_there(name, chart, limit):
    x, y, steps, report = drawn(name, chart, limit)
    recall, curve = y if chart == "roc" else 1 - y, idseval.curve(TRUTH, SCORES[name])
    assert steps == "step-after"
    assert recall[x <= limit][-1] == approx(report.result.detectors["s"].metrics["recall_at_fpr"].value, abs=1e-4)
    for fpr in np.geomspace(1.23e-4, 0.987, 25):
        assert curve.recall_at_fpr(fpr) - 0.02 <= recall[x <= fpr][-1] <= curve.recall_at_fpr(fpr) + 1e-4


@pytest.mark.parametrize("name", SCORES)
def test_the_precision_at_a_recall_is_one_that_a_threshold_with_that_recall_has(name):
    x, y, steps, _ = drawn(name, "pr")
    precision, recall, _ = precision_recall_curve(TRUTH, SCORES[name])
    assert (steps, x[0]) == ("step-before", 0)
    for at in np.linspace(0.0123, 0.987, 25):
        assert y[x >= at][0] <= precision[recall >= at].max() + 1e-4


def test_the_image_has_no_slanted_segment():
    image = drawn("tree", "roc")[3].render(".svg", "roc").decode()
    [path] = re.findall(r'aria-roledescription="line mark" d="([^"]+)"', image)
    corners = np.array(re.findall(r"[ML]([\d.-]+),([\d.-]+)", path), float)
    assert len(np.unique(corners, axis=0)) == 5
    assert (np.diff(corners, axis=0) == 0).any(axis=1).all()


@pytest.mark.parametrize(("tied", "is_noted"), [(11, True), (10, False)])
def test_a_tie_that_puts_every_threshold_beyond_the_limit_is_explained(tied, is_noted):
    flows = {"label": [1] * 50 + [0] * 1000, "score": [1.0] * (50 + tied) + [0.0] * (1000 - tied)}
    notes = [finding.message for finding in idseval.evaluate(flows).result.findings if finding.code == "tied_top_score"]
    message = (
        "score has its top score for an attack, 1, tied on 1.1% of benign flows, so no threshold finds an attack "
        "within 1% FPR. Use finer scores, or a higher --max-fpr."
    )
    assert notes == ([message] if is_noted else [])
