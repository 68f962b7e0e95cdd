"""Whole processes: from a CSV file to a result, and start-up."""

import compileall
import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import polars as pl

import idseval
from benchmarks.harness import Race, job
from benchmarks.synthetic import scored

_FOLDER = tempfile.TemporaryDirectory()
# The peers were compiled when they were installed; an editable install may not have been.
compileall.compile_dir(Path(idseval.__file__).parent, quiet=1)

WITH_POLARS = """
import sys, polars as pl, rapidstats.metrics as m
flows = pl.read_csv(sys.argv[1])
y, s = flows["label"], flows["score"]
print([m.confusion_matrix(y, s >= 0.5).tp, m.roc_auc(y, s), m.average_precision(y, s)])
"""
WITH_PANDAS = """
import sys, pandas as pd, sklearn.metrics as m
flows = pd.read_csv(sys.argv[1])
y, s = flows["label"], flows["score"]
print([int(m.confusion_matrix(y, s >= 0.5)[1, 1]), m.roc_auc_score(y, s), m.average_precision_score(y, s)])
"""


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout


@cache
def flows_csv():
    path = Path(_FOLDER.name, "flows.csv")
    truth, scores = scored(10_000_000)
    pl.DataFrame({"label": truth.astype(int), "score": scores}).write_csv(path)
    return path


def csv_race(peer, script):
    path, result = flows_csv(), Path(_FOLDER.name, "result.json")

    def ours():
        python("-m", "idseval", "evaluate", path, "--json", result)
        detector = json.loads(result.read_text())["detectors"]["score"]
        return detector["counts"]["tp"], *(
            detector["metrics"][name]["value"] for name in ("roc_auc", "average_precision")
        )

    return Race(ours, {peer: lambda: json.loads(python("-c", script, path))})


@job("CSV file to the full default result, whole process", 2)
def csv_polars():
    return csv_race("Polars with rapidstats", WITH_POLARS)


@job("The same, against the usual script", 12)
def csv_pandas():
    return csv_race("pandas with scikit-learn", WITH_PANDAS)


@job("`import idseval`, whole process", 0.67)
def start_up():
    return Race(
        lambda: len(python("-c", "import idseval")), {"`import numpy`": lambda: len(python("-c", "import numpy"))}
    )
