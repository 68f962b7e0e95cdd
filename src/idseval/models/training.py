"""Fit a model on the training rows and let it decide on others. No test label ever comes here."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from idseval.align.settle import lowest_risk
from idseval.engine.threads import CORES
from idseval.errors import InputError, quote
from idseval.metrics.cost import Prices
from idseval.models.catalogue import Recipe, Setting
from idseval.models.encoding import Encoder
from idseval.models.splits import shuffled_rank, stratified
from idseval.models.thresholds import even_risk, tuned_threshold
from idseval.typedefs import Array

_ENOUGH_ROWS = 20_000
_TUNING_SHARE = 0.25
_ROWS_OF_EACH_CLASS_TO_TUNE = 20
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Lesson:
    """All that a model learns from. `targets` are class codes, which index `is_attack` and both axes of `risks`.

    Rows with the same number in `vectors` have the same features.
    """

    features: pl.DataFrame
    targets: Array
    vectors: Array
    is_attack: Array
    prices: Prices | None
    risks: Array | None
    seed: int

    def setting(self) -> Setting:
        sizes = np.bincount(self.targets, minlength=len(self.is_attack))
        benign, attack = (int((sizes * kind).argmax()) for kind in (~self.is_attack, self.is_attack))
        return Setting(self.seed, "balanced" if np.count_nonzero(sizes) > 2 else None, benign, attack)

    def thinned(self) -> Array:
        """One row of each feature vector, so that floods of copies do not drown the rest.

        Where there are few vectors, more copies stay: there, how often each has a label is all the evidence.
        """
        copies = -(-_ENOUGH_ROWS // len(np.unique(self.vectors)))
        is_kept = shuffled_rank(self.vectors, self.seed) < copies
        is_lost = np.bincount(self.targets[is_kept], minlength=len(self.is_attack)) == 0
        return np.flatnonzero(is_kept | is_lost[self.targets])


@dataclass(frozen=True)
class Output:
    """A class code for each row and, if the model has one, a score that is higher for attacks."""

    codes: Array
    scores: Array | None
    decision: str
    fitted_rows: int
    threshold: float | None = None
    converged: bool = True


class _Fitted:
    """An encoder and an estimator, both fitted on the same rows."""

    def __init__(self, recipe: Recipe, lesson: Lesson, rows: Array) -> None:
        features, targets = lesson.features[rows], lesson.targets[rows]
        self._encode, self._size = Encoder.fit(features), len(lesson.is_attack)
        # Some estimators insist on classes 0 to n, with none absent.
        self._classes, dense = np.unique(targets, return_inverse=True)
        self.estimator = recipe.build(lesson.setting())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            self.estimator.fit(self._encode(features), dense)
        self.converged = not any(issubclass(own.category, ConvergenceWarning) for own in caught)

    def call(self, method: str, features: pl.DataFrame) -> Array:
        # Threads would add up a forest's trees in any order, and the last digits would differ between runs.
        with parallel_config(backend="sequential"):
            parts = [getattr(self.estimator, method)(self._encode(own)) for own in features.iter_slices(_ROWS_AT_ONCE)]
        return np.concatenate(parts)

    def predict(self, features: pl.DataFrame) -> Array:
        dense = self.call("predict", features)
        if dense.shape != (len(features),) or not np.isin(dense, np.arange(len(self._classes))).all():
            raise ValueError("predict must give one of the training classes for each row")
        codes: Array = self._classes[dense.astype(np.intp)]
        return codes

    def probabilities(self, features: pl.DataFrame) -> Array:
        table = np.zeros((len(features), self._size))
        table[:, self._classes] = self.call("predict_proba", features)
        if not np.isfinite(table).all():
            raise ValueError("its probabilities are not finite")
        return table


def train(name: str, recipe: Recipe, lesson: Lesson, features: pl.DataFrame, copy_of: Array) -> Output:
    """Decide on the test rows: `features` holds the distinct ones, and `copy_of` says which each row is."""
    if not recipe.reads_features:
        guesser = recipe.build(lesson.setting()).fit(np.zeros((len(lesson.targets), 1)), lesson.targets)
        return Output(guesser.predict(np.zeros((len(copy_of), 1))), None, "no feature", len(lesson.targets))
    try:
        # These matrices are too narrow for BLAS threads to pay. OpenMP threads spin while they wait for one
        # another, so with one on every core, any other busy process slows boosting several times over.
        with threadpool_limits({"blas": 1, "openmp": max(1, CORES // 2)}):
            return _learn(recipe, lesson, features, copy_of)
    except (ValueError, TypeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{quote(name)} cannot be trained on these rows ({reason}). Try another --model.") from error


def _learn(recipe: Recipe, lesson: Lesson, features: pl.DataFrame, copy_of: Array) -> Output:
    rows = lesson.thinned() if recipe.thins_copies else np.arange(len(lesson.targets))
    fitted, is_attack = _Fitted(recipe, lesson, rows), lesson.is_attack
    scores: Any = None
    if hasattr(fitted.estimator, "predict_proba"):
        probabilities = fitted.probabilities(features)
        scores = _attack_probability(probabilities, is_attack)
    elif hasattr(fitted.estimator, "decision_function") and is_attack.tolist() == [False, True]:
        scores = fitted.call("decision_function", features)

    threshold = None
    if recipe.heeds_cost and lesson.prices is not None:
        threshold, decision = _threshold(recipe, lesson, rows, lesson.prices)
        is_trained = np.bincount(lesson.targets, minlength=len(is_attack)) > 0
        allowed = ((scores >= threshold)[:, None] == is_attack) & is_trained
        codes = np.where(allowed, probabilities, -1).argmax(axis=1)
    elif recipe.heeds_cost and lesson.risks is not None:
        trained = np.unique(lesson.targets)
        codes = trained[lowest_risk(probabilities, lesson.risks[:, trained])]
        decision = "the lowest expected cost"
    else:
        codes, decision = fitted.predict(features), "the most likely class"
    scores = None if scores is None else scores[copy_of]
    return Output(codes[copy_of], scores, decision, len(rows), threshold, fitted.converged)


def _attack_probability(probabilities: Array, is_attack: Array) -> Array:
    total: Array = probabilities[:, is_attack].sum(axis=1).clip(0, 1)
    return total


def _threshold(recipe: Recipe, lesson: Lesson, rows: Array, prices: Prices) -> tuple[float, str]:
    """Tuned on training rows that a second copy of the model has not seen, if there are enough of them."""
    threshold = even_risk(prices)
    held_out = stratified(lesson.targets[rows], _TUNING_SHARE, lesson.seed)
    is_attack = lesson.is_attack[lesson.targets[rows[held_out]]]
    if np.bincount(is_attack, minlength=2).min() >= _ROWS_OF_EACH_CLASS_TO_TUNE:
        probabilities = _Fitted(recipe, lesson, rows[~held_out]).probabilities(lesson.features[rows[held_out]])
        tuned = tuned_threshold(_attack_probability(probabilities, lesson.is_attack), is_attack, prices)
        if tuned != threshold:
            return tuned, f"score >= {tuned:.4g}, the cheapest on held-out training rows"
    return threshold, f"score >= {threshold:.4g}, the lowest expected cost"
