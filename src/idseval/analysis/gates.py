"""Check requirements against the detectors of a result."""

import operator
from collections.abc import Iterator, Mapping

from idseval.errors import InputError, listing, quote
from idseval.labels.spelling import named_key
from idseval.metrics.counts import difference
from idseval.metrics.kinds import Use
from idseval.metrics.registry import RECALL, used
from idseval.options.groups import Gates
from idseval.options.requirements import COUNTS, RequirementRule, SavedResult
from idseval.result.model import Detector, Requirement
from idseval.result.values import Measure

_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}


def check_gates(gates: Gates, detectors: Mapping[str, Detector]) -> list[Requirement]:
    """Each rule against each detector that it speaks of. A figure that is undefined or absent fails."""
    rules = [*gates.require, *(_no_worse_than(gates.no_worse_than) if gates.no_worse_than else ())]
    return [requirement for rule in rules for requirement in _check_rule(rule, detectors)]


def _no_worse_than(saved: SavedResult) -> list[RequirementRule]:
    rules = []
    for metric in used(Use.GUARDED):
        sign = ">=" if metric.higher_is_better else "<="
        rule = RequirementRule(f"{metric.name}{sign}{saved.name}", metric.name, sign, saved)
        figures = (_figure(rule, detector) for detector in saved.result.detectors.values())
        if any(figure and figure.value is not None for figure in figures):
            rules.append(rule)
    if not rules:
        raise InputError(f"{saved.name} holds no detector's figures to compare with.")
    return rules


def _figure(rule: RequirementRule, detector: Detector) -> Measure | None:
    if rule.label is not None:
        return _of_label(rule.metric, rule.label, detector)
    if rule.metric in COUNTS:
        return _exact(getattr(detector.counts, rule.metric, None))
    whole = {RECALL.name: detector.attacks.recall, "found": _exact(detector.attacks.found)} if detector.attacks else {}
    sections = {
        "metrics": detector.metrics.get(rule.metric),
        "classes": detector.classes.metrics.get(rule.metric.removeprefix("class_")) if detector.classes else None,
        "projection": getattr(detector.projection, rule.metric.removeprefix("projected_"), None),
    }
    if rule.section is None:
        return next(filter(None, sections.values()), None)
    return whole.get(rule.metric) if rule.section == "attacks" else sections.get(rule.section)


def _of_label(metric: str, label: str, detector: Detector) -> Measure | None:
    """Of one class or, failing that, of one kind of attack."""
    per_class = detector.classes.per_class if detector.classes else {}
    figures = [(name, result.metrics.get(metric)) for name, result in per_class.items()]
    if metric == RECALL.name:
        figures += [(name, attack.recall) for name, attack in detector.by_attack.items()]
    return next((figure for name, figure in figures if figure and named_key(name) == named_key(label)), None)


def _exact(count: float | None) -> Measure | None:
    return None if count is None else Measure(count, count, count)


def _check_rule(rule: RequirementRule, detectors: Mapping[str, Detector]) -> Iterator[Requirement]:
    if rule.detector is not None and rule.detector not in detectors:
        raise InputError(f"--require {quote(rule.text)}: the detectors are {listing(detectors)}.")
    figures = {name: _figure(rule, detector) for name, detector in detectors.items() if rule.detector in (None, name)}
    if isinstance(rule.limit, SavedResult):
        yield from _against_saved(rule, rule.limit.result.detectors, figures)
    elif any(figures.values()):
        yield from (_requirement(rule, name, figure, rule.limit) for name, figure in figures.items())
    else:
        raise InputError(
            f"--require {quote(rule.text)}: the result has no such figure. Check the class's name; costs need "
            "--cost, areas need --score, and figures a day need --flows-per-day."
        )


def _against_saved(
    rule: RequirementRule, saved: Mapping[str, Detector], figures: Mapping[str, Measure | None]
) -> Iterator[Requirement]:
    """A lone saved detector stands for any."""
    before = {name: _figure(rule, detector) for name, detector in saved.items()}
    for name, figure in figures.items():
        if name not in saved and len(saved) != 1:
            raise InputError(
                f"{quote(rule.text)}: the saved result has no detector {quote(name)}, only {listing(saved)}."
            )
        earlier = before.get(name, next(iter(before.values())))
        if (limit := getattr(earlier, rule.part, None)) is not None:
            yield _requirement(rule, name, figure, limit)
        elif earlier is not None or not any(before.values()):  # else only other detectors had this figure
            yield Requirement(rule.text, name, False, None, None, "the saved result has no such figure")


def _requirement(rule: RequirementRule, name: str, figure: Measure | None, limit: float) -> Requirement:
    if figure is None or figure.value is None:
        reason = f"undefined: {figure.undefined}" if figure else "it has no such figure"
        return Requirement(rule.text, name, False, None, limit, reason)
    value = getattr(figure, rule.part)
    return Requirement(rule.text, name, _OPERATORS[rule.operator](difference(value, limit), 0), value, limit)
