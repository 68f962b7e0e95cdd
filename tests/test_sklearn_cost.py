"""The cost scorer, inside scikit-learn's model selection."""

import pickle

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV

from idseval import InputError
from idseval.sklearn import cost_loss, cost_scorer


@pytest.fixture
def flows():
    random = np.random.default_rng(0)
    is_attack = random.random(2000) < 0.3
    return random.normal(1.5 * is_attack)[:, None], np.where(is_attack, "attack", "normal")


def test_loss_prices_each_error():
    truth, predicted = ["normal", "normal", "attack", "attack"], ["attack", "normal", "normal", "normal"]
    assert cost_loss(truth, predicted, cost={"fp": 10, "fn": 1}) == 12 / 4
    assert cost_loss(truth, predicted, cost="fp=10,fn=1", sample_weight=[2, 1, 1, 0], normalize=False) == 21
    assert cost_loss(["u2r", "r2l", "dos"], ["normal", "normal", "dos"], cost="kdd99", normalize=False) == 3 + 4
    assert cost_loss([1, -1], [-1, -1], cost={"fp": 10, "fn": 1}, benign=1) == 10 / 2


@pytest.mark.parametrize(("fp", "fn", "best", "share"), [(10, 1, "normal", "attack"), (1, 10, "attack", "normal")])
def test_grid_search_finds_the_cheaper_model(flows, fp, fn, best, share):
    scorer = pickle.loads(pickle.dumps(cost_scorer(fp=fp, fn=fn)))
    model, grid = DummyClassifier(strategy="constant"), {"constant": ["attack", "normal"]}
    search = GridSearchCV(model, grid, scoring=scorer, error_score="raise").fit(*flows)
    assert search.best_params_ == {"constant": best}
    assert search.best_score_ == pytest.approx(-np.mean(flows[1] == share))


@pytest.mark.parametrize(("pos_label", "threshold"), [("attack", 0.2), (None, 0.8)])
def test_tuned_threshold_is_near_the_theoretical_one(flows, pos_label, threshold):
    scorer = cost_scorer(fp=1, fn=4, pos_label=pos_label)
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer, thresholds=25, cv=3).fit(*flows)
    assert tuned.best_threshold_ == pytest.approx(threshold, abs=0.1)
    assert scorer(tuned, *flows) > scorer(tuned.estimator_, *flows)


@pytest.mark.parametrize(
    "options", [{}, {"fp": 1}, {"fp": -1, "fn": 1}, {"fp": "a", "fn": 1}, {"cost": "kdd99", "fp": 1}]
)
def test_bad_prices_are_refused_before_a_search(options):
    with pytest.raises(InputError):
        cost_scorer(**options)
