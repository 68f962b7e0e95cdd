"""Requirements on a result, such as `recall>=0.9`, `A:recall[u2r].low>=0.5` or `f1>=last.json`."""

import difflib
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from idseval.align.labels import named_key
from idseval.errors import InputError, listing, quote
from idseval.metrics.binary import METRICS, find_metric, usual_name
from idseval.metrics.catalogue import describe
from idseval.results.model import Detector, Measure, Requirement, Result

_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}
_RULE = re.compile(
    r"\s*(?:(?P<detector>[^\[]+):)?\s*(?P<metric>[a-z][\w.]*?)(?:\[(?P<label>.*)\])?(?:\.(?P<part>value|low|high))?"
    r"\s*(?P<operator>>=|<=|==|>|<)\s*(?P<limit>\S.*?)\s*",
    re.IGNORECASE,
)
_COUNTS = ("tp", "fp", "fn", "tn")
# What `no_worse_than` holds on to, where the saved result has it.
_GUARDED = ("recall", "fpr", "roc_auc", "average_precision", "macro_f1", "cost_per_flow")


@dataclass(frozen=True)
class Rule:
    """`limit` is a number, or a saved result from which the same figure is taken."""

    text: str
    metric: str
    operator: str
    limit: float | Result
    detector: str | None = None
    label: str | None = None
    part: str = "value"

    @classmethod
    def parse(cls, text: str, load: Callable[[str], Result]) -> "Rule":
        if not (match := _RULE.fullmatch(text)):
            raise InputError(
                f"--require {quote(text)} is not a requirement. Write it, in quotes, like 'recall>=0.9', "
                "'fpr.high<=0.01', 'A:recall[u2r]>=0.5' or 'f1>=last.json'."
            )
        metric, limit = usual_name(match["metric"].lower()), match["limit"]
        if not (describe(metric.rpartition(".")[2]) or metric in (*_COUNTS, "attacks.found")):
            nearest = difflib.get_close_matches(metric, [*METRICS, *_GUARDED, "cost"], 3, 0.3)
            raise InputError(
                f"--require {quote(text)}: there is no metric {quote(metric)}. Nearest: {listing(nearest)}."
            )
        if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?", limit, re.IGNORECASE):
            bound: float | Result = float(limit.rstrip("%")) / (100 if limit.endswith("%") else 1)
            is_share = (own := find_metric(metric)) is not None and own.share
            if is_share and "<" in match["operator"] and isinstance(bound, float) and bound > 1:
                raise InputError(
                    f"--require {quote(text)} cannot fail: {metric} is at most 1. For a percentage, add %."
                )
        else:
            bound = load(limit)
        return cls(
            text,
            metric,
            match["operator"],
            bound,
            match["detector"],
            match["label"],
            (match["part"] or "value").lower(),
        )

    def figure(self, detector: Detector) -> Measure | None:
        section, _, name = self.metric.rpartition(".")
        classes, projection = detector.classes, detector.projection
        if self.label is not None:
            key = named_key(self.label)
            found = [
                own.metrics.get(name)
                for label, own in (classes.per_class if classes else {}).items()
                if named_key(label) == key
            ]
            found += [
                own.recall for label, own in detector.by_attack.items() if named_key(label) == key and name == "recall"
            ]
            return next(filter(None, found), None)
        if name in _COUNTS:
            return (
                None if detector.counts is None or (count := getattr(detector.counts, name)) is None else _exact(count)
            )
        sections: dict[str, Measure | None] = {
            "metrics": detector.metrics.get(name),
            "classes": classes.metrics.get(name) if classes else None,
            "projection": getattr(projection, name, None),
        }
        if section == "attacks" and (attacks := detector.attacks):
            return attacks.recall if name == "recall" else _exact(attacks.found)
        return sections.get(section) if section else next(filter(None, sections.values()), None)


def _exact(count: float) -> Measure:
    return Measure(count, count, count)


def no_worse_rules(saved: Result, name: str) -> list[Rule]:
    rules = []
    for metric in _GUARDED:
        sign = ">=" if (description := describe(metric)) and description.higher_is_better else "<="
        rule = Rule(f"{metric}{sign}{name}", metric, sign, saved)
        if any((found := rule.figure(detector)) and found.value is not None for detector in saved.detectors.values()):
            rules.append(rule)
    if not rules:
        raise InputError(f"{name} holds no detector's figures to compare with.")
    return rules


def check(rules: Iterable[Rule], result: Result) -> list[Requirement]:
    """Each rule against each detector that it speaks of. A figure that is undefined or absent fails."""
    outcomes: list[Requirement] = []
    for rule in rules:
        if rule.detector is not None and rule.detector not in result.detectors:
            raise InputError(f"--require {quote(rule.text)}: the detectors are {listing(result.detectors)}.")
        names = list(result.detectors) if rule.detector is None else [rule.detector]
        if not isinstance(rule.limit, Result) and not any(rule.figure(result.detectors[name]) for name in names):
            raise InputError(
                f"--require {quote(rule.text)}: the result has no such figure. Check the class's name; costs need "
                "--cost, areas need --score, and figures a day need --flows-per-day."
            )
        outcomes += filter(None, (_check(rule, name, result) for name in names))
    return outcomes


def _check(rule: Rule, name: str, result: Result) -> Requirement | None:
    limit = rule.limit
    if isinstance(limit, Result):
        saved = limit.detectors
        if name not in saved and len(saved) != 1:
            raise InputError(
                f"{quote(rule.text)}: the saved result has no detector {quote(name)}, only {listing(saved)}."
            )
        before = rule.figure(saved.get(name) or next(iter(saved.values())))
        if before is None and any(map(rule.figure, saved.values())):
            return None  # only other detectors had this figure
        if before is None or getattr(before, rule.part) is None:
            return Requirement(rule.text, name, False, None, None, "the saved result has no such figure")
        limit = getattr(before, rule.part)
    found = rule.figure(result.detectors[name])
    if found is None or found.value is None:
        return Requirement(
            rule.text,
            name,
            False,
            None,
            limit,
            f"undefined: {found.undefined}" if found else "it has no such figure",
        )
    value = getattr(found, rule.part)
    # Sums taken in another order differ in their last digits, which must not fail a gate.
    same = abs(value - limit) <= 1e-12 * abs(limit)
    return Requirement(rule.text, name, bool(_OPERATORS[rule.operator](limit if same else value, limit)), value, limit)
