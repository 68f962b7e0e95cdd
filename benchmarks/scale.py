"""Time and peak memory by size: `python -m benchmarks.scale [MILLIONS...]`.

Synthetic Parquet files with two detectors of all-distinct scores and 30% attacks are written to TMPDIR.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.synthetic import rescored, scored

ROWS_PER_FILE = 5_000_000
SPILL_BYTES_PER_PAIRED_ROW = 80
RUNS = {
    "Two scores": ["--score", "a", "--score", "b", "--cost", "fp=10,fn=1", "--memory", "2GB"],
    "One score": ["--score", "a", "--cost", "fp=10,fn=1", "--memory", "2GB"],
    "Counts only": ["--pred", "flag"],
}
# A child's peak starts at its parent's size, so a small process in between takes the measure.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_flows(folder, rows):
    """Write the files, and count the true positives of `a` independently."""
    hits = 0
    for part, start in enumerate(range(0, rows, ROWS_PER_FILE)):
        truth, a = scored(min(ROWS_PER_FILE, rows - start), 0.3, seed=part)
        b = rescored(truth, np.random.default_rng([part, 1]), 2.4)
        pl.DataFrame({"label": truth, "a": a, "b": b, "flag": a >= 0.5}).write_parquet(folder / f"{part:04}.parquet")
        hits += np.count_nonzero(truth & (a >= 0.5))
    return hits


print("| Run | Rows | Time | For each row | Peak memory |\n|---|---|---|---|---|")
for millions in map(int, sys.argv[1:] or (1, 10, 100)):
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), millions * 1_000_000
        hits = write_flows(folder, rows)
        for title, options in RUNS.items():
            if "b" in options and shutil.disk_usage(name).free < rows * SPILL_BYTES_PER_PAIRED_ROW:
                print(f"| {title} | {millions:,} million | not run: too little disk | | |")
                continue
            command = [
                sys.executable,
                "-m",
                "idseval",
                "evaluate",
                name,
                *options,
                "--json",
                str(folder / "result.json"),
            ]
            start = time.perf_counter()
            peak = int(
                subprocess.run([sys.executable, "-c", MEASURE, *command], check=True, stdout=subprocess.PIPE).stdout
            )
            seconds = time.perf_counter() - start
            first = next(iter(json.loads((folder / "result.json").read_text())["detectors"].values()))
            assert first["counts"]["tp"] == hits
            print(
                f"| {title} | {millions:,} million | {seconds:.1f} s | {seconds / rows * 1e9:.0f} ns | "
                f"{peak * 1024 / 1e9:.2f} GB |",
                flush=True,
            )
