"""`require` and `no_worse_than`: every form of rule, with the figure that it reads and the reason why it fails."""

from functools import partial

import pytest
from pytest import approx

import idseval

evaluate, counts = partial(idseval.evaluate, resamples=100), partial(idseval.counts, resamples=100)
A, B, SILENT = "A:tp=8,fp=1,fn=2,tn=19", "B:tp=6,fp=0,fn=4,tn=20", "A:tp=0,fp=0,fn=10,tn=20"
FLOWS = {
    "label": ["normal"] * 4 + ["dos", "dos", "dos", "Web Attack"],
    "p": ["normal"] * 3 + ["dos", "dos", "Web Attack", "dos", "normal"],
    "s": [0.1, 0.2, 0.3, 0.6, 0.9, 0.8, 0.7, 0.4],
    "attack_id": [None] * 4 + ["e1", "e1", "e2", "e3"],
}


def outcomes(report):
    return [(rule.detector, rule.passed, rule.value, rule.limit, rule.reason) for rule in report.result.requirements]


def test_each_operator_at_below_and_above_its_limit():
    truth_table = {">=": [1, 1, 0], ">": [1, 0, 0], "==": [0, 1, 0], "<": [0, 0, 1], "<=": [0, 1, 1]}
    for sign, expected in truth_table.items():
        report = counts(A, require=[f"recall{sign}{limit}" for limit in ("0.7999999999", "80%", ".8000000001")])
        assert ([rule.passed for rule in report.result.requirements], report.passed) == (expected, False)


def test_rounding_does_not_fail_a_gate():
    report = counts(A, cost="fp=0.1,fn=0.1", require=["cost<=0.3", "cost>0.3"])
    assert outcomes(report) == [("A", True, 0.1 + 0.2, 0.3, None), ("A", False, 0.1 + 0.2, 0.3, None)]


def test_a_rule_reads_the_figure_that_it_names():
    figures = {"tp": 3, "fp": 1, "fn": 1, "tn": 3, "tp.low": 3, "fp.high": 1, " m: TPR.Value ": 0.75, "ppv": 0.75}
    figures |= {"sensitivity": 0.75, "specificity": 0.75, "f2": 0.75, "roc_auc": 15 / 16, "cost": 7}
    figures |= {"accuracy": 6 / 8, "metrics.accuracy": 6 / 8, "classes.accuracy": 5 / 8, "macro_recall": 17 / 36}
    figures |= {"recall[DOS]": 2 / 3, "precision[normal]": 3 / 4, "m:recall[web  attack]": 0}
    figures |= {"projection.precision": 0.25, "missed_per_day": 25, "attacks.found": 2, "attacks.recall": 2 / 3}
    figures |= {"m : recall": 0.75}
    options = {"pred": "m=p", "score": "m=s", "cost": "fp=2,fn=5", "base_rate": 0.1, "flows_per_day": 1000}
    report = evaluate(FLOWS, require=[f"{name}>=-1E-2" for name in figures], **options)
    assert {rule.text.partition(">")[0]: rule.value for rule in report.result.requirements} == approx(figures)
    assert ({rule.limit for rule in report.result.requirements}, report.passed) == ({-0.01}, True)
    assert outcomes(evaluate(FLOWS, score="s", require="recall[dos]>=1")) == [("s", True, 1, 1, None)]
    assert outcomes(counts(A, require="recall.low>0.5")) == [("A", False, approx(0.490162, 1e-5), 0.5, None)]


def test_a_rule_holds_every_detector_unless_it_names_one():
    report = counts(A, B, require=["fp<1", "B:fpr<=1"])
    assert outcomes(report) == [("A", False, 1, 1, None), ("B", True, 0, 1, None), ("B", True, 0, 1, None)]


def test_an_undefined_or_absent_figure_fails_with_its_reason():
    assert outcomes(counts(SILENT, require="precision>0")) == [("A", False, None, 0, "undefined: nothing was flagged")]
    assert outcomes(evaluate(FLOWS, pred="p", score="s", require="roc_auc>0.5")) == [
        ("p", False, None, 0.5, "it has no such figure"),
        ("s", True, 15 / 16, 0.5, None),
    ]


def test_a_saved_result_gives_each_detector_its_own_limit(tmp_path):
    counts(A, B, json=(both := tmp_path / "both.json"))
    counts(SILENT, json=(lone := tmp_path / "lone.json"))
    assert outcomes(counts(B, A, require=f"tp>={both}")) == [("B", True, 6, 6, None), ("A", True, 8, 8, None)]
    assert outcomes(counts(B, require=f"fn<{lone}")) == [("B", True, 4, 10, None)]
    assert counts(B, require=f"fpr.high<={lone}").result.requirements[0].limit == approx(3.8415 / 23.8415, 1e-4)
    for absent in ("precision", "roc_auc"):
        report = counts(A, require=f"{absent}>={lone}")
        assert outcomes(report) == [("A", False, None, None, "the saved result has no such figure")]
    with pytest.raises(idseval.InputError, match=r"the saved result has no detector 'C', only 'A', 'B'\.$"):
        counts(A.replace("A", "C"), no_worse_than=both)
    with pytest.raises(idseval.InputError, match="overwrite"):
        counts(A, no_worse_than=lone, json=lone)


def test_no_worse_than_guards_the_figures_that_each_detector_had():
    run = partial(evaluate, FLOWS, pred="p", score="s", cost="fp=1,fn=1")
    rules = run(threshold=0.35, no_worse_than=run()).result.requirements
    guarded = {"recall>=": "ps", "fpr<=": "ps", "roc_auc>=": "s", "average_precision>=": "s", "macro_f1>=": "p"}
    assert [(rule.text, rule.detector, rule.passed) for rule in rules] == [
        (f"{text}saved", name, True) for text, names in (guarded | {"cost_per_flow<=": "ps"}).items() for name in names
    ]
    with pytest.raises(idseval.InputError, match=r"^saved holds no detector's figures to compare with\.$"):
        counts(A, no_worse_than=idseval.audit(FLOWS))
