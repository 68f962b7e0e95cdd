"""`--require` and `--no-worse-than`."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from idseval.errors import InputError, listing, quote
from idseval.metrics.registry import METRICS, find_metric
from idseval.named import as_list
from idseval.read.words import share_in
from idseval.result import json
from idseval.result.model import Result
from idseval.statistics.counts import is_share

COUNTS = ("tp", "fp", "fn", "tn")
_RULE = re.compile(
    r"\s*(?:(?P<detector>[^\[]+):)?\s*(?:(?P<section>[a-z]+)\.(?!(?:value|low|high)\b))?(?P<metric>[a-z][\w.]*?)"
    r"(?:\[(?P<label>.*)\])?(?:\.(?P<part>value|low|high))?\s*(?P<operator>>=|<=|==|>|<)\s*(?P<limit>\S.*?)\s*",
    re.IGNORECASE,
)


class SavedResult(NamedTuple):
    result: Result
    name: str
    path: Path | None = None


@dataclass(frozen=True)
class RequirementRule:
    """Such as `recall>=0.9`, `A:recall[u2r].low>=0.5` or `f1>=last.json`."""

    text: str
    metric: str
    operator: str
    limit: float | SavedResult
    """A number, or a saved result from which the same figure is taken."""
    detector: str | None = None
    section: str | None = None
    label: str | None = None
    part: str = "value"


def parse_saved(given: Any) -> SavedResult:
    """From a path, or a report."""
    if isinstance(given, str | os.PathLike):
        return SavedResult(json.read(given), os.fspath(given), Path(given))
    if not isinstance(result := getattr(given, "result", None), Result):
        raise InputError(f"no_worse_than= takes the path of a saved result, or a Report; not {quote(given)}.")
    return SavedResult(result, "saved")


def parse_requirements(given: Any) -> tuple[RequirementRule, ...]:
    return tuple(_requirement(str(text)) for text in as_list(given))


def _requirement(text: str) -> RequirementRule:
    if not (match := _RULE.fullmatch(text)):
        raise InputError(
            f"--require {quote(text)} is not a requirement. Write it, in quotes, like 'recall>=0.9', "
            "'fpr.high<=0.01', 'A:recall[u2r]>=0.5' or 'f1>=last.json'."
        )
    section, name = match["section"] and match["section"].lower(), match["metric"].lower()
    metric = find_metric(name)
    if metric is None and name not in COUNTS and (section, name) != ("attacks", "found"):
        nearest = difflib.get_close_matches(name, METRICS, 3, 0.3)
        raise InputError(f"--require {quote(text)}: there is no metric {quote(name)}. Nearest: {listing(nearest)}.")
    limit = share_in(match["limit"])
    if limit is not None and limit > 1 and "<" in match["operator"] and is_share(metric):
        raise InputError(f"--require {quote(text)} cannot fail: {metric.name} is at most 1. For a percentage, add %.")
    return RequirementRule(
        text,
        metric.name if metric else name,
        match["operator"],
        parse_saved(match["limit"]) if limit is None else limit,
        match["detector"] and match["detector"].strip(),
        section,
        match["label"],
        (match["part"] or "value").lower(),
    )
