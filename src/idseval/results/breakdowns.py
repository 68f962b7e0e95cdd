"""A detector's result by kind of attack, by whole attack, and by slice."""

import numpy as np

from idseval.align.labels import is_any_attack, key_of
from idseval.metrics.binary import METRICS, Counts
from idseval.results.evidence import Evidence, Slicing, Terms
from idseval.results.measures import group_measures, measure, number, outcomes
from idseval.results.model import AttackResult, Attacks, Measure, Slice
from idseval.results.scores import inflation, why_no_area
from idseval.statistics.groups import Formula, share_bounds
from idseval.statistics.intervals import Interval
from idseval.statistics.ranks import auc_intervals
from idseval.statistics.sampler import design_effects
from idseval.tally.cells import Cells
from idseval.typedefs import Array

_SLICE_METRICS = ("accuracy", "recall", "precision", "f1", "fpr")


def by_attack(evidence: Evidence, terms: Terms) -> dict[str, AttackResult]:
    """The detection rate of each attack that the truth names, worst first."""
    if evidence.flags is None or evidence.is_attack is None:
        return {}
    missed, found = evidence.flags.dense().T
    rows = np.flatnonzero(evidence.is_attack & (missed + found > 0))
    if all(
        is_any_attack(key_of(label))
        for label, is_attack in zip(evidence.labels, evidence.is_attack, strict=True)
        if is_attack
    ):
        return {}
    rows = rows[np.lexsort((-missed[rows], found[rows] / (found + missed)[rows]))]
    counts, effect = (
        Counts(0 * rows, 0 * rows, missed[rows], found[rows]),
        design_effects(evidence.flags)[rows],
    )
    groups = group_measures(counts, {"recall": METRICS["recall"]}, Counts(*[effect] * 4), terms.sampler)
    return {
        str(evidence.labels[row]): AttackResult(number(missed[row] + found[row]), number(found[row]), group["recall"])
        for row, group in zip(rows, groups, strict=True)
    }


def whole_attacks(evidence: Evidence) -> Attacks | None:
    """Attacks found, counted apart from flows: one hit in a 50-flow attack finds it."""
    if evidence.incidents is None:
        return None
    names, cells = evidence.incidents
    missed, hit = cells.dense()[: len(names), 1].T
    total, found = int(np.count_nonzero(missed + hit)), int(np.count_nonzero(hit))
    counts, recall = Counts(0, 0, total - found, found), METRICS["recall"]
    interval = Interval.around(recall(counts), share_bounds(recall, counts), "wilson")
    unseen = [names[at] for at in np.flatnonzero((missed > 0) & (hit == 0))]
    return Attacks(total, found, measure(interval, "no attack flow has an id"), unseen)


def slices(slicing: Slicing, evidence: Evidence, terms: Terms) -> list[Slice]:
    """Worst first: by cost per flow where there are prices, else by error rate, else by AUC."""
    metrics: list[dict[str, Measure]] = [{} for _ in slicing.names]
    counts = flows = None
    if slicing.cells is not None:
        counts = Counts.of(slicing.cells.dense())
        flows = counts.total
    elif slicing.digests is not None:
        flows = np.array([digest.frame.attacks + digest.frame.benign for digest in slicing.digests])
    if flows is None:
        return [] if slicing.classes is None else _class_slices(slicing.names, slicing.classes, terms)
    rows = np.flatnonzero(flows)
    if slicing.cells is not None and counts is not None:
        for row, found in zip(rows, _count_metrics(slicing, slicing.cells, rows, terms), strict=True):
            metrics[row] = found
    if slicing.digests is not None and evidence.scores is not None:
        intervals = auc_intervals(slicing.digests, inflation(evidence.scores))
        for found, digest, interval in zip(metrics, slicing.digests, intervals, strict=True):
            found["roc_auc"] = measure(interval, why_no_area(digest.frame))
    found_slices = [
        Slice(
            slicing.names[row],
            number(flows[row]),
            metrics[row],
            None if counts is None else outcomes(cell[row] for cell in counts),
        )
        for row in rows
    ]
    return sorted(found_slices, key=_worst_first)


def _class_slices(names: list[str], cells: Cells, terms: Terms) -> list[Slice]:
    name, truth, predicted, _ = cells.keys
    by_hit = cells.regroup([name, truth == predicted], (len(names), 2))
    wrong, right = by_hit.dense().T
    counts, effects = Counts(0 * right, 0 * right, wrong, right), Counts(*[design_effects(by_hit)] * 4)
    groups = group_measures(counts, {"accuracy": METRICS["accuracy"]}, effects, terms.sampler)
    found = [
        Slice(own, number(flows), group) for own, flows, group in zip(names, counts.total, groups, strict=True) if flows
    ]
    return sorted(found, key=_worst_first)


def _count_metrics(slicing: Slicing, cells: Cells, rows: Array, terms: Terms) -> list[dict[str, Measure]]:
    name, truth, flag, _ = cells.keys
    benign, attack = (
        design_effects(cells.regroup([2 * name + truth, flag], (2 * cells.shape[0], 2))).reshape(-1, 2)[rows].T
    )
    effects = Counts(benign, benign, attack, attack)
    counts = Counts.of(cells.dense()[rows])
    formulas: dict[str, Formula] = {name: METRICS[name] for name in _SLICE_METRICS}
    if (prices := terms.fixed_prices) is not None:
        formulas["cost_per_flow"] = lambda counts: prices(counts) / counts.total
    groups = group_measures(counts, formulas, effects, terms.sampler)
    if slicing.priced is not None and (unit_prices := terms.prices) is not None:
        # In units of each slice's typical price, priced rows resample as counts do.
        amounts, squares = (
            slicing.priced.dense()[rows].sum(axis=2),
            slicing.priced.dense(squares=True)[rows].sum(axis=2),
        )
        benign_unit, attack_unit = (
            np.where(amounts > 0, squares, 1) / np.where(amounts > 0, amounts, 1)
        ).T / counts.total
        units = Counts(*np.multiply(effects, [benign_unit, benign_unit, attack_unit, attack_unit]))
        per_flow = Counts.of(slicing.priced.dense()[rows] / counts.total[:, None, None])
        for group, priced in zip(
            groups,
            group_measures(per_flow, {"cost_per_flow": unit_prices}, units, terms.sampler),
            strict=True,
        ):
            group |= priced
    return groups


def _worst_first(found: Slice) -> tuple[float, float]:
    name = next(name for name in ("cost_per_flow", "accuracy", "roc_auc") if name in found.metrics)
    value = found.metrics[name].value
    return np.inf if value is None else -value if name == "cost_per_flow" else value, -found.flows
