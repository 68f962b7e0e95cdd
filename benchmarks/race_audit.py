"""The audit of the KDD Cup '99 files, beside the same checks in pandas. Needs IDSEVAL_DATA."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import idseval
from benchmarks.harness import Race, job

FOLDER = Path(os.environ.get("IDSEVAL_DATA", "")) / "kdd99"
TRAINING, TEST = FOLDER / "kddcup.data_10_percent.gz", FOLDER / "corrected.gz"
FEATURES, LABEL = list(range(41)), 41


def with_idseval():
    audit = idseval.audit(TRAINING, test=TEST).result.audit
    figures = [audit.distinct_rows, audit.test_distinct_rows, audit.test_rows_seen_in_training]
    for conflicts in (audit.conflicts, audit.test_conflicts):
        figures += [conflicts.vectors, conflicts.best_accuracy, conflicts.best_binary_accuracy]
    return [*figures, sum(audit.test_only_classes.values()), audit.telling_columns[0].balanced_accuracy]


def with_pandas(**reading):
    training, test = (pd.read_csv(path, header=None, **reading) for path in (TRAINING, TEST))
    # Group once by all columns, and do the rest on the distinct rows.
    distinct = [rows.groupby([*FEATURES, LABEL], sort=False, as_index=False).size() for rows in (training, test)]
    seen = distinct[1].merge(distinct[0][FEATURES].drop_duplicates(), on=FEATURES)["size"].sum()
    figures = [*map(len, distinct), seen]
    for rows in distinct:
        rows["vector"], rows["attack"] = rows.groupby(FEATURES, sort=False).ngroup(), rows[LABEL] != "normal."
        by_label = rows.groupby("vector")["size"]
        by_kind = rows.groupby(["vector", "attack"])["size"].sum().groupby("vector")
        total = rows["size"].sum()
        figures += [(by_label.size() > 1).sum(), by_label.max().sum() / total, by_kind.max().sum() / total]
    rows = distinct[0].drop_duplicates(["vector", "attack"])
    telling = max(separation(rows[column], rows["attack"]) for column in FEATURES)
    return [*figures, (~test[LABEL].isin(training[LABEL].unique())).sum(), telling]


def separation(values, is_attack):
    table = is_attack.groupby(values).agg(["sum", "size"])
    attacks, benign = table["sum"], table["size"] - table["sum"]
    recalls = [
        (side * (np.sign((side - 1) * other.sum() - other * side.sum()) + 1) / 2).sum() / side.sum()
        for side, other in ((attacks, benign), (benign, attacks))
    ]
    gap = (attacks.cumsum() / attacks.sum() - benign.cumsum() / benign.sum()).abs().max()
    return max(np.mean(recalls), (1 + gap) / 2 * pd.api.types.is_numeric_dtype(values))


if TRAINING.exists():

    @job("Audit of KDD Cup '99, 805,050 rows, from the files", goal=3)
    def audit():
        peers = {"pandas": with_pandas, "pandas with its Arrow reader": lambda: with_pandas(engine="pyarrow")}
        return Race(with_idseval, peers)
