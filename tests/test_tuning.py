"""Thresholds that keep a limit on false alarms, chosen on benign rows. All scores are synthetic."""

from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom

import idseval
from idseval import InputError

TEST = {"label": ["normal"] * 2 + ["dos"] * 2, "s": [0.01, 0.02, 0.5, 0.9]}
evaluate = partial(idseval.evaluate, TEST, score="s", resamples=100)


def tuned(rule, rows, **options):
    return evaluate(threshold=rule, tune_on=rows, **options).result.detectors["s"].threshold


def above(score):
    return np.nextafter(score, np.inf)


@pytest.mark.parametrize(
    ("more", "options"),
    [
        ({}, {}),
        ({}, {"truth": "label", "positive": "dos"}),
        ({"label": ["normal"] * 20}, {}),
        ({"label": ["normal"] * 20}, {"positive": "dos"}),
        ({"label": [0] * 20 + [1], "s": [*np.arange(1, 21) / 100, 0.9]}, {}),
    ],
)
def test_the_lowest_threshold_within_the_limit_needs_no_attack_and_no_label(more, options):
    report = evaluate(threshold="fpr<=0.1", tune_on={"s": np.arange(1, 21) / 100} | more, **options)
    detector, findings = report.result.detectors["s"], {it.code: it.message for it in report.result.findings}
    assert (detector.threshold, detector.counts.tp, detector.optimistic) == (above(0.18), 2, False)
    assert findings.get("tuned_as_benign") == (
        None
        if more
        else "the frame has no labels, so all its rows were taken as benign. Any attacks among them make the threshold "
        "too high."
    )


@pytest.mark.parametrize(("limit", "threshold"), [(0, above(3)), (0.4, above(2)), (0.6, above(1)), (1, 1)])
def test_ties_and_weights_move_together(limit, threshold):
    assert tuned(f"fpr<={limit}", {"s": [1, 1, 2, 2, 3]}) == threshold
    flows = TEST | {"w": [1] * 4}
    weighted = idseval.evaluate(
        flows, score="s", weight="w", threshold=f"fpr<={limit}", tune_on={"s": [1, 2, 3], "w": [2, 2, 1]}
    )
    assert weighted.result.detectors["s"].threshold == threshold


@pytest.mark.parametrize(("rows", "limit"), [(299, 0.01), (1000, 0.01), (59, 0.05), (40_000, 0.3)])
def test_the_upper_bound_takes_the_order_statistic_that_keeps_the_limit(rows, limit):
    scores, rule = np.random.default_rng(0).permutation(rows) + 1.0, f"fpr.high<={limit}"
    allowed = np.flatnonzero(binom.cdf(np.arange(rows), rows, limit) <= 0.05)[-1]
    assert tuned(rule, {"s": scores}, memory="1MB") == above(rows - allowed)
    choice = idseval.curve(np.zeros(rows), scores).threshold_for(rule)
    assert (choice.threshold, choice.confusion.fp) == (above(rows - allowed), allowed)
    assert rows != 1000 or rows - allowed == 996


def test_the_limit_holds_on_new_traffic_95_times_in_100():
    curves = [idseval.curve(np.zeros(1000), scores) for scores in np.random.default_rng(0).random((400, 1000))]
    kept = [
        np.mean([curve.threshold_for(f"{figure}<=0.01").threshold >= 0.99 for curve in curves])
        for figure in ("fpr.high", "fpr")
    ]
    assert kept == approx([0.971, 0.417], abs=0.05)


def test_benign_rows_that_come_in_groups_count_for_fewer():
    scores = np.repeat(np.arange(1000.0), 10) + np.tile(np.arange(10) / 10, 1000)
    rows = {"s": scores, "src_ip": [f"10.0.{at // 250}.{at % 250}" for at in scores.astype(int)]}
    assert tuned("fpr.high<=0.01", rows) == approx(996, abs=0.2)
    assert tuned("fpr.high<=0.01", rows, cluster="none") == approx(991.6, abs=0.2)
    with pytest.raises(InputError, match=r"benign scores, as alike as these are, to keep"):
        tuned("fpr.high<=0.01", {name: column[:2000] for name, column in rows.items()})


def test_on_the_evaluated_rows_benign_flows_alone_give_a_threshold_too():
    flows = {"label": [0] * 10, "s": range(10)}
    assert idseval.evaluate(flows, score="s", threshold="fpr<=0.2").result.detectors["s"].counts.fp == 2


@pytest.mark.parametrize(
    ("rule", "rows", "message"),
    [
        (
            "fpr.high<=0.01",
            {"s": range(298)},
            "fpr.high<=0.01 needs at least 299 benign scores, to keep the limit with 95% confidence, and the frame has "
            "298. Give more benign rows, or a higher limit.",
        ),
        (
            "f1",
            {"s": [1, 2]},
            "the frame has no labels, and a threshold for f1 needs attacks to be chosen on. On benign rows alone, use "
            "--threshold 'fpr<=0.01' or 'fpr.high<=0.01'.",
        ),
        (None, {"s": [1, 2], "label": [0, 0]}, "the frame holds no attack, and a threshold for f1 needs attacks"),
        ("fpr.high<=0", {"s": [1]}, "--threshold 'fpr.high<=0' is neither a number nor a rule."),
        ("fpr.high<=1", {"s": [1]}, "--threshold 'fpr.high<=1' is neither a number nor a rule."),
    ],
)
def test_rows_that_cannot_give_the_threshold_are_refused(rule, rows, message):
    with pytest.raises(InputError) as error:
        tuned(rule, rows)
    assert str(error.value).startswith(message)


@pytest.mark.parametrize(("base_rate", "threshold"), [(None, 0.4), (0.5, 0.4), (0.1, 0.9)])
def test_rows_own_prices_are_weighed_at_the_base_rate(base_rate, threshold):
    flows = {"label": [0, 0, 1, 1], "s": [0.1, 0.6, 0.4, 0.9], "loss": [0, 0, 3, 50]}
    report = idseval.evaluate(flows, score="s", cost="fp=1,fn=loss", threshold="cost", base_rate=base_rate)
    assert report.result.detectors["s"].threshold == threshold
