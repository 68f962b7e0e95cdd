"""The verdict: a few plain sentences that say who is better, and how sure that is."""

from collections import Counter
from collections.abc import Iterator, Mapping

from idseval.analysis.compare import is_decisive, same_truth
from idseval.analysis.measures import as_counts
from idseval.errors import plural
from idseval.metrics.kinds import Metric
from idseval.metrics.registry import COST, COST_PER_FLOW, METRICS, RECALL, ROC_AUC
from idseval.result.model import Comparison, Detector
from idseval.result.phrases import amount, apart, comparable, figure, joined, p_value, percent, percent_range

Detectors = Mapping[str, Detector]


def verdict(detectors: Detectors, comparisons: list[Comparison]) -> list[str]:
    if len(detectors) == 1:
        [(name, detector)] = detectors.items()
        return [*_alone(name, detector), *_tuned(detectors), *_projected(detector)]
    if (basis := _common_basis(detectors, comparisons)) is None:
        return [next(_alone(name, detector)) for name, detector in detectors.items()]
    best, second, *_ = names = _best_first(detectors, basis)
    against = {pair.a if pair.b == best else pair.b: pair for pair in comparisons if best in (pair.a, pair.b)}
    sentences = [_winner(basis, names, detectors, against), *_break_even(best, second, detectors, against[second])]
    if unranked := [name for name in detectors if name not in names]:
        sentences.append(f"{joined(unranked)} cannot be ranked by {basis.noun or basis.name}.")
    return [*sentences, *_tuned(detectors), *_cheapest_projected(detectors, comparisons)]


def windows_verdict(detectors: Detectors, comparisons: list[Comparison]) -> list[str]:
    """Against attack windows alone, where whole attacks are counted."""
    sentences = []
    for pair in comparisons:
        what, claim = ("cost", "is cheaper") if pair.basis == COST.name else ("attacks found", "finds more attacks")
        if pair.better is None:
            sentences.append(f"{pair.a} and {pair.b} tie in {what}: nobody wins.")
            continue
        doubt = "and the gap is decisive" if pair.decisive else "but this data cannot tell them apart"
        sentences.append(f"{pair.better} {claim} than {pair.b if pair.better == pair.a else pair.a}, {doubt}.")
    for name, detector in detectors.items():
        counts, recall = detector.counts, percent_range(detector.metrics[RECALL.name])
        assert counts is not None
        sentences.append(
            f"{name} finds {amount(counts.tp)} of {plural(counts.tp + counts.fn, 'attack')}, {recall}, and alerts on "
            f"{plural(counts.fp, 'connection')} outside their windows."
        )
    return sentences


def _value(detector: Detector, metric: Metric) -> float | None:
    measured = detector.all_metrics.get(metric.name)
    return measured.value if measured else None


def _best_first(detectors: Detectors, metric: Metric) -> list[str]:
    """The detectors that have this metric."""
    values = {
        name: comparable(value)
        for name, detector in detectors.items()
        if (value := _value(detector, metric)) is not None
    }
    return sorted(values, key=values.__getitem__, reverse=metric.higher_is_better)


def _common_basis(detectors: Detectors, comparisons: list[Comparison]) -> Metric | None:
    """Cost if it is known, else the metric that most detectors have."""
    uses = Counter(METRICS[pair.basis] for pair in comparisons if pair.basis)
    return max(
        uses, key=lambda basis: (basis is COST_PER_FLOW, len(_best_first(detectors, basis)), uses[basis]), default=None
    )


def _winner(basis: Metric, names: list[str], detectors: Detectors, against: Mapping[str, Comparison]) -> str:
    best, *others = names
    gaps, noun, is_pair = (
        {name: against[name].differences[basis.name] for name in others},
        basis.noun or basis.name,
        len(others) == 1,
    )
    # Totals compare only over the same flows.
    shown = COST if basis is COST_PER_FLOW and _same_size([detectors[name] for name in names]) else basis
    first, second = apart(*(_value(detectors[name], shown) or 0 for name in names[:2]))
    unit = " per flow" if shown is COST_PER_FLOW else ""
    if tied := [name for name in others if not gaps[name].value]:
        among = ", ahead of the rest" if len(tied) < len(others) else ""
        return f"{joined([best, *tied])} tie in {noun} ({first}{unit}){among}: nobody wins."
    figures = f"({first} against {second}{unit}{'' if is_pair else f' for {others[0]}'})"
    if basis is COST_PER_FLOW:
        claim = f"{best} is {'cheaper' if is_pair else 'cheapest'} {figures}"
    else:
        claim = f"{best} has the {'better' if is_pair else 'best'} {noun} {figures}"
    if close := [name for name in others if not is_decisive(gaps[name])]:
        return f"{claim}, but this data cannot tell {'them apart' if is_pair else f'it apart from {joined(close)}'}."
    return f"{claim}, and the gap is decisive ({p_value(max(gap.p or 0 for gap in gaps.values()))})."


def _same_size(detectors: list[Detector]) -> bool:
    sizes = [
        (_value(detector, COST) or 0) / rate for detector in detectors if (rate := _value(detector, COST_PER_FLOW))
    ]
    return max(sizes, default=0) <= min(sizes, default=0) * (1 + 1e-9)


def _break_even(best: str, rival: str, detectors: Detectors, comparison: Comparison) -> Iterator[str]:
    ours, theirs, classes = detectors[best].counts, detectors[rival].counts, detectors[best].classes
    if ours is None or theirs is None or (classes and COST.name in classes.metrics):
        return
    if (ratio := comparison.break_even_ratio) is not None:
        misses = f"{ratio:,.0f}" if ratio >= 99.5 else figure(ratio, 2)
        side = "less" if theirs.fp > ours.fp else "more"
        yield f"{rival} wins when a false alarm costs {side} than {misses} {'miss' if misses == '1' else 'misses'}."
    elif (ours.fp, ours.fn) != (theirs.fp, theirs.fn) and same_truth([as_counts(ours), as_counts(theirs)]):
        winner, loser = (best, rival) if ours.fp + ours.fn < theirs.fp + theirs.fn else (rival, best)
        yield f"{winner} has no more misses and no more false alarms than {loser}, so no price ratio changes that."


def _alone(name: str, detector: Detector) -> Iterator[str]:
    metrics = {key: measured for key, measured in detector.metrics.items() if measured.value is not None}
    if detector.counts is not None:
        rates = (("recall", "finds", "attack"), ("fpr", "flags", "benign"))
        said = [f"{verb} {percent_range(metrics[key])} of {kind} flows" for key, verb, kind in rates if key in metrics]
        yield f"{name} {' and '.join(said)}."
    if (classes := detector.classes) is not None:
        yield (
            f"{'It' if detector.counts else name} names the right class for "
            f"{percent_range(classes.metrics['accuracy'])} of flows, "
            f"with a macro F1 of {figure(classes.metrics['macro_f1'].value or 0)}."
        )
    if detector.counts is None and (auc := detector.metrics.get(ROC_AUC.name)) is not None:
        if auc.value is None:
            yield f"{name} has no AUC: {auc.undefined}."
        else:
            yield f"{name} ranks an attack above a benign flow {percent_range(auc)} of the time (ROC AUC)."
    if cost := metrics.get(COST.name):
        value, low, high = (amount(part or 0) for part in (cost.value, cost.low, cost.high))
        yield f"Its errors cost {value} ({low} to {high}), or {figure(_value(detector, COST_PER_FLOW) or 0)} per flow."


def _tuned(detectors: Detectors) -> Iterator[str]:
    """The cheapest that any threshold could do, where that beats every detector as it stands."""
    if not (
        points := {name: detector.best_threshold for name, detector in detectors.items() if detector.best_threshold}
    ):
        return
    name = min(points, key=lambda name: comparable(points[name].cost or 0))
    threshold, cost = points[name].threshold, points[name].cost or 0
    standing = (_value(detector, COST) for detector in detectors.values())
    if any(comparable(value) <= comparable(cost) for value in standing if value is not None):
        return
    if threshold is None:
        yield f"At these prices, no threshold beats flagging nothing, which costs {amount(cost)}."
    else:
        yield f"At its best threshold, {name} would cost {amount(cost)}; chosen on these rows, that is optimistic."


def _projected(detector: Detector) -> Iterator[str]:
    projection = detector.projection
    if projection is None or (precision := projection.precision) is None or precision.value is None:
        return
    opening, real = f"At a base rate of {percent(projection.base_rate)}", percent_range(precision)
    if (alerts := projection.alerts_per_day) and alerts.value is not None:
        yield f"{opening}, it raises {amount(alerts.value)} alerts a day, and {real} of them are real."
    else:
        yield f"{opening}, {real} of its alerts are real."


def _cheapest_projected(detectors: Detectors, comparisons: list[Comparison]) -> Iterator[str]:
    gaps = [(pair, gap) for pair in comparisons if (gap := pair.differences.get("projected_cost_per_flow"))]
    projections = {name: detector.projection for name, detector in detectors.items() if detector.projection}
    costs = {
        name: comparable(cost.value)
        for name, projection in projections.items()
        if (cost := projection.cost_per_flow) and cost.value is not None
    }
    if not (gaps and costs):
        return
    best, *tied = [name for name, cost in costs.items() if cost == min(costs.values())]
    opening = f"At your base rate of {percent(projections[best].base_rate)}"
    if tied:
        yield f"{opening}, {joined([best, *tied])} tie in cost."
    elif all(is_decisive(gap) for pair, gap in gaps if best in (pair.a, pair.b)):
        yield f"{opening}, {best} is cheapest, and that gap is decisive."
    else:
        yield f"{opening}, {best} is cheapest, but that gap is not decisive."
