"""The verdict: a few plain sentences that say who is better, and how sure that is."""

from collections.abc import Iterator, Mapping

from idseval.metrics.catalogue import describe
from idseval.results.compare import is_decisive
from idseval.results.model import Comparison, Detector, Measure
from idseval.results.phrases import amount, apart, figure, joined, p_value, percent, percent_range


def verdict(detectors: Mapping[str, Detector], comparisons: list[Comparison]) -> list[str]:
    if len(detectors) == 1:
        [(name, detector)] = detectors.items()
        return [*_alone(name, detector), *_tuned(detectors), *_projected(name, detector)]
    ranking = _ranking(detectors, comparisons)
    if ranking is None:
        return [next(_alone(name, detector)) for name, detector in detectors.items()]
    basis, names = ranking
    against = {
        name: own for own in comparisons for name in (own.a, own.b) if names[0] in (own.a, own.b) and name != names[0]
    }
    sentences = [
        _winner(basis, names, detectors, against),
        *_break_even(names[0], names[1], detectors, against[names[1]]),
    ]
    if unranked := [name for name in detectors if name not in names]:
        sentences.append(f"{joined(unranked)} cannot be ranked by {_title(basis)}.")
    return [*sentences, *_tuned(detectors), *_cheapest_projected(detectors, comparisons)]


def _title(name: str) -> str:
    title = "cost" if name == "cost_per_flow" else (description.title if (description := describe(name)) else name)
    return title.replace("Macro", "macro").replace("Recall", "recall").replace("False", "false")


def _figure_of(detector: Detector, name: str) -> Measure | None:
    return detector.metrics.get(name) or (detector.classes.metrics.get(name) if detector.classes else None)


def _value(detector: Detector, name: str) -> float | None:
    return found.value if (found := _figure_of(detector, name)) else None


def _ranking(detectors: Mapping[str, Detector], comparisons: list[Comparison]) -> tuple[str, list[str]] | None:
    """Cost if it is known, else the metric that most detectors have; and those detectors, best first."""
    bases = list(dict.fromkeys(own.basis for own in comparisons if own.basis))
    if not bases:
        return None
    having = {basis: [name for name, own in detectors.items() if _value(own, basis) is not None] for basis in bases}
    basis = "cost_per_flow" if "cost_per_flow" in bases else max(bases, key=lambda basis: len(having[basis]))
    sign = -1 if (description := describe(basis)) and description.higher_is_better else 1
    return basis, sorted(having[basis], key=lambda name: sign * (_value(detectors[name], basis) or 0))


def _winner(basis: str, names: list[str], detectors: Mapping[str, Detector], against: Mapping[str, Comparison]) -> str:
    best, *others = names
    gaps = {name: against[name].differences[basis] for name in others}
    totals = {
        round(sum(filter(None, (own.tp, own.fp, own.fn, own.tn))), 6)
        for name in names
        if (own := detectors[name].counts)
    }
    shown = "cost" if basis == "cost_per_flow" and len(totals) <= 1 else basis
    values = [_value(detectors[name], shown) or 0 for name in names]
    unit = " per flow" * (shown == "cost_per_flow")
    if tied := [name for name in others if not gaps[name].value]:
        value = apart(values[0], values[0])[0]
        among = ", the best of all" * (len(tied) < len(others))
        return f"{joined([best, *tied])} tie at a{'n' * (basis == 'roc_auc' or basis == 'f1')} {_title(basis)} of {value}{unit}{among}: nobody wins."
    first, second = apart(values[0], values[1])
    figures = f"({first} against {second}{unit}{f' for {others[0]}' * (len(others) > 1)})"
    if basis == "cost_per_flow":
        claim = f"{best} is {'cheapest' if len(others) > 1 else 'cheaper'} {figures}"
    else:
        claim = f"{best} has the {'best' if len(others) > 1 else 'better'} {_title(basis)} {figures}"
    if close := [name for name in others if not is_decisive(gaps[name])]:
        return f"{claim}, but this data cannot tell {'them apart' if len(others) == 1 else f'it apart from {joined(close)}'}."
    return f"{claim}, and the gap is decisive ({p_value(max(gap.p or 0 for gap in gaps.values()))})."


def _break_even(best: str, rival: str, detectors: Mapping[str, Detector], comparison: Comparison) -> Iterator[str]:
    ours, theirs = detectors[best].counts, detectors[rival].counts
    if ours is None or theirs is None or (detectors[best].classes and "cost" in detectors[best].classes.metrics):  # type: ignore[union-attr]
        return
    if (ratio := comparison.break_even_ratio) is not None:
        misses = f"{ratio:,.0f}" if ratio >= 100 else figure(ratio, 2)
        side = "less" if theirs.fp > ours.fp else "more"
        yield f"{rival} wins when a false alarm costs {side} than {misses} {'miss' if misses == '1' else 'misses'}."
    elif (ours.fp, ours.fn) != (theirs.fp, theirs.fn) and ours.tp + ours.fn == theirs.tp + theirs.fn:
        winner = best if ours.fp + ours.fn < theirs.fp + theirs.fn else rival
        yield f"{winner} has no more misses and no more false alarms than {rival if winner == best else best}, so no fixed prices make it dearer."


def _alone(name: str, detector: Detector) -> Iterator[str]:
    metrics = {key: found for key, found in detector.metrics.items() if found.value is not None}
    if detector.counts is not None:
        rates = [
            f"{verb} {percent_range(metrics[key])} of {kind} flows"
            for key, verb, kind in (("recall", "finds", "attack"), ("fpr", "flags", "benign"))
            if key in metrics
        ]
        yield f"{name} {' and '.join(rates) or 'has no flows to be judged on'}."
    if (classes := detector.classes) is not None:
        subject = "It" if detector.counts else name
        yield f"{subject} names the right class for {percent_range(classes.metrics['accuracy'])} of flows, with a macro F1 of {figure(classes.metrics['macro_f1'].value or 0)}."
    if detector.counts is None and detector.curve is not None:
        auc = detector.metrics["roc_auc"]
        if auc.value is None:
            yield f"{name} has no AUC: {auc.undefined}."
        else:
            yield f"{name} ranks an attack above a benign flow {percent_range(auc)} of the time (ROC AUC)."
    if "cost" in metrics:
        cost = metrics["cost"]
        yield f"Its errors cost {amount(cost.value or 0)} ({amount(cost.low or 0)} to {amount(cost.high or 0)}), or {figure(metrics['cost_per_flow'].value or 0)} per flow."


def _tuned(detectors: Mapping[str, Detector]) -> Iterator[str]:
    """The cheapest that any threshold could do, where that beats every detector as it stands."""
    points = {name: own.best_threshold for name, own in detectors.items() if own.best_threshold}
    if not points:
        return
    name = min(points, key=lambda name: points[name].cost or 0)
    point, costs = (
        points[name],
        [value for own in detectors.values() if (value := _value(own, "cost")) is not None],
    )
    if costs and (point.cost or 0) >= min(costs):
        return
    if point.threshold is None:
        yield f"At these prices, no threshold beats flagging nothing, which costs {amount(point.cost or 0)}."
    else:
        yield f"At a threshold of {point.threshold:.6g}, {name} would cost {amount(point.cost or 0)}; chosen on these rows, that is optimistic."


def _projected(name: str, detector: Detector) -> Iterator[str]:
    if (
        (projection := detector.projection) is None
        or projection.precision is None
        or projection.precision.value is None
    ):
        return
    alerts = projection.alerts_per_day
    volume = f" raises {amount(alerts.value)} alerts a day, and" if alerts and alerts.value is not None else ""
    share = f"{percent_range(projection.precision)} of {'them' if volume else f'the alerts of {name}'} are real"
    yield f"At a base rate of {percent(projection.base_rate)},{f' {name}{volume}' if volume else ''} {share}."


def _cheapest_projected(detectors: Mapping[str, Detector], comparisons: list[Comparison]) -> Iterator[str]:
    gaps = [
        (own, own.differences["projected_cost_per_flow"])
        for own in comparisons
        if "projected_cost_per_flow" in own.differences
    ]
    costs = {
        name: cost.value
        for name, own in detectors.items()
        if own.projection and (cost := own.projection.cost_per_flow) and cost.value is not None
    }
    if not gaps or not costs:
        return
    best = min(costs, key=costs.__getitem__)
    sure = all(is_decisive(gap) for own, gap in gaps if best in (own.a, own.b))
    projection = detectors[best].projection
    assert projection is not None
    yield f"At your base rate of {percent(projection.base_rate)}, {best} is cheapest, {'decisively' if sure else 'but not decisively'}."
