"""What labels mean: spellings, benign words, a second column of categories, and maps of classes."""

import numpy as np
import pytest

import idseval

NAMES = ["normal", "smurf", "neptune", "satan"]
MAP = {"satan": "Scan", "smurf": "Flood", "neptune": "flood"}


def judge(truth, predicted, **options):
    data = {"y": truth, "p": predicted, "kind": options.pop("kinds", truth)}
    return idseval.evaluate(data, truth="y", pred="p", resamples=100, **options).result


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("Web - XSS", ["web-xss", "Web \u2013 XSS", "Web \ufffd XSS", "WEB  -XSS.", "Web \u00e2\u20ac\u201c XSS"]),
        ("dos", ["b'dos'", '" dos "', "'dos'", "d\u200bos", "\x1b[31mdos\x1b[0m", "\uff44os", "dos ."]),
        ("1", ["1.0", "1,0", "+1", "1e0", "TRUE", "yes", "01"]),
    ],
)
def test_spellings_are_one_label_shown_in_the_commonest(label, spellings):
    column = [*spellings, label, label, "normal"]
    matrix = idseval.confusion(column, column)
    assert (list(map(str, matrix.labels)), matrix.tp, matrix.tn) == (["normal", label], len(spellings) + 2, 1)


# The benign labels, then tp, fp, fn and tn, then the labels of the matrix of classes if there is one.
# fmt: off
MEANINGS = [
    (["normal", "dos", "r2l"], ["benign", "r2l", "r2l"], {}, (["normal"], (2, 0, 0, 1), ["normal", "dos", "r2l"])),
    (["normal", "dos", "r2l"], ["normal"] * 3, {}, (["normal"], (0, 0, 2, 1), ["normal", "dos", "r2l"])),
    (["normal", "dos", "r2l"], ["attack", "attack", "normal"], {}, (["normal"], (1, 1, 1, 0), None)),
    (["normal", "dos", "r2l"], ["dos"] * 3, {}, (["normal"], (2, 1, 0, 0), ["normal", "dos", "r2l"])),
    (["normal", "attack", "attack"], ["normal", "dos", "r2l"], {}, (["normal"], (2, 0, 0, 1), None)),
    (["normal", "normal"], ["normal", "dos"], {}, (["normal"], (0, 1, 0, 1), ["normal", "dos"])),
    (["0", "dos", "r2l"], ["0", "dos", "0"], {}, ([0], (1, 0, 1, 1), [0, "dos", "r2l"])),
    (["attack", "attack"], [1, 0], {}, ([], (1, 0, 1, 0), None)),
    (["dos", "r2l"], [1, 0], {"benign": "normal"}, ([], (1, 0, 1, 0), None)),
    ([0, 1, 2], [0, 2, 2], {"benign": 2}, ([2], (1, 0, 1, 1), [0, 1, 2])),
    ([0, 1, 2], [0, 1, 0], {"benign": 0}, ([0], (1, 0, 1, 1), None)),
    ([0, 1, 1], [0, 0, 1], {"positive": 0}, ([1], (1, 1, 0, 1), None)),
    ([0, 1, 1], [0, 1, 1], {"benign": "p=1"}, ([0], (0, 1, 2, 0), None)),
    ([0, 1, 1], ["ok", "no-go", "ok"], {"benign": "p=ok"}, ([0], (1, 0, 1, 1), None)),
    (list("abc"), list("bbb"), {"benign": ["a", "b"]}, (["a", "b"], (0, 0, 1, 2), None)),
    (["unknown", "dos"], [1, 1], {"benign": "unknown"}, (["unknown"], (1, 1, 0, 0), None)),
    (NAMES, NAMES[::-1], {"classes": MAP}, (["normal"], (2, 1, 1, 0), ["normal", "Scan", "Flood"])),
    (NAMES, NAMES, {"classes": MAP, "benign": "satan"},
     (["Scan", "normal"], (2, 0, 0, 2), ["Scan", "normal", "Flood"])),
    (NAMES, NAMES, {"cost": "KDD99"}, (["normal"], (3, 0, 0, 1), ["normal", "probe", "dos"])),
]
# fmt: on


@pytest.mark.parametrize(("truth", "predicted", "options", "expected"), MEANINGS)
def test_which_labels_are_benign_and_which_are_classes(truth, predicted, options, expected):
    result = judge(truth, predicted, **options)
    counts, classes = result.detectors["p"].counts, result.detectors["p"].classes
    cells = (counts.tp, counts.fp, counts.fn, counts.tn)
    assert (result.settings.benign, cells, classes and classes.labels) == expected


@pytest.mark.parametrize(
    ("truth", "kept"),
    [(["0", "1", "oops", "oops"], 2), (["normal", "dos", "r2l", "7"], 3), (["0", "1", "1", "attack"], 4)],
)
def test_a_word_among_numbers_or_a_number_among_names_is_no_attack(truth, kept):
    rows = judge(truth, [0, 1, 1, 1], missing="drop").rows
    assert (rows.evaluated, rows.left_out) == (kept, {"missing truth": 4 - kept} if kept < 4 else {})


@pytest.mark.parametrize(
    ("benign", "attack", "options", "unnamed"),
    [
        (0, 1, {}, "attack"),
        (-1, 1, {"positive": 1}, "attack"),
        (1, 0, {"benign": 1}, "attack"),
        ("ok", "no-go", {"benign": "ok"}, "no-go"),
        ("good", "evil", {}, "evil"),
    ],
)
def test_a_category_names_attacks_but_the_truth_says_which_flows_are(benign, attack, options, unnamed):
    truth = [benign] * 2 + [attack] * 6
    kinds = ["", "dos", "dos", "DoS ", "dos", "", "normal", "unknown"]
    predicted = ["normal", "attack", "attack", "attack", "normal", "attack", "normal", "normal"]
    result = judge(truth, predicted, kinds=kinds, category="kind", **options)
    by_attack = [(name, attack.flows, attack.detected) for name, attack in result.detectors["p"].by_attack.items()]
    assert by_attack == [(unnamed, 3, 1), ("dos", 3, 2)]
    assert (result.detectors["p"].counts.fp, result.settings.columns["truth"]) == (1, "y and kind")


@pytest.mark.parametrize("header", ["", "attack,category\n"])
def test_classes_are_read_from_a_file(cli, write, header):
    data = write("y_true,y_pred\nnormal,normal\nsmurf,neptune\nsatan,smurf\nneptune,Flood\n")
    classes = write(f"{header}satan,Scan\nsmurf,Flood\nneptune,Flood\n", "classes.csv")
    result = cli("evaluate", data, "--classes", classes, "--resamples", 100, "--json", "-").json
    matrix = result["detectors"]["y_pred"]["classes"]
    assert (matrix["labels"], matrix["matrix"]) == (["normal", "Scan", "Flood"], [[1, 0, 0], [0, 0, 1], [0, 0, 2]])
    assert "overwrite" in cli("evaluate", data, "--classes", classes, "--json", classes).err


def test_each_class_says_why_a_figure_is_undefined():
    classes = judge(["normal", "dos", "dos", "probe"], ["normal", "dos", "r2l", "dos"]).detectors["p"].classes
    dos, probe, r2l = (classes.per_class[name] for name in ("dos", "probe", "r2l"))
    assert (dos.support, dos.counts.tp, dos.counts.fp, dos.counts.fn, dos.counts.tn) == (2, 1, 1, 1, 1)
    assert probe.metrics["precision"].undefined == "the class was never predicted"
    assert r2l.metrics["recall"].undefined == "the class has no rows"
    assert classes.counted_as_zero == {"precision": ["probe"], "recall": ["r2l"]}
    lone = judge(["a", "a"], ["a", "a"]).detectors["p"].classes
    assert lone.per_class["a"].metrics["mcc"].undefined == "there is no other class and no other class was predicted"
    assert lone.metrics["mcc"].undefined == "the truth or the predictions hold one class only"


def test_a_written_matrix_keeps_its_order_and_its_empty_classes():
    matrix = idseval.Confusion.from_matrix([[3, 1, 2], [4, 9, 0], [0, 0, 0]], ["dos", "normal", "r2l"])
    assert (matrix.labels, matrix.binary.matrix.tolist()) == (["dos", "normal", "r2l"], [[9, 4], [1, 5]])
    assert (matrix.by_attack, matrix.per_class["r2l"].matrix.tolist()) == ({"dos": 5 / 6}, [[17, 2], [0, 0]])
    assert (matrix.accuracy, matrix.binary.accuracy, matrix.fbeta(2)) == pytest.approx((12 / 19, 14 / 19, 25 / 33))
    assert (matrix.cost(fp=10, fn=1, tp=100), matrix.cost("kdd99")) == (541, 2 + 2 * 2 + 4 * 2)
    assert matrix.binary.cost({1: {0: 7}, 0: {1: 2}}) == 7 + 4 * 2
    assert {"tp", "kappa", "macro_f1", "micro_recall", "weighted_precision", "interval"} <= set(dir(matrix))
    assert not hasattr(matrix, "macro_nothing") and np.isnan(matrix.per_class["r2l"].recall)
    detectors = idseval.counts({"M": matrix, "N": {"TP": "5", "fp": 4, "fn": 1, "tn": 9}}).result.detectors
    assert detectors["M"].counts == detectors["N"].counts
    assert (detectors["M"].classes.metrics["accuracy"].value, detectors["N"].classes) == (12 / 19, None)
