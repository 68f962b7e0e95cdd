"""Each difference between two detectors, with its interval and its test."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from idseval.metrics.binary import Counts
from idseval.metrics.multiclass import one_against_rest
from idseval.results.classes import class_formulas, present_classes
from idseval.results.evidence import Evidence, Pairing, Terms
from idseval.results.measures import measure
from idseval.results.model import Measure
from idseval.statistics.classes import ClassDraws, class_prior, draw_classes
from idseval.statistics.ranks import AREAS
from idseval.statistics.tests import Difference, mcnemar, of_areas, of_draws, paired_draws
from idseval.tally.cells import Cells

Draws = list[tuple[Any, Any]]

# The rows on which each metric's errors fall: benign (0), attacks (1) or both.
_MCNEMAR_ROWS = {"recall": [1], "fnr": [1], "fpr": [0], "tnr": [0], "accuracy": [0, 1]}
_CLASS_DIFFERENCES = ("accuracy", "macro_precision", "macro_recall", "macro_f1", "weighted_f1")


def differences(a: Evidence, b: Evidence, pairing: Pairing | None, terms: Terms) -> dict[str, Measure]:
    """With no pairing, the two are resampled as if they had seen different flows."""
    found = _binary(a, b, pairing, terms) | _classes(a, b, pairing, terms)
    if a.scores is not None and b.scores is not None:
        for metric, name in enumerate(AREAS):
            value = getattr(a.scores.digest, name) - getattr(b.scores.digest, name)
            found[name] = _measure(of_areas(value, a.scores.spread, metric, a.scores.place, b.scores.place))
    return found


def _measure(difference: Difference) -> Measure:
    found = measure(difference.interval, "it is undefined for one of the two")
    return found if found.value is None else replace(found, p=difference.p, z=difference.z)


def _resampled(formula: Callable[[Any], Any], observed: tuple[Any, Any], draws: Draws, method: str) -> Measure:
    a, b = (float(np.squeeze(formula(own))) for own in observed)
    # Two costs that differ only by rounding are a tie.
    value = 0.0 if abs(a - b) <= 1e-12 * max(abs(a), abs(b)) else a - b
    one_way, other_way = (formula(first) - formula(second) for first, second in (draws[0], draws[-1]))
    return _measure(of_draws(value, one_way, other_way, method))


def _method(pairing: Pairing | None, terms: Terms) -> str:
    return f"{'unpaired' if pairing is None else 'paired'} {terms.sampler.method}"


def _with_mcnemar(found: Measure, only_a: float, only_b: float) -> Measure:
    p, mid_p = mcnemar(only_a, only_b)
    return found if found.value is None else replace(found, p=p, mid_p=mid_p, test="mcnemar")


def _binary(a: Evidence, b: Evidence, pairing: Pairing | None, terms: Terms) -> dict[str, Measure]:
    if a.binary is None or b.binary is None or a.counts is None or b.counts is None:
        return {}
    sampler, method, prices = terms.sampler, _method(pairing, terms), terms.prices
    joint = None if pairing is None else pairing.flags
    draws = paired_draws(joint, sampler) if joint else [(sampler.binary(a.binary, 1), sampler.binary(b.binary, 2))]
    formulas: dict[str, Callable[[Counts], Any]] = dict(terms.metrics)
    if prices is not None and not terms.row_prices:
        formulas |= {"cost": prices, "cost_per_flow": lambda counts: prices(counts) / counts.total}
        if terms.network.base_rate is not None:
            per_flow = terms.network._replace(flows_per_day=1)
            formulas["projected_cost_per_flow"] = lambda counts: prices(per_flow.project(counts))
    found = {name: _resampled(formula, (a.counts, b.counts), draws, method) for name, formula in formulas.items()}
    if prices is not None and pairing is not None and pairing.priced is not None:
        amounts, flows = pairing.priced.dense(), a.counts.total
        observed = Counts.of(amounts.sum(axis=2)), Counts.of(amounts.sum(axis=1))
        draws = paired_draws(pairing.priced, sampler, rescale=False)
        found["cost"] = _resampled(prices, observed, draws, method)
        found["cost_per_flow"] = _resampled(lambda counts: prices(counts) / flows, observed, draws, method)
    if joint and sampler.cluster_sizes is None:
        cells = joint.dense()
        only_a_wrong, only_b_wrong = (
            np.array([cells[0, 1, 0], cells[1, 0, 1]]),
            np.array([cells[0, 0, 1], cells[1, 1, 0]]),
        )
        for name, rows in _MCNEMAR_ROWS.items():
            found[name] = _with_mcnemar(found[name], only_a_wrong[rows].sum(), only_b_wrong[rows].sum())
    return found


def _classes(a: Evidence, b: Evidence, pairing: Pairing | None, terms: Terms) -> dict[str, Measure]:
    if a.classes is None or b.classes is None:
        return {}
    sampler, joint = terms.sampler, None if pairing is None else pairing.classes
    if joint is not None:
        present, joint = present_classes(joint)
        truth, first, second, _ = joint.keys
        own = [joint.regroup([truth, predicted], joint.shape[:2]) for predicted in (first, second)]
        labels = [[a.labels[at] for at in present]] * 2
    else:
        own, labels = [a.classes, b.classes], [a.labels, b.labels]
    prices = [terms.matrix.over(names) if terms.matrix and terms.prices is None else None for names in labels]
    priors = [
        class_prior(cells, own_prices, sampler, hits=joint is None, stream=at)
        for at, (cells, own_prices) in enumerate(zip(own, prices, strict=True))
    ]
    if joint is not None:
        one, other = draw_classes(joint, prices[0], sampler)
        draws = [(one.plus(priors[0]), other), (one, other.plus(priors[1]))]
    else:
        one, other = (draw_classes(own[at], prices[at], sampler, at + 1)[0].plus(priors[at]) for at in (0, 1))
        draws = [(one, other)]
    observed = _observed(own[0], prices[0]), _observed(own[1], prices[1])
    method, formulas = _method(pairing, terms), class_formulas(terms)
    counted = [(one.counts, other.counts) for one, other in (observed, *draws)]
    found = {
        "class_accuracy" if name == "accuracy" else name: _resampled(formulas[name], counted[0], counted[1:], method)
        for name in _CLASS_DIFFERENCES
    }
    if joint is not None and sampler.cluster_sizes is None:
        wrong = joint.regroup([truth != first, truth != second], (2, 2)).dense()
        found["class_accuracy"] = _with_mcnemar(found["class_accuracy"], wrong[1, 0], wrong[0, 1])
    if prices[0] is not None:
        flows = own[0].amount.sum()
        found["cost_per_flow"] = _resampled(lambda drawn: drawn.cost_per_flow, observed, draws, method)
        found["cost"] = _resampled(
            lambda drawn: drawn.cost if joint is None else drawn.cost_per_flow * flows,
            observed,
            draws,
            method,
        )
    return found


def _observed(cells: Cells, prices: Any) -> ClassDraws:
    matrix = cells.dense()
    counts = one_against_rest(matrix)
    return ClassDraws(
        counts.tp[None],
        counts.fn[None],
        counts.fp[None],
        np.array([0 if prices is None else (matrix * prices).sum()]),
    )
