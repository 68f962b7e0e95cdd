"""`evaluate`: judge detectors against labelled flows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from idseval.align.batches import Aligned, align
from idseval.align.columns import meaning_of
from idseval.align.fields import CLUSTER, INCIDENT, PRED, PRICE, SCORE, TRUTH, WEIGHT, Missing, role
from idseval.align.windows import ATTACK_ID, LABEL
from idseval.api.alerts import AlertOptions, any_alert
from idseval.api.body import Body, benign_labels
from idseval.api.delivery import ALERT_LIST, Delivery
from idseval.api.gather import Gatherer, Judged, cluster_sizes
from idseval.api.options import Judging, classes_for, command_line, parse_classes, parse_cost, paths_among
from idseval.api.plan import Planner, expected_columns, find_truth
from idseval.api.report import Report
from idseval.api.windows import check_alone, judge_on_windows, labelled_by
from idseval.engine.choose import open_engine
from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import Network
from idseval.read.columnar import dask_client
from idseval.read.table import Table, open_table
from idseval.read.windows import FLOW_HEADINGS, holds_windows
from idseval.results.assemble import assemble
from idseval.results.evidence import Terms
from idseval.results.model import Finding, Result, Rows, Settings
from idseval.results.windows import assemble_windows
from idseval.views.alert_list import alert_list

# Without scores nothing is read twice, so memory can stay flat at any size.
_HELD_FOR_COUNTS = 64 << 20


def evaluate(
    data: Any,
    *,
    truth: str | None = None,
    pred: Any = None,
    score: Any = None,
    class_scores: Any = None,
    alerts: Any = None,
    windows: Any = None,
    id: str | None = None,
    category: str | None = None,
    attack_id: str | None = None,
    benign: Any = None,
    positive: Any = None,
    classes: Any = None,
    cost: Any = None,
    threshold: Any = None,
    tune_on: Any = None,
    base_rate: float | None = None,
    flows_per_day: float | None = None,
    by: Any = None,
    cluster: str | None = None,
    weight: str | None = None,
    missing: Missing = "error",
    time_format: str | None = None,
    timezone: Any = None,
    truth_timezone: Any = None,
    clock_offset: Any = None,
    year: int | None = None,
    twelve_hour: bool = False,
    tolerance: Any = "1s",
    flow_columns: Any = None,
    allow_unmatched: bool = False,
    max_fpr: float = 0.01,
    beta: float = 2.0,
    resamples: int = 2_000,
    seed: int = 0,
    require: Any = None,
    no_worse_than: Any = None,
    memory: int | str | None = None,
    scheduler: Any = None,
    json: Any = None,
    html: Any = None,
    list_alerts: Any = None,
) -> Report:
    """Judge one or more detectors against the truth in `data`: paths, globs, or a frame.

    The keywords are the options of `idseval evaluate`. `pred` and `score` take a source, a list of sources
    or `{name: source}`; a source is a column's name, a one-column file, "FILE:COLUMN" or a column in memory.
    `alerts` takes logs in the same three ways.
    """
    command = command_line(evaluate, data, dict(locals()))
    if missing not in ("error", "drop", "unflagged"):
        raise InputError(f"--missing {quote(missing)} is not one of error, drop and unflagged.")
    delivery = Delivery.prepare(require, no_worse_than, json, html, list_alerts)
    judging = Judging(parse_cost(cost), Network.checked(base_rate, flows_per_day), max_fpr, beta, resamples, seed)
    classes = classes_for(cost, classes)
    meaning = replace(meaning_of(benign, positive), classes=parse_classes(classes))
    logs = AlertOptions.parse(
        alerts,
        timezone=timezone,
        truth_timezone=truth_timezone,
        clock_offset=clock_offset,
        year=year,
        twelve_hour=twelve_hour,
        time_format=time_format,
        tolerance=tolerance,
        flow_columns=flow_columns,
        allow_unmatched=allow_unmatched,
    )
    if list_alerts is not None and not logs.files:
        raise InputError("--list-alerts lists the alerts of a log, and there is none. Pass one with --alerts.")
    expected = [*expected_columns(truth, pred, score, id), *FLOW_HEADINGS * bool(logs.files or windows is not None)]
    table = open_table(data, expected)
    preset = table.preset

    def deliver(
        build: Callable[..., Result], judged: Judged, taken: dict[str, str], inputs: list[Path], *, scored: bool
    ) -> Report:
        settings = Settings(
            [reader.name for reader in table.readers],
            preset.name if preset else None,
            taken | logs.taken,
            judged.benign,
            judging.cost.setting(judged.benign),
            max_fpr if scored else None,
            resamples,
            seed,
            command,
        )
        result = build(judged.evidence, judged.pairings, judged.terms, judged.rows, settings, judged.notes)
        ready = {} if list_alerts is None else {ALERT_LIST: alert_list(judged.evidence)}
        return delivery.deliver(result, inputs, ready)

    if windows is not None:
        if truth is not None or category is not None or attack_id is not None:
            raise InputError("--windows labels the flows, so --truth, --category and --attack-id do not apply.")
        table, truth, attack_id = labelled_by(open_table(windows, expected), table, logs), LABEL, ATTACK_ID
    elif logs.files and truth is None and holds_windows(table):
        of_flows = {
            "pred": pred,
            "score": score,
            "class_scores": class_scores,
            "by": by,
            "cluster": cluster,
            "weight": weight,
            "tune_on": tune_on,
            "base_rate": base_rate,
            "flows_per_day": flows_per_day,
            "classes": classes,
            "benign": benign,
            "positive": positive,
        }
        check_alone(table, judging.cost, of_flows)
        delivery.protect(inputs := [*table.paths, *logs.paths, *paths_among(cost)])
        with open_engine(memory, scheduler or dask_client(data)) as engine:
            judged = judge_on_windows(table, logs, threshold, judging.terms([]), engine)
        return deliver(assemble_windows, judged, {}, inputs, scored=False)

    def plan_run(source: Any, log_names: Iterable[str] = ()) -> Body:
        planner = Planner(open_table(source, expected), id, time_format)
        planner.use(TRUTH, find_truth(planner.main, truth, category), title="truth")
        planner.use_logs(log_names)
        planner.use_detectors(pred, score, class_scores)
        planner.use_column(WEIGHT, weight, "amount", "weight")
        for error, column in judging.cost.columns.items():
            planner.use_column(role(PRICE, error), column, "amount", f"price of {error}")
        return Body(planner, judging, meaning, missing)

    run = plan_run(table, logs.files)
    planner = run.planner
    planner.use_groups(CLUSTER, cluster, "cluster")
    planner.use_groups(INCIDENT, attack_id or table.get("attack_id"), "attack id")
    slicings = planner.use_slicings(by)
    if tune_on is not None and (logs.files or windows is not None):
        raise InputError("--tune-on does not work with --alerts or --windows. Give --threshold NAME=T instead.")
    tuning = None if tune_on is None else plan_run(tune_on)
    inputs = [*run.paths, *logs.paths, *(tuning.paths if tuning else ()), *paths_among(cost, classes)]
    delivery.protect(inputs)

    most_held = None if run.scored or class_scores or id else _HELD_FOR_COUNTS
    with open_engine(memory, scheduler or dask_client(data), most_held=most_held) as engine:
        rules = run.rules(threshold, tuned=tuning is not None)
        tuned = {} if tuning is None else tuning.choose_thresholds(rules, run, engine)
        matcher = logs.matcher(table, planner.column_of(INCIDENT), engine) if logs.files else None
        aligned = align(run.plan(matcher), engine)
        notes = list(_notes(aligned, table, weighted=weight is not None, missing=missing))
        if matcher:
            notes += logs.check_matches(matcher, table, engine)
            rules = {name: any_alert(log) for name, log in matcher.logs.items()} | rules
            planner.taken["flows"] = ", ".join(matcher.look.flows.columns.values())
        terms = judging.terms(benign_labels(aligned), cluster_sizes(aligned, engine))
        _check_terms(terms, aligned, planner.detectors)
        gatherer = Gatherer(aligned, engine, terms, planner.detectors, run.scored, slicings)
        evidence, pairings = gatherer.gather(rules, tuned, planner.class_scores)
        if matcher:
            gatherer.add_alerts(evidence, matcher)

    rows = Rows(aligned.rows_read, aligned.account.evaluated, dict(sorted(aligned.account.left_out.items())))
    judged = Judged(evidence, pairings, terms, rows, benign_labels(aligned), notes)
    return deliver(assemble, judged, planner.taken, inputs, scored=bool(run.scored))


def _check_terms(terms: Terms, aligned: Aligned, detectors: list[str]) -> None:
    scheme = aligned.scheme
    if terms.prices is not None or terms.projects:
        scheme.attack_mask("--cost" if terms.prices else "a projection")
    if terms.matrix and terms.prices is None and not scheme.names_classes:
        raise InputError(
            f"the cost matrix prices the classes {listing(terms.matrix.labels)}, but {listing(detectors)} can only "
            "say attack or benign. Give two prices instead, such as --cost fp=10,fn=1."
        )


def _notes(aligned: Aligned, table: Table, *, weighted: bool, missing: Missing) -> Iterator[Finding]:
    if table.preset and table.preset.note:
        yield Finding("preset", table.preset.note)
    for message in aligned.passed_over:
        yield Finding("extra_ids", f"{message} They were passed over.")
    for name in sorted(aligned.scheme.other_names):
        yield Finding(
            "other_class_names",
            f"{name} names none of the truth's attacks, so only attack against benign is judged. "
            "Map both with --classes.",
            name,
        )
    for column, gaps in aligned.account.gaps.items():
        kind, _, name = column.partition("\x1f")
        if missing == "unflagged" and kind in (PRED, SCORE):
            yield Finding(
                "unflagged",
                f"{name} has no output for {gaps:,} of the flows; they count as not flagged.",
                name,
            )
    if weighted:
        yield Finding(
            "weights",
            "A weight of k counts as k independent copies of its row, in intervals too. "
            "For sampling weights, also give --cluster a column of row ids.",
        )
