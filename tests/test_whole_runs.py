"""Seeded runs on synthetic data give what they gave when that was last read and approved, step by step."""

import json

import numpy as np
import polars as pl
import pytest

import idseval
from idseval.engine.progress import listener

ROWS = 600


def synthetic_flows():
    random, names = np.random.default_rng(0), np.array(["normal", "dos", "probe", "u2r"])
    kind, row = random.choice(4, ROWS, p=[0.6, 0.28, 0.11, 0.01]), np.arange(ROWS)
    is_attack, oddness = kind > 0, random.normal(size=(2, 24))[:, row // 25]
    a, b = 1 / (1 + np.exp(1.6 - np.outer([3, 2], is_attack) - 0.7 * oddness - random.normal(size=(2, ROWS))))
    return pl.DataFrame(
        {
            "label": names[kind],
            "a": a.round(2),
            "b": b.round(2),
            "p": names[np.where(random.random(ROWS) < 0.8, kind, random.integers(3, size=ROWS))],
            "q": names[np.where(random.random(ROWS) < 0.6, kind, 0)],
            "site": random.choice(["east", "west"], ROWS),
            "w": random.integers(1, 9, ROWS) / 4,
            "loss": random.integers(1, 20, ROWS),
            "when": 1_700_006_400 + 30 * row,
            "event": [f"E{at // 50}" if attack else None for at, attack in enumerate(is_attack)],
        }
    )


FLOWS = synthetic_flows()
NETWORK = {"base_rate": 0.01, "flows_per_day": 10_000}
RUNS = {
    "scores": lambda _: idseval.evaluate(FLOWS, score=["a", "b"], cost="fp=2,fn=3", by="site", weight="w", **NETWORK),
    "units": lambda _: idseval.evaluate(
        FLOWS.rename({"when": "ts"}), score=["a", "b"], attack_id="event", cost="fp=4,fn=loss", by="ts:2h", **NETWORK
    ),
    "classes": lambda _: idseval.evaluate(
        FLOWS, pred=["p", "q"], cost="kdd99", cluster="when:20m", by="site", **NETWORK
    ),
    "matrices": lambda _: idseval.counts({name: idseval.confusion(FLOWS["label"], FLOWS[name]) for name in "pq"}),
    "stream": lambda _: idseval.Accumulator().update(FLOWS["label"], scores=FLOWS["a"]).report(threshold="f1"),
    "tuned": lambda _: idseval.evaluate(
        FLOWS[::2].with_row_index("id"),
        score="a",
        pred={"q": FLOWS[::2]["q"]},
        tune_on=FLOWS[1::2],
        threshold="fpr.high<=0.1",
    ),
    "logs": lambda lab: idseval.evaluate(
        lab / "truth.csv", alerts={name: lab / name / "eve.json" for name in "AB"}, cluster="attack_id", **NETWORK
    ),
    "baseline": lambda _: idseval.baseline(
        FLOWS.select("label", "a", "site", timestamp="when", copy="label"),
        model="gnb,always,chance",
        classes="own",
        split="time",
    ),
    "audit": lambda _: idseval.audit(
        FLOWS.select("label", "p", "site", leak=pl.col("w") + 9 * (pl.col("label") == "normal"))
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_whole_run(name, lab, assert_shown):
    steps = {}
    token = listener.set(lambda step, *_: steps.setdefault(step))
    try:
        report = RUNS[name](lab)
    finally:
        listener.reset(token)
    result = report.to_dict()
    about = json.dumps({"steps": list(steps), "rows": result["rows"], "settings": result["settings"]}, indent=1)
    text = f"{report.render('.md').decode()}\n```json\n{about}\n```\n"
    assert_shown(text.replace(f"{lab}/", "").replace(f"{lab}\\", ""), f"run-{name}.md")
