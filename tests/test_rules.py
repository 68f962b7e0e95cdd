"""What is reported of a log's alerts, severities and rules. All traffic is synthetic."""

import json

import pytest
from pytest import approx
from scipy.stats import chi2
from traffic import eve, flow, judge, refusal

# Attack x has two flows, y and z one each; three flows are benign and one is unlabelled. Together they last 864 s.
NAMES = ["x", "x", "y", "z", "", "", ""]
FLOWS = [flow(name, 100 * at, 100 * at + 50, weight=at + 1, price=10 * at) for at, name in enumerate(NAMES)]
FLOWS.append(flow("", 700, 864, label="unknown", weight=1, price=1))
LOG = [eve(105, 1, 1), eve(106, 1, 1), eve(20, 2, 2), eve(110, 2, 2), eve(207, 2, 2), eve(400, 2, 2)]
LOG += [eve(400, 3, 3), eve(500, 3, 3), eve(501, 3, 4), eve(700, 4, 1), eve(1, 4, 1, src_port=1), "{"]


def test_every_alert_is_accounted_for(write):
    run = judge(write, FLOWS, LOG)
    alerts = run.detector["alerts"]
    counts = {"total": 12, "matched": 9, "unlabelled": 1, "ambiguous": 0, "unmatched": 1, "unreadable": 1}
    counts |= {"on_attacks": 5, "on_benign": 4, "observed_seconds": 864, "median_first_alert_seconds": 13.5}
    assert {name: alerts[name] for name in counts} == counts
    assert (alerts["first_alert_seconds"], alerts["reasons"]) == ({"x": 20, "y": 7}, dict.fromkeys(run.fates[-3:], 1))
    assert [row["truth"] for row in run.listed] == ["attack"] * 5 + ["benign"] * 4 + [""] * 3
    assert run.findings["alerts_outside"] == (
        "A has alerts that count as neither true nor false: 1 unmatched and 1 unreadable, of 12. "
        "List them with --list-alerts."
    )
    low, high = 100 * chi2.ppf([0.025, 0.975], [22, 24]) / 2  # Garwood's interval for 11 alerts in 1/100 of a day
    assert alerts["per_day"] == approx({"value": 1100, "low": low, "high": high, "method": "poisson"})
    # Wilson's interval on Kish's effective size, for flows with 3, 1, 1, 2 and 2 alerts.
    share, size, z2 = 5 / 9, 81 / 19, chi2.ppf(0.95, 1)
    half = (z2 * (share * (1 - share) * size + z2 / 4)) ** 0.5
    low, high = ((share * size + z2 / 2 + side * half) / (size + z2) for side in (-1, 1))
    assert alerts["precision"] == approx({"value": share, "low": low, "high": high, "method": "wilson, design effect"})


def test_rules_are_listed_with_the_most_false_flows_first(write):
    fields = ("rule", "message", "alerts", "true_flows", "false_flows", "only_attacks", "severity")
    assert [tuple(rule[field] for field in fields) for rule in judge(write, FLOWS, LOG).detector["rules"]] == [
        ("1:3", "rule 3", 3, 0, 2, [], 3),
        ("1:2", "rule 2", 4, 3, 1, ["y"], 2),
        ("1:1", "rule 1", 2, 1, 0, [], 1),
        ("1:4", "rule 4", 2, 0, 0, [], 1),
    ]


@pytest.mark.parametrize(
    ("options", "costs"),
    [
        ({"cost": "fp=10,fn=1"}, [11, 23, 21, 21]),
        ({"cost": "fp=10,fn=1,tp=100,tn=1000"}, [2311, 1123, 1321, 1321]),
        ({"cost": "fp=10,fn=1", "weight": "weight"}, [54, 118, 114, 114]),
        ({"cost": "fp=price,fn=price"}, [70, 140, 120, 120]),
        ({"cost": "fp=10,fn=1", "threshold": 2}, [11, 3, 11, 11]),
    ],
)
def test_switching_a_rule_off_loses_the_flows_that_it_alone_flags(write, options, costs):
    assert [rule["cost_without"] for rule in judge(write, FLOWS, LOG, **options).detector["rules"]] == costs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": "fp=10,fn=1"}, "A would cost 11 rather than 21 without rule 1:3."),
        (
            {"cost": "fp=10,fn=1", "threshold": 2},
            "A would cost 3 rather than 11 without rule 1:2, but miss 1 more attack.",
        ),
        ({"cost": "fp=2,fn=1", "threshold": 2}, None),
    ],
)
def test_a_rule_is_blamed_only_if_the_log_is_cheaper_without_it(write, options, message):
    run = judge(write, FLOWS, LOG, **options)
    assert (run.findings.get("rule_costs_more"), run.blamed.get("rule_costs_more")) == (message, message and "A")


@pytest.mark.parametrize(
    ("options", "cells", "severity", "delays"),
    [
        ({"threshold": 1}, [1, 0, 3, 3], 1, {"x": 105}),
        ({"threshold": -2}, [3, 1, 1, 2], 2, {"x": 20, "y": 7}),
        ({"threshold": "A=3"}, [3, 2, 1, 1], None, {"x": 20, "y": 7}),
        ({"threshold": 1, "score": "price"}, [3, 2, 1, 1], None, {"x": 20, "y": 7}),
        ({"threshold": "A=1", "score": "price"}, [1, 0, 3, 3], 1, {"x": 105}),
    ],
)
def test_a_threshold_on_a_log_is_a_severity(write, options, cells, severity, delays):
    run = judge(write, FLOWS, LOG, **options)
    alerts = run.detector["alerts"]
    assert (run.cells, alerts.get("severity"), alerts["first_alert_seconds"]) == (cells, severity, delays)


@pytest.mark.parametrize("threshold", [0, 0.5, float("inf")])
def test_a_threshold_that_is_no_severity_is_refused(write, threshold):
    assert refusal(write, FLOWS, LOG, threshold=threshold) == (
        f"--threshold {threshold} is not a severity, and 'A' is an alert log. Write A=2 to count severities 1 and 2."
    )


def test_an_empty_log_is_noted_and_has_no_precision(write):
    run = judge(write, FLOWS, {"A": [], "B": LOG[:1]})
    alerts = run.detector["alerts"]
    assert (run.findings["no_alerts"], run.blamed["no_alerts"]) == ("A has no alert in its log.", "A")
    assert (alerts["format"], alerts["precision"]["undefined"]) == ("empty", "no alert was matched")
    assert [alerts["per_day"][part] for part in ("value", "low", "high")] == approx([0, 0, 368.8879])  # -100 ln 0.025
    assert "alerts_outside" not in run.findings


def test_traffic_that_lasts_no_time_has_no_alerts_a_day(write):
    per_day = judge(write, [flow("x", 0, 0)], [eve(0)]).detector["alerts"]["per_day"]
    assert per_day == {"value": None, "undefined": "the traffic lasts no time"}


SHARE = "by the share of alerts that are true"


@pytest.mark.parametrize(
    ("moments", "options", "views"),
    [
        ({"B": [200]}, {}, f"by F1 over flows, A leads; by attacks found, A and B tie; {SHARE}, A and B tie"),
        (
            {"B": [0, 200, 300, 400]},
            {"cost": "fp=9,fn=1"},
            f"by cost, A leads; by attacks found, B leads; {SHARE}, A leads",
        ),
        ({}, {"score": "price", "threshold": 15}, "by F1 over flows, A leads; by attacks found, price leads"),
        ({"B": [400]}, {"score": "price", "threshold": 15}, None),
    ],
)
def test_views_disagree_only_if_they_have_different_winners(write, moments, options, views):
    logs = {name: list(map(eve, times)) for name, times in ({"A": [0, 100]} | moments).items()}
    message = judge(write, FLOWS, logs, **options).findings.get("views_disagree")
    assert message == (views and f"The winner depends on what is counted: {views}.")


def test_the_labs_logs_by_severity_beside_scores_joined_by_id(write, lab):
    expected = json.loads((lab / "expected.json").read_text())
    options = {"score": {"ML": lab / "ml_scores.csv"}, "id": "id", "missing": "unflagged"}
    run = judge(write, lab / "truth.csv", {name: lab / name / "eve.json" for name in "AB"}, **options)
    detectors = run.result["detectors"]
    assert detectors["ML"]["counts"] == {cell.lower(): expected["ML"][cell] for cell in ("TP", "FP", "FN", "TN")}
    assert run.findings["unflagged"] == "ML has no output for 2 of the flows; they count as not flagged."
    for name, severities in (("A", "123"), ("B", "1234")):
        by_severity = json.loads(json.dumps(expected[name]["by_max_severity"]).lower())
        assert detectors[name]["alerts"]["by_severity"] == {severity: by_severity[severity] for severity in severities}
