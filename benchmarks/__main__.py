"""Print the speed table: `python -m benchmarks [WORD...]` runs the jobs whose names hold one of the words."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import JOBS, run_race


def duration(seconds):
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= s or u == "µs")
    return f"{seconds / scale:.3g} {unit}"


for module in sorted(Path(__file__).parent.glob("race_*.py")):
    import_module(f"benchmarks.{module.stem}")

print("| Job | idseval | Fastest peer | Ratio | Goal |\n|---|---|---|---|---|")
for name, (title, goal, build) in JOBS.items():
    if len(sys.argv) == 1 or any(word in name for word in sys.argv[1:]):
        ours, peers = run_race(build())
        fastest = min(peers, key=peers.get)
        ratio = peers[fastest] / ours
        shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"
        verdict = f"{goal:,g}x" + (", **missed**" if ratio < goal else "")
        print(
            f"| {title} | {duration(ours)} | {fastest}, {duration(peers[fastest])} | {shown}x | {verdict} |", flush=True
        )
