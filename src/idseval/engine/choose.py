"""Turn `memory` and `scheduler` into an engine."""

from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from idseval.engine.base import Engine
from idseval.engine.local import LocalEngine

# Python and its libraries take about this much before any row is read.
_BASE_BYTES = 250_000_000


def _quarter_of_the_machine() -> int:
    import psutil

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container may allow less
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 4


def open_engine(
    memory: int | None = None, scheduler: Any = None, *, most_held: int | None = None
) -> AbstractContextManager[Engine]:
    """The engine for a run. `most_held` caps what stays in memory between steps."""
    bound = memory or _quarter_of_the_machine()
    working = max(bound - _BASE_BYTES, bound // 4)
    if scheduler is not None:
        from idseval.engine.cluster import connect

        return connect(scheduler, working)
    return nullcontext(LocalEngine(working, min(working // 3, most_held or working)))
