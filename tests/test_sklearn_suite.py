"""scikit-learn's own metric tests, run against the drop-in, end as the docs say."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import sklearn

HERE = Path(__file__).parent
PAGE = (HERE.parent / "docs" / "sklearn.md").read_text(encoding="utf-8")


@pytest.mark.skipif(f"scikit-learn {sklearn.__version__} " not in PAGE, reason="the counts are for another version")
def test_outcomes_are_the_documented_ones(tmp_path):
    record = tmp_path / "outcomes.json"
    subprocess.run([sys.executable, HERE / "sklearn_suite.py", record], check=True, cwd=tmp_path)
    outcomes = json.loads(record.read_text())
    assert {test: error for test, (outcome, error) in outcomes.items() if outcome == "unexplained"} == {}
    documented = {name: int(count) for name, count in re.findall(r"^\| `([\w-]+)` \| (\d+) \|", PAGE, re.MULTILINE)}
    assert Counter(outcome for outcome, _ in outcomes.values()) == documented
