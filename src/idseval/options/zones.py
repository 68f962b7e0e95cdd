"""`--timezone` and `--truth-timezone`."""

from typing import Any

from idseval.named import Named, named_values
from idseval.read.clock import Zone


def by_log(given: Any) -> tuple[Named, ...]:
    return tuple(Named(name, Zone.parse(zone, "--timezone")) for name, zone, _ in named_values(given))


def of_truth(given: Any) -> Zone:
    return Zone.parse(given, "--truth-timezone")
