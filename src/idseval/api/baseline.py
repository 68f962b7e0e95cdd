"""`baseline`: train standard models on a labelled table, and judge them on rows that they have not seen."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from idseval.align import features
from idseval.align.dataset import Dataset, check_features
from idseval.align.fields import CLUSTER, INCIDENT, PRICE, TRUTH, WEIGHT, Field, Missing, kind_of, role
from idseval.align.scheme import unclear
from idseval.api.datasets import Tables
from idseval.api.delivery import Delivery
from idseval.api.holdout import GROUP, TIME, Split
from idseval.api.options import Cost, Judging, as_list, classes_for, command_line, parse_cost, paths_among
from idseval.api.plan import Planner
from idseval.api.report import Report
from idseval.api.scoring import TRUTH_COLUMN, Scoring, score_column
from idseval.engine.progress import announce
from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import Network
from idseval.models.catalogue import Recipe, choose
from idseval.models.training import Lesson, Output, train
from idseval.results.audit import examine, faults, feature_vectors, has_unseen_label, in_training, reading_notes
from idseval.results.model import Finding, Rows
from idseval.results.research_values import Baseline, TrainedModel
from idseval.typedefs import Array, Label
from idseval.views import predictions as predictions_file
from idseval.views.output import check_target, write_all

OWN_CLASSES = "own"
_LARGEST_SEED = 2**32 - 1


def baseline(
    data: Any,
    *,
    test: Any = None,
    model: Any = None,
    split: str | None = None,
    test_size: float | None = None,
    predictions: Any = None,
    truth: str | None = None,
    category: str | None = None,
    benign: Any = None,
    positive: Any = None,
    classes: Any = None,
    ignore: Any = None,
    feature: Any = None,
    time: str | None = None,
    time_format: str | None = None,
    missing: Missing = "error",
    cost: Any = None,
    base_rate: float | None = None,
    flows_per_day: float | None = None,
    by: Any = None,
    cluster: str | None = None,
    weight: str | None = None,
    max_fpr: float = 0.01,
    beta: float = 2.0,
    resamples: int = 2_000,
    seed: int = 0,
    require: Any = None,
    no_worse_than: Any = None,
    json: Any = None,
    html: Any = None,
) -> Report:
    """Train on `data` and judge on `test`, or on a split of `data`. Both are paths, globs or frames.

    The keywords are the options of `idseval baseline`. `model` takes a name (by default "gnb"), "all", any
    scikit-learn classifier, a list of these, or `{name: model}`. A classifier is copied, never changed.
    """
    command = command_line(baseline, data, dict(locals()))
    delivery = Delivery.prepare(require, no_worse_than, json, html)
    judging = Judging(parse_cost(cost), Network.checked(base_rate, flows_per_day), max_fpr, beta, resamples, seed)
    if seed > _LARGEST_SEED:
        raise InputError(f"--seed must be at most {_LARGEST_SEED} to seed a model, not {seed}.")
    recipes = choose("gnb" if model is None else model)
    holdout = Split.parse(split, test_size, has_test=test is not None)
    classes = classes_for(cost, classes)
    names_classes = classes is not None
    classes = None if isinstance(classes, str) and classes == OWN_CLASSES else classes

    if holdout and holdout.kind == TIME:
        time = holdout.column or time
    tables = Tables.open(data, test, truth, category, time, time_format)
    holdout = holdout and _with_column(holdout, tables)
    extras, taken = _extra_columns(tables, judging.cost, by, cluster, weight)
    _check_names(recipes, {use.column for use in extras.values()})
    inputs = [*tables.paths, *paths_among(cost, classes)]
    delivery.protect(inputs)
    if predictions is not None:
        _check_predictions_target(Path(predictions), delivery, inputs)

    set_aside = {use.column: kind_of(name) for name, use in extras.items() if kind_of(name) in (WEIGHT, PRICE)}
    if holdout and holdout.kind == GROUP:
        set_aside[str(holdout.column)] = "splits the rows"
    rows = tables.load(
        benign=benign,
        positive=positive,
        classes=classes,
        missing=missing,
        ignore=ignore,
        feature=feature,
        set_aside=set_aside,
        raw=[*set_aside, *(use.column for use in extras.values())],
    )
    if (is_attack := rows.classes.is_attack) is None:
        raise unclear(rows.classes.names, "a baseline")
    notes = [*reading_notes(rows, tables.left_out(rows)), *tables.notes()]
    times = tables.times(rows, notes, needed=bool(holdout and holdout.kind == TIME))
    if holdout:
        rows = dataclasses.replace(rows, in_test=holdout.test_rows(rows, times, seed))
    rows = _ready_to_learn(rows, is_attack, tables, feature, notes)
    in_test, settings = rows.in_test, tables.settings(rows, command)
    extra_columns = {
        use.column: (tables.parse_times(rows, use.column) if use.window else rows.raw[use.column]).filter(in_test)
        for use in sorted(extras.values(), key=lambda use: bool(use.window))
    }

    announce("Comparing rows")
    vectors = feature_vectors(rows)
    audit = examine(rows, vectors, times)
    lesson = _lesson(rows, vectors, is_attack, judging.cost, settings.benign, seed, names_classes=names_classes)
    outputs = _train_all(recipes, lesson, rows, vectors)

    options = {"classes": classes, "cost": cost, "base_rate": base_rate, "flows_per_day": flows_per_day, "by": by}
    options |= {"cluster": cluster, "weight": weight, "max_fpr": max_fpr, "beta": beta}
    options |= {"resamples": resamples, "seed": seed}
    tested = dataclasses.replace(rows.classes, codes=rows.classes.codes[in_test])
    scoring = Scoring(tested, is_attack, names_classes, outputs, extra_columns, positive, options)
    frame = scoring.frame()
    result = scoring.whole(frame)

    is_novel = ~in_training(vectors, in_test)[in_test]
    is_unseen = has_unseen_label(rows)[in_test] & is_attack[tested.codes]
    models = {
        name: TrainedModel(
            recipes[name].description,
            output.decision,
            output.fitted_rows,
            output.threshold,
            scoring.subset(frame, name, is_novel),
            scoring.subset(frame, name, is_unseen, only=("recall",)),
        )
        for name, output in outputs.items()
    }
    left_out = dict(rows.left_out[-1])
    left_out |= result.rows.left_out | ({"used for training": audit.rows} if holdout else {})
    result = replace(
        result,
        rows=Rows(
            result.rows.evaluated + sum(left_out.values()), result.rows.evaluated, dict(sorted(left_out.items()))
        ),
        findings=[*result.findings, *faults(audit), *_training_notes(recipes, outputs, judging.cost), *notes],
        audit=audit,
        baseline=Baseline(
            audit.rows,
            len(frame),
            str(holdout or "a test set of its own"),
            models,
            {} if holdout else dict(sorted(rows.left_out[0].items())),
        ),
        settings=replace(
            result.settings,
            data=[reader.name for reader in tables.tables[-1][0].readers],
            preset=settings.preset,
            columns=({} if holdout else {"training data": tables.first.name}) | settings.columns | taken,
            command=command,
        ),
    )
    report = delivery.deliver(result, inputs)
    if predictions is not None:
        write_all({Path(predictions): predictions_file.render(_with_plain_names(frame, outputs), Path(predictions))})
    return report


def _with_column(holdout: Split, tables: Tables) -> Split:
    """The split, with its column as the table spells it."""
    if holdout.kind == TIME and tables.time is None:
        raise InputError(f"which column of {tables.first.name} holds the times? Name it, as in --split time:COLUMN.")
    column = tables.time if holdout.kind == TIME else holdout.column and tables.first.find(holdout.column)
    return dataclasses.replace(holdout, column=column)


def _extra_columns(
    tables: Tables, cost: Cost, by: Any, cluster: str | None, weight: str | None
) -> tuple[dict[str, Field], dict[str, str]]:
    """The columns that `evaluate` will ask for, by role, and the words for what each was taken as."""
    planner = Planner(tables.first)
    planner.use(TRUTH, tables.tables[0][1])
    planner.use_slicings(by)
    planner.use_groups(CLUSTER, cluster, "cluster")
    if all(table.get("attack_id") for table, _ in tables.tables):
        planner.use_groups(INCIDENT, "attack_id", "attack id")
    planner.use_column(WEIGHT, weight, "amount", "weight")
    for error, column in cost.columns.items():
        planner.use_column(role(PRICE, error), column, "amount", f"price of {error}")
    return {name: use for name, use in planner.sources()[0].fields.items() if name != TRUTH}, planner.taken


def _check_names(recipes: Mapping[str, Recipe], extras: set[str]) -> None:
    names = [TRUTH_COLUMN, *extras, *recipes, *map(score_column, recipes)]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"{listing(sorted(twice))} would name two columns of the predictions. Rename one.")


def _check_predictions_target(target: Path, delivery: Delivery, inputs: list[Path]) -> None:
    check_target(target, [*inputs, *delivery.saved])
    if str(target) == "-" or target.resolve() in {path.resolve() for path in delivery.targets.values()}:
        raise InputError(f"--predictions {quote(str(target))} is taken by another output. Give it a file of its own.")


def _ready_to_learn(rows: Dataset, is_attack: Array, tables: Tables, feature: Any, notes: list[Finding]) -> Dataset:
    """Refuse training rows that can teach nothing, and set aside columns that restate their labels."""
    training = ~rows.in_test
    flags = is_attack[rows.classes.codes[training]]
    if flags.all() or not flags.any():
        raise InputError(
            f"the training rows are all {'attacks' if flags.any() else 'benign'}, and a model must see both kinds. "
            "Add rows of the other kind, choose another --split, or check --benign."
        )
    insisted = set(map(tables.first.find, as_list(feature)))
    columns = {name: rows.columns[name].values.filter(training) for name in rows.features}
    restating = [name for name, own in columns.items() if name not in insisted and features.restates_label(own, flags)]
    if restating:
        notes.append(
            Finding(
                "second_label",
                f"Not used as a feature: {listing(restating)}, where one value marks exactly the benign training "
                "rows, as in a second label. If it is a real feature, name it with --feature COLUMN.",
            )
        )
    rows = dataclasses.replace(rows, not_features=rows.not_features | dict.fromkeys(restating, features.SECOND_LABEL))
    check_features(tables.first, rows.columns, rows.not_features)
    if all(columns[name].n_unique() == 1 for name in rows.features):
        raise InputError(f"no feature varies among the training rows: {listing(rows.features)}. Add one that does.")
    return rows


def _lesson(
    rows: Dataset, vectors: Array, is_attack: Array, cost: Cost, benign: list[Label], seed: int, *, names_classes: bool
) -> Lesson:
    training = ~rows.in_test
    targets, prices, risks = rows.classes.codes[training], cost.prices(benign), None
    if cost.matrix and prices is None:
        if not names_classes:
            raise InputError(
                f"the cost matrix prices the classes {listing(cost.matrix.labels)}, so models must name classes. "
                f"Add --classes FILE, or --classes {OWN_CLASSES} for the labels as they are."
            )
        risks = cost.matrix.over(rows.classes.names)
    if not names_classes:
        targets, is_attack = is_attack[targets].astype(np.intp), np.array([False, True])
    prices = None if cost.columns else prices
    return Lesson(rows.frame().filter(training), targets, vectors[training], is_attack, prices, risks, seed)


def _train_all(recipes: Mapping[str, Recipe], lesson: Lesson, rows: Dataset, vectors: Array) -> dict[str, Output]:
    distinct, copy_of = np.unique(vectors[rows.in_test], return_inverse=True)
    test_features, outputs = rows.frame()[distinct], {}
    for at, (name, recipe) in enumerate(recipes.items(), 1):
        announce(f"Training {name}", at, len(recipes))
        outputs[name] = train(name, recipe, lesson, test_features, copy_of)
    return outputs


def _training_notes(recipes: Mapping[str, Recipe], outputs: Mapping[str, Output], cost: Cost) -> Iterator[Finding]:
    for name, output in outputs.items():
        if not output.converged:
            yield Finding("not_converged", f"{name} stopped before its fit converged, so it may do better.", name)
    if cost.columns and any(recipe.heeds_cost for recipe in recipes.values()):
        yield Finding("prices_not_learnt", "Prices from columns judge the models, but do not steer their decisions.")


def _with_plain_names(frame: pl.DataFrame, outputs: Mapping[str, Output]) -> pl.DataFrame:
    """A lone model's columns also go under the names that `evaluate` takes without being told."""
    name, *others = outputs
    plain = {"y_pred": name, "y_score": score_column(name)}
    copies = {new: frame[old] for new, old in plain.items() if old in frame.columns and new not in frame.columns}
    return frame if others else frame.with_columns(**copies)
