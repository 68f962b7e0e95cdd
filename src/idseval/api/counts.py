"""`counts`: judge detectors from their published counts or matrices."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from idseval import limits
from idseval.align.columns import meaning_of
from idseval.align.labels import named_key
from idseval.align.scheme import benign_among
from idseval.align.vocabulary import Meaning
from idseval.api.confusion import Confusion, checked_counts, from_pairs
from idseval.api.delivery import Delivery
from idseval.api.options import (
    Judging,
    as_list,
    command_line,
    number_or_text,
    parse_classes,
    parse_cost,
    parse_pairs,
    paths_among,
)
from idseval.api.report import Report
from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import Network
from idseval.read.arrays import is_pandas
from idseval.results.assemble import assemble
from idseval.results.evidence import Evidence, Terms
from idseval.results.measures import number
from idseval.results.model import Finding, Rows, Settings
from idseval.tally.cells import Cells

_EXAMPLE = "A:tp=97,fp=3,fn=3,tn=897"
_INLINE = re.compile(r"(?:(?P<name>.*?)[:=])??\s*(?P<counts>(?:tp|fp|fn|tn)\s*=.*)", re.IGNORECASE | re.DOTALL)


def counts(
    *detectors: Any,
    benign: Any = None,
    positive: Any = None,
    classes: Any = None,
    cost: Any = None,
    base_rate: float | None = None,
    flows_per_day: float | None = None,
    beta: float = 2.0,
    resamples: int = 2_000,
    seed: int = 0,
    require: Any = None,
    no_worse_than: Any = None,
    json: Any = None,
    html: Any = None,
) -> Report:
    """Judge detectors given as "A:tp=97,fp=3,fn=3,tn=897" or "NAME=matrix.csv", or as `{name: source}` where
    a source may also be a mapping of the four counts, a `Confusion`, or a labelled pandas matrix.
    """
    given = [own for detector in detectors for own in as_list(detector)]
    command = command_line(counts, given, dict(locals()))
    delivery = Delivery.prepare(require, no_worse_than, json, html)
    judging = Judging(
        parse_cost(cost), Network.checked(base_rate, flows_per_day), beta=beta, resamples=resamples, seed=seed
    )
    if judging.cost.columns:
        raise InputError(
            f"counts have no columns, so prices must be numbers, not {listing(judging.cost.columns.values())}."
        )
    meaning = replace(meaning_of(benign, positive), classes=parse_classes(classes))
    sources = _named(given)
    matrices = {name: _confusion(name, source, meaning) for name, source in sources.items()}
    benign_labels = list(
        dict.fromkeys(label for own in matrices.values() for label in benign_among(own.labels, own.is_attack))
    )
    terms = judging.terms(benign_labels)
    evidence = {name: _evidence(name, own, terms) for name, own in matrices.items()}
    flows = number(max(own.matrix.sum() for own in matrices.values()))
    files = paths_among(list(sources.values()))
    settings = Settings(
        list(map(str, files)),
        cost=judging.cost.setting(benign_labels),
        resamples=resamples,
        seed=seed,
        command=command,
    )
    unpaired = Finding(
        "unpaired",
        "Bare counts do not say which flows each detector got right, so pairing is unknown and the detectors "
        "are compared as if on different flows. Predictions for each flow would give a sharper test.",
    )
    result = assemble(evidence, {}, terms, Rows(flows, flows, {}), settings, [unpaired] * (len(evidence) > 1))
    return delivery.deliver(result, [*files, *paths_among(cost, classes)])


def _named(given: list[Any]) -> dict[str, Any]:
    entries: list[tuple[str | None, Any]] = []
    for own in given:
        if isinstance(own, Mapping) and not {"tp", "fp"} <= own.keys():
            entries += [(str(name), source) for name, source in own.items()]
        elif not isinstance(own, str) or os.path.isfile(own):  # noqa: PTH113
            entries.append((Path(own).stem if isinstance(own, str | os.PathLike) else None, own))
        elif match := _INLINE.fullmatch(own):
            entries.append((match["name"], match["counts"]))
        else:
            name, equals, path = own.partition("=")
            if not os.path.isfile(path if equals else own):  # noqa: PTH113
                raise InputError(
                    f"{quote(own)} is neither counts like {_EXAMPLE} nor NAME=FILE with a file that exists."
                )
            entries.append((name, path))
    named = {
        (name or "").strip() or ("detector" if len(entries) == 1 else f"detector {at}"): source
        for at, (name, source) in enumerate(entries, 1)
    }
    if not 0 < len(entries) == len(named) <= limits.DETECTORS:
        raise InputError(f"give 1 to {limits.DETECTORS} detectors, each with a name of its own, like {_EXAMPLE}.")
    return named


def _confusion(name: str, source: Any, meaning: Meaning) -> Confusion:
    if isinstance(source, str) and _INLINE.fullmatch(source):
        source = parse_pairs(source, f"the counts of {name},", _EXAMPLE)
    if isinstance(source, Confusion):
        return source
    if isinstance(source, Mapping):
        cells = {str(outcome).lower(): number_or_text(count) for outcome, count in source.items()}
        if lacking := [outcome for outcome in ("tp", "fp", "fn", "tn") if outcome not in cells]:
            raise InputError(f"{name} lacks {listing(lacking)}. Give all four counts, like {_EXAMPLE}.")
        if bad := [
            f"{outcome}={count}"
            for outcome, count in cells.items()
            if outcome not in ("tp", "fp", "fn", "tn") or isinstance(count, str) or not 0 <= count < np.inf
        ]:
            raise InputError(f"{name}: {listing(bad)} is not a count. Give tp, fp, fn and tn as numbers of 0 or more.")
        return Confusion.from_counts(**cells)
    return _from_table(name, source, meaning)


def _from_table(name: str, source: Any, meaning: Meaning) -> Confusion:
    from idseval.read.matrices import LabelledMatrix, read_matrix

    if is_pandas(source):
        table = LabelledMatrix.of(list(source.index), list(source.columns), checked_counts(source.to_numpy(np.float64)))
    else:
        table = read_matrix(source)
    values, actual = table.values, set(map(named_key, table.rows))
    others = [label for label in table.columns if named_key(label) not in actual]
    if others and len(table.columns) > 2:
        raise InputError(
            f"the matrix of {name} has a column but no row for {listing(others)}. "
            "Remove a column that is no class, and give a class with no flows a row of zeros."
        )
    if (values % 1).any() and values.max() <= 100 and np.allclose(values.sum(axis=1), values[0].sum(), rtol=0.02):
        raise InputError(f"the matrix of {name} holds rates, not counts. Multiply each row by its class's size.")
    return from_pairs(values, table.rows, table.columns, meaning)


def _evidence(name: str, found: Confusion, terms: Terms) -> Evidence:
    if not found.matrix.any():
        raise InputError(f"all counts of {name} are 0, so there is nothing to judge.")
    evidence = Evidence(found.labels, found.is_attack)
    if terms.prices is not None or terms.projects or found.is_attack is not None:
        _ = found.binary  # raises if no label is known to be benign
        assert found.is_attack is not None
        evidence.flags = Cells.of(found.matrix @ np.column_stack([~found.is_attack, found.is_attack]))
    if len(found.labels) > 2 or found.is_attack is None:
        evidence.classes = Cells.of(found.matrix)
    elif terms.matrix and terms.prices is None:
        raise InputError(
            f"the cost matrix prices classes, but {name} has only attack and benign. Use --cost fp=10,fn=1."
        )
    return evidence
