"""Count all that a run needs in one pass over its batches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from idseval.align.batches import Aligned
from idseval.align.fields import ATTACK, CLUSTER, INCIDENT, PRED, PRICE, SCORE, TRUTH, WEIGHT, kind_of, role
from idseval.align.settle import flags_of
from idseval.engine.base import Engine, Pieces
from idseval.tally.cells import Cells
from idseval.typedefs import Array

FLAG = "flag"


class Question(NamedTuple):
    """The roles to count by. Besides a batch's own, `role(FLAG, name)` is whether a detector raised an alert."""

    roles: tuple[str, ...]
    priced: bool = False


def count(
    aligned: Aligned,
    questions: Sequence[Question],
    thresholds: Mapping[str, tuple[str, float]],
    engine: Engine,
) -> dict[Question, Cells]:
    """`thresholds` gives, for a name, the detector whose scores are cut and where. Others flag by prediction."""
    scheme = aligned.scheme
    classes = {role(PRED, name) for name in scheme.names_classes}
    sizes = dict.fromkeys((TRUTH, *classes), len(scheme.labels))
    sizes |= {name: groups.size + (name == INCIDENT) for name, groups in aligned.groups.items()}
    cuts = {role(FLAG, name): (role(SCORE, detector), at) for name, (detector, at) in thresholds.items()}
    needed = {TRUTH, ATTACK, WEIGHT, PRICE, *aligned.groups, *(score for score, _ in cuts.values())}
    needed |= {role(PRED, name) for name in scheme.predictions}
    jobs = [(batch.pick(*needed), tuple(questions), sizes, cuts, scheme.is_attack) for batch in aligned.batches]
    totals: dict[Question, Cells] = {}
    for counted in engine.map(_count_batch, jobs, "Counting"):
        totals = {asked: totals[asked].merge(cells) if totals else cells for asked, cells in counted.items()}
    return totals


def _count_batch(
    batch: Pieces,
    questions: Sequence[Question],
    sizes: dict[str, int],
    cuts: dict[str, tuple[str, float]],
    is_attack: Array,
) -> dict[Question, Cells]:
    if INCIDENT in batch:  # rows of no incident go to a last one, which is not reported
        batch[INCIDENT] = np.where(batch[INCIDENT] < 0, sizes[INCIDENT] - 1, batch[INCIDENT].astype(np.int32))
    for name in {name for question in questions for name in question.roles if kind_of(name) == FLAG}:
        predicted = PRED + name.removeprefix(FLAG)
        if name in cuts:
            batch[name] = batch[cuts[name][0]] >= cuts[name][1]
        else:
            batch[name] = flags_of(batch[predicted], is_attack) if predicted in sizes else batch[predicted]
    counted = {}
    for question in questions:
        roles = [*question.roles, *[CLUSTER] * (CLUSTER in batch)]
        shape = (*(sizes.get(name, 2) for name in question.roles), sizes.get(CLUSTER, 1))
        prices = batch[PRICE] if question.priced else None
        counted[question] = Cells.count([batch[name] for name in roles], shape, batch.get(WEIGHT), prices)
    return counted
