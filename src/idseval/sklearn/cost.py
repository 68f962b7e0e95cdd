"""The price of a model's errors, as a loss and as a scorer for model selection."""

from collections.abc import Iterable
from typing import Any

from idseval.api.confusion import confusion
from idseval.errors import InputError
from idseval.options.keywords import Prices
from idseval.protocols import Column
from idseval.typedefs import Label


def cost_loss(
    y_true: Column,
    y_pred: Column,
    *,
    cost: Prices,
    benign: Label | Iterable[Label] | None = None,
    pos_label: Label | None = None,
    normalize: bool = True,
    sample_weight: Column | None = None,
) -> float:
    """The cost per flow, or with `normalize=False` the total.

    `cost` is `{"fp": 10, "fn": 1}`, "kdd99", a path, or `{actual: {predicted: price}}`. Labels are read as in
    `idseval.confusion`, so an attack is positive however the labels sort.
    """
    counted = confusion(y_true, y_pred, weights=sample_weight, benign=benign, positive=pos_label)
    total = counted.cost(cost)
    return total / float(counted.matrix.sum()) if normalize else total


def cost_scorer(
    cost: Prices | None = None,
    *,
    benign: Label | Iterable[Label] | None = None,
    pos_label: Label | None = None,
    normalize: bool = True,
    **prices: float,
) -> Any:
    """Minus `cost_loss`, for the `scoring` of `GridSearchCV` or `TunedThresholdClassifierCV`.

    Give prices, as in `cost_scorer(fp=10, fn=1)`, or a `cost`.
    """
    from sklearn.metrics import make_scorer

    from idseval.options.pricing import parse_cost

    if (cost is None) == (not prices):
        raise InputError("give either prices, as in cost_scorer(fp=10, fn=1), or a cost such as 'kdd99'.")
    cost = prices or cost
    # A search turns a scorer's error into a score of NaN, so bad prices are refused here.
    if parse_cost(cost).columns:
        raise InputError("a scorer's prices must be numbers: it sees no columns but the labels.")
    options = {"benign": benign, "pos_label": pos_label}
    given = {name: value for name, value in options.items() if value is not None}
    return make_scorer(cost_loss, greater_is_better=False, cost=cost, normalize=normalize, **given)
