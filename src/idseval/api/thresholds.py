"""What `--threshold` asks for, detector by detector."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from idseval.api.options import as_list, number_or_text
from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import Network, Prices
from idseval.metrics.points import Goal

DEFAULT = 0.5


def parse_thresholds(
    given: Any, scored: Sequence[str], prices: Prices | None, network: Network
) -> dict[str, float | Goal]:
    """A number or a rule for each scoring detector that has one. One with a name beats one without."""
    if isinstance(given, Mapping):
        entries = [(str(name), value) for name, value in given.items()]
    else:
        entries = [_split(value, scored) for value in as_list(given)]  # type: ignore[misc]
    if entries and not scored:
        raise InputError("--threshold applies to scores, and there are none. Pass them with --score.")
    names = [name for name, _ in entries]
    if len(set(names)) < len(names):
        raise InputError("--threshold is given twice for the same detector. Write NAME=T once for each.")
    chosen: dict[str, float | Goal] = {}
    for name, value in sorted(entries, key=lambda entry: entry[0] is not None):
        if name is not None and name not in scored:
            raise InputError(f"--threshold names {quote(name)}, but the detectors to cut are {listing(scored)}.")
        value = number_or_text(value)
        if not isinstance(value, str) and math.isnan(value):
            raise InputError("--threshold must be a number or a rule, not NaN.")
        rule = Goal.parse(value, prices, network) if isinstance(value, str) else float(value)
        chosen |= dict.fromkeys(scored if name is None else [name], rule)
    return chosen


def _split(value: Any, scored: Sequence[str]) -> tuple[str | None, Any]:
    if not isinstance(value, str):
        return None, value
    name, equals, rest = value.partition("=")
    return (name.strip(), rest) if equals and (name in scored or not name.endswith(("<", ">"))) else (None, value)
