"""Counts, curves and intervals of arrays in memory."""

import numpy as np
import polars as pl
import polars_ds
import pycm
import rapidstats
import scors
import torch
from sklearn import metrics as sklearn
from torchmetrics.functional import classification as torchmetrics

import idseval
from benchmarks.harness import Race, job
from benchmarks.synthetic import classified, scored

MANY = 10_000_000


def counts_race(rows, dtype):
    truth, scores = scored(rows)
    y, p = truth.astype(dtype), (scores >= 0.5).astype(dtype)
    frame, tensors = pl.DataFrame({"y": y, "p": p}), (torch.from_numpy(p), torch.from_numpy(y))

    def by_rapidstats():
        matrix = rapidstats.metrics.confusion_matrix(y, p)
        return matrix.tn, matrix.fp, matrix.fn, matrix.tp

    def by_polars_ds():
        matrix = frame.select(polars_ds.query_confusion_matrix("y", "p")).item()
        return [matrix[cell] for cell in ("tn", "fp", "fn", "tp")]

    peers = {
        "rapidstats": by_rapidstats,
        "polars-ds": by_polars_ds,
        "torchmetrics": lambda: torchmetrics.binary_confusion_matrix(*tensors).numpy(),
        "scikit-learn": lambda: sklearn.confusion_matrix(y, p),
    }
    return Race(lambda: idseval.confusion(y, p).matrix, peers)


def auc_race(rows, attack_share=0.05):
    y, s = scored(rows, attack_share)
    frame = pl.DataFrame({"y": y, "s": s})
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, s),
        "scors": lambda: scors.roc_auc(y, s),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item(),
        "scikit-learn": lambda: sklearn.roc_auc_score(y, s),
    }
    return Race(lambda: idseval.curve(y, s).roc_auc, peers)


@job("Binary counts, bool", 20)
def counts_bool():
    return counts_race(MANY, bool)


@job("Binary counts, int64", 5)
def counts_int64():
    return counts_race(MANY, np.int64)


@job("23-class matrix, int64", 25)
def matrix_codes():
    y, p = classified(MANY, 23)
    tensors = torch.from_numpy(p), torch.from_numpy(y)
    peers = {
        "torchmetrics": lambda: torchmetrics.multiclass_confusion_matrix(*tensors, 23).numpy(),
        "scikit-learn": lambda: sklearn.confusion_matrix(y, p),
    }
    return Race(lambda: idseval.confusion(y, p).matrix, peers)


@job("5-class matrix, 1 million Python strings", 4)
def matrix_strings():
    names = ["benign", "dos", "probe", "r2l", "u2r"]
    y, p = ([names[code] for code in codes] for codes in classified(1_000_000, 5))
    peers = {
        "PyCM": lambda: pycm.ConfusionMatrix(y, p).to_array(),
        "scikit-learn": lambda: sklearn.confusion_matrix(y, p),
    }
    return Race(lambda: idseval.confusion(y, p).matrix, peers)


@job("ROC AUC, float64", 7)
def auc_plain():
    return auc_race(MANY)


@job("Average precision, float64", 7)
def average_precision():
    y, s = scored(MANY)
    peers = {
        "rapidstats": lambda: rapidstats.metrics.average_precision(y, s),
        "scors": lambda: scors.average_precision(y, s),
        "scikit-learn": lambda: sklearn.average_precision_score(y, s),
    }
    return Race(lambda: idseval.curve(y, s).average_precision, peers)


@job("ROC AUC, 50% attacks", 4)
def auc_even():
    return auc_race(MANY, 0.5)


@job("ROC AUC with weights", 2)
def auc_weighted():
    (y, s), w = scored(MANY), np.random.default_rng(1).random(MANY)
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, s, sample_weight=w),
        "scors": lambda: scors.roc_auc(y, s, weights=w),
    }
    return Race(lambda: idseval.curve(y, s, weights=w).roc_auc, peers)


@job("Interval of F1, 1,000 resamples, 1 million rows", 1000)
def interval_f1():
    y, s = scored(1_000_000)
    p = s >= 0.5

    def by_rapidstats():
        low, _, high = rapidstats.Bootstrap(1000, seed=0).confusion_matrix(y, p).fbeta
        return low, high

    # Two sets of random resamples agree only to about a tenth of the interval's width.
    return Race(
        lambda: idseval.confusion(y, p).interval("f1", resamples=1000)[1:3], {"rapidstats": by_rapidstats}, 2e-3
    )


@job("Interval of AUC, 1,000 resamples, 100,000 rows", 20)
def interval_auc():
    y, s = scored(100_000)
    peers = {"rapidstats": lambda: rapidstats.Bootstrap(1000, seed=0).roc_auc(y, s)[::2]}
    return Race(lambda: idseval.curve(y, s).interval("roc_auc", method="bootstrap", resamples=1000)[1:3], peers, 1e-3)


@job("1,000 rows: counts", 3)
def small_counts():
    return counts_race(1000, np.int64)


@job("1,000 rows: AUC", 1)
def small_auc():
    return auc_race(1000)
