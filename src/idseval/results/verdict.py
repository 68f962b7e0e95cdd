"""The verdict: a few plain sentences that say who is better, and how sure that is."""

from collections import Counter
from collections.abc import Iterator, Mapping

from idseval.metrics.catalogue import describe
from idseval.results.compare import is_decisive, same_truth
from idseval.results.measures import as_counts
from idseval.results.model import Comparison, Detector
from idseval.results.phrases import amount, apart, figure, joined, p_value, percent, percent_range

Detectors = Mapping[str, Detector]

_NOUNS = {"cost_per_flow": "cost", "roc_auc": "ROC AUC", "macro_f1": "macro F1", "f1": "F1", "fpr": "false alarm rate"}


def verdict(detectors: Detectors, comparisons: list[Comparison]) -> list[str]:
    if len(detectors) == 1:
        [(name, detector)] = detectors.items()
        return [*_alone(name, detector), *_tuned(detectors), *_projected(name, detector)]
    if (ranking := _ranking(detectors, comparisons)) is None:
        return [next(_alone(name, detector)) for name, detector in detectors.items()]
    basis, names = ranking
    best = names[0]
    against = {own.a if own.b == best else own.b: own for own in comparisons if best in (own.a, own.b)}
    sentences = [_winner(basis, names, detectors, against), *_break_even(best, names[1], detectors, against[names[1]])]
    if unranked := [name for name in detectors if name not in names]:
        sentences.append(f"{joined(unranked)} cannot be ranked by {_NOUNS.get(basis, basis)}.")
    return [*sentences, *_tuned(detectors), *_cheapest_projected(detectors, comparisons)]


def _value(detector: Detector, name: str) -> float | None:
    found = detector.metrics.get(name) or (detector.classes.metrics.get(name) if detector.classes else None)
    return found.value if found else None


def _ranking(detectors: Detectors, comparisons: list[Comparison]) -> tuple[str, list[str]] | None:
    """Cost if it is known, else the metric that most detectors have; and those detectors, best first."""
    if not (bases := list(dict.fromkeys(own.basis for own in comparisons if own.basis))):
        return None
    having = {basis: [name for name, own in detectors.items() if _value(own, basis) is not None] for basis in bases}
    uses = Counter(own.basis for own in comparisons)
    basis = max(bases, key=lambda basis: (basis == "cost_per_flow", len(having[basis]), uses[basis]))
    sign = -1 if (description := describe(basis)) and description.higher_is_better else 1
    return basis, sorted(having[basis], key=lambda name: sign * (_value(detectors[name], basis) or 0))


def _winner(basis: str, names: list[str], detectors: Detectors, against: Mapping[str, Comparison]) -> str:
    best, *others = names
    gaps = {name: against[name].differences[basis] for name in others}
    # Totals compare only over the same flows.
    shown = "cost" if basis == "cost_per_flow" and _same_size([detectors[name] for name in names]) else basis
    first, second = apart(*(_value(detectors[name], shown) or 0 for name in names[:2]))
    unit, noun, is_pair = " per flow" * (shown == "cost_per_flow"), _NOUNS.get(basis, basis), len(others) == 1
    if tied := [name for name in others if not gaps[name].value]:
        among = ", ahead of the rest" * (len(tied) < len(others))
        return f"{joined([best, *tied])} tie in {noun} ({first}{unit}){among}: nobody wins."
    figures = f"({first} against {second}{unit}{'' if is_pair else f' for {others[0]}'})"
    if basis == "cost_per_flow":
        claim = f"{best} is {'cheaper' if is_pair else 'cheapest'} {figures}"
    else:
        claim = f"{best} has the {'better' if is_pair else 'best'} {noun} {figures}"
    if close := [name for name in others if not is_decisive(gaps[name])]:
        return f"{claim}, but this data cannot tell {'them apart' if is_pair else f'it apart from {joined(close)}'}."
    return f"{claim}, and the gap is decisive ({p_value(max(gap.p or 0 for gap in gaps.values()))})."


def _same_size(detectors: list[Detector]) -> bool:
    sizes = [(_value(own, "cost") or 0) / rate for own in detectors if (rate := _value(own, "cost_per_flow"))]
    return max(sizes, default=0) <= min(sizes, default=0) * (1 + 1e-9)


def _break_even(best: str, rival: str, detectors: Detectors, comparison: Comparison) -> Iterator[str]:
    ours, theirs, classes = detectors[best].counts, detectors[rival].counts, detectors[best].classes
    if ours is None or theirs is None or (classes and "cost" in classes.metrics):
        return
    if (ratio := comparison.break_even_ratio) is not None:
        misses = f"{ratio:,.0f}" if ratio >= 99.5 else figure(ratio, 2)
        side = "less" if theirs.fp > ours.fp else "more"
        yield f"{rival} wins when a false alarm costs {side} than {misses} {'miss' if misses == '1' else 'misses'}."
    elif (ours.fp, ours.fn) != (theirs.fp, theirs.fn) and same_truth([as_counts(ours), as_counts(theirs)]):
        winner, loser = (best, rival) if ours.fp + ours.fn < theirs.fp + theirs.fn else (rival, best)
        yield f"{winner} has no more misses and no more false alarms than {loser}, so no price ratio changes that."


def _alone(name: str, detector: Detector) -> Iterator[str]:
    metrics = {key: found for key, found in detector.metrics.items() if found.value is not None}
    if detector.counts is not None:
        rates = (("recall", "finds", "attack"), ("fpr", "flags", "benign"))
        said = [f"{verb} {percent_range(metrics[key])} of {kind} flows" for key, verb, kind in rates if key in metrics]
        yield f"{name} {' and '.join(said) or 'has no flows to be judged on'}."
    if (classes := detector.classes) is not None:
        yield (
            f"{'It' if detector.counts else name} names the right class for "
            f"{percent_range(classes.metrics['accuracy'])} of flows, "
            f"with a macro F1 of {figure(classes.metrics['macro_f1'].value or 0)}."
        )
    if detector.counts is None and (auc := detector.metrics.get("roc_auc")) is not None:
        if auc.value is None:
            yield f"{name} has no AUC: {auc.undefined}."
        else:
            yield f"{name} ranks an attack above a benign flow {percent_range(auc)} of the time (ROC AUC)."
    if cost := metrics.get("cost"):
        value, low, high = (amount(part or 0) for part in (cost.value, cost.low, cost.high))
        per_flow = f", or {figure(rate)} per flow" if (rate := _value(detector, "cost_per_flow")) is not None else ""
        yield f"Its errors cost {value} ({low} to {high}){per_flow}."


def _tuned(detectors: Detectors) -> Iterator[str]:
    """The cheapest that any threshold could do, where that beats every detector as it stands."""
    if not (points := {name: own.best_threshold for name, own in detectors.items() if own.best_threshold}):
        return
    name = min(points, key=lambda name: points[name].cost or 0)
    threshold, cost = points[name].threshold, points[name].cost or 0
    if any(value <= cost for own in detectors.values() if (value := _value(own, "cost")) is not None):
        return
    if threshold is None:
        yield f"At these prices, no threshold beats flagging nothing, which costs {amount(cost)}."
    else:
        yield f"At its best threshold, {name} would cost {amount(cost)}; chosen on these rows, that is optimistic."


def _projected(name: str, detector: Detector) -> Iterator[str]:
    projection = detector.projection
    if projection is None or (precision := projection.precision) is None or precision.value is None:
        return
    opening, real = f"At a base rate of {percent(projection.base_rate)}", percent_range(precision)
    if (alerts := projection.alerts_per_day) and alerts.value is not None:
        yield f"{opening}, it raises {amount(alerts.value)} alerts a day, and {real} of them are real."
    else:
        yield f"{opening}, {real} of its alerts are real."


def _cheapest_projected(detectors: Detectors, comparisons: list[Comparison]) -> Iterator[str]:
    gaps = [(own, gap) for own in comparisons if (gap := own.differences.get("projected_cost_per_flow"))]
    projections = {name: own.projection for name, own in detectors.items() if own.projection}
    costs = {
        name: cost.value for name, own in projections.items() if (cost := own.cost_per_flow) and cost.value is not None
    }
    if gaps and costs:
        best = min(costs, key=costs.__getitem__)
        sure = all(is_decisive(gap) for own, gap in gaps if best in (own.a, own.b))
        yield (
            f"At your base rate of {percent(projections[best].base_rate)}, {best} is cheapest, "
            f"{'and that gap is' if sure else 'but that gap is not'} decisive."
        )
