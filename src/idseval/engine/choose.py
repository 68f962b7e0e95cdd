"""Turn `memory` and `scheduler` into an engine."""

import re
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from idseval import limits
from idseval.engine.base import Engine
from idseval.engine.local import LocalEngine
from idseval.errors import InputError, quote

# Python and its libraries take about this much before any row is read.
_BASE_BYTES = 250_000_000


def parse_memory(memory: int | str | None) -> int:
    """Bytes from `2GB`, `512MiB` or a number; by default a quarter of the machine or container."""
    if memory is None:
        import psutil

        total = psutil.virtual_memory().total
        with suppress(OSError, ValueError):
            total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
        return total // 4
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?:([kmgt])(i?))?b?\s*", str(memory).lower())
    if not match:
        raise InputError(f"--memory {quote(memory)} is not a size. Write it like 2GB or 500MB.")
    unit = (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1 if match[2] else 0)
    size = int(float(match[1]) * unit)
    if size < limits.MEMORY_FLOOR:
        raise InputError(f"--memory {memory} is too little: give at least {limits.MEMORY_FLOOR // 10**6}MB.")
    return size


def open_engine(
    memory: int | str | None = None, scheduler: Any = None, *, most_held: int | None = None
) -> AbstractContextManager[Engine]:
    """The engine for a run. `most_held` caps what stays in memory between steps."""
    bound = parse_memory(memory)
    working = max(bound - _BASE_BYTES, bound // 4)
    if scheduler is not None:
        from idseval.engine.cluster import connect

        return connect(scheduler, working)
    return nullcontext(LocalEngine(working, min(working // 3, most_held or working)))
