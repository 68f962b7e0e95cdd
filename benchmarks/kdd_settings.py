"""Choose how far to smooth the multi-class models, on the KDD training file alone.

Run as `python -m benchmarks.kdd_settings FILE`.

Each of three folds holds out a third of every label's distinct rows, and all rows of a third of each category's
attacks. A setting's figure is its cost per flow with equal weight on each category, on each attack within it,
and on attacks that were and were not trained on.
"""

import sys

import numpy as np
import polars as pl
from sklearn.base import clone

import idseval
from idseval.read.presets import KDD99_CATEGORIES, KDD99_COSTS
from idseval.training.encoding import Encoder
from idseval.training.models import MODELS, FitContext

FOLDS = 3
CANDIDATES = {
    "forest": [{"min_samples_leaf": rows} for rows in (1, 5, 25, 125)],
    "boosting": [
        {"max_leaf_nodes": leaves, "max_iter": rounds} for leaves, rounds in ((31, 100), (31, 30), (6, 100), (6, 30))
    ],
}
CLASS_OF = {name: at for at, names in enumerate(KDD99_CATEGORIES.values()) for name in names}


def folds(names):
    """Each fold's rows to train on."""
    attacks = sorted(set(names) - {"normal"}, key=lambda name: (CLASS_OF[name], name))
    part = np.random.default_rng(0).integers(FOLDS, size=len(names))
    return [(part != fold) & ~np.isin(names, attacks[fold::FOLDS]) for fold in range(FOLDS)]


def validation_cost(estimator, features, names):
    classes, categories, costs = np.array([CLASS_OF[name] for name in names]), list(KDD99_CATEGORIES), []
    for training in folds(names):
        encode = Encoder.fit(features.filter(training))
        fitted = clone(estimator).fit(encode(features.filter(training)), classes[training])
        decided = idseval.lowest_risk(fitted.predict_proba(encode(features.filter(~training))), categories, "kdd99")
        price = np.array(KDD99_COSTS)[classes[~training], list(map(categories.index, decided))]
        is_new = ~np.isin(names[~training], np.unique(names[training]))
        costs.append(
            pl.DataFrame({"class": classes[~training], "new": is_new, "name": names[~training], "price": price})
        )
    table = pl.concat(costs)
    for keys in (["class", "new", "name"], ["class", "new"], ["class"]):
        table = table.group_by(keys).agg(pl.col("price").mean())
    return table["price"].mean()


def main(path):
    rows = pl.read_csv(path, has_header=False, infer_schema_length=None).unique(maintain_order=True)
    features = rows[:, :-1].with_columns(pl.selectors.numeric().cast(pl.Float64))
    names = rows[:, -1].str.strip_suffix(".").to_numpy().astype(str)
    print("| Model | Setting | Validation cost |\n|---|---|---|")
    for model, settings in CANDIDATES.items():
        for setting in settings:
            pipeline = MODELS[model].build(FitContext(seed=0, class_weight="balanced", benign=0, attack=1))
            pipeline[-1].set_params(**setting)
            print(f"| {model} | {setting} | {validation_cost(pipeline, features, names):.3f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
