"""Seeded synthetic flows for the benchmarks."""

import numpy as np


def scored(rows, attack_share=0.05, seed=0):
    """Whether each flow is an attack, and a float64 score in (0, 1) with no ties."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < attack_share
    return truth, rescored(truth, random)


def rescored(truth, random, gain=2.5):
    return 1 / (1 + np.exp(2 - gain * truth - random.normal(size=len(truth))))


def classified(rows, classes, seed=0):
    """Class codes, and predictions of which nine in ten are copied from them."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    return truth, np.where(random.random(rows) < 0.9, truth, random.integers(classes, size=rows))
