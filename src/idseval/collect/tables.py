"""The input of `evaluate`: a table of flows, with detectors in its columns, in other files or in alert logs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from idseval.alerts import diagnose, in_windows
from idseval.alerts.checks import Truth, check_logs
from idseval.alerts.flows import FlowColumns
from idseval.alerts.match import AlertMatcher
from idseval.alerts.sources import LogSources, severity_threshold
from idseval.alerts.tally import AlertTally, alerted_flows, tally_alerts
from idseval.alerts.windows import FLOW_HEADINGS, holds_windows, read_windows
from idseval.align.account import RowPolicy
from idseval.align.batch import ATTACK_ID, RoleKind
from idseval.align.flows import Flows, align_tables
from idseval.align.plan import Plan, Planner
from idseval.align.sources import expected_columns
from idseval.collect.flows import WEIGHTS_NOTE, label_notes, tally_flows
from idseval.collect.scores import Ranker
from idseval.collect.tallies import FlowTally, Input, Origin, Tallies, Threshold, row_account
from idseval.collect.thresholds import as_thresholds, asked_thresholds
from idseval.collect.windows import WindowsAlone
from idseval.engine.base import Engine
from idseval.engine.choose import open_engine
from idseval.errors import InputError
from idseval.metrics.points import ThresholdRule
from idseval.options.parsed import Options
from idseval.read.columnar import dask_client
from idseval.read.table import Table, open_table
from idseval.result.findings import Code
from idseval.result.model import Finding

# Without scores nothing is read twice, so memory can stay flat at any size.
_HELD_FOR_COUNTS = 64 << 20


def open_evaluation(data: Any, options: Options, name: str = "the frame") -> Input:
    """Open the tables and logs, and choose their columns. `name` is what a frame is called."""
    columns, logs = options.columns, LogSources.find(options.logs)
    if options.logs.list_alerts is not None and not logs.files:
        raise InputError("--list-alerts lists the alerts of a log, and there is none. Pass one with --alerts.")
    has_windows = options.logs.windows is not None
    if has_windows and options.given.keys() & {"truth", "category", "attack_id"}:
        raise InputError("--windows labels the flows, so --truth, --category and --attack-id do not apply.")
    expected = expected_columns([columns.truth, columns.id], [*columns.pred, *columns.score])
    if logs.files or has_windows:
        expected += FLOW_HEADINGS
    opened = partial(open_table, expected=expected, stated_format=options.stated_format)
    table, scheduler = opened(data, name=name), options.scale.scheduler or dask_client(data)
    if has_windows:
        table = _labelled_by(opened(options.logs.windows), table, options)
    elif logs.files and columns.truth is None and holds_windows(table):
        return WindowsAlone.checked(table, logs, options, scheduler)
    plan = _plan(table, options, list(logs.files), with_groups=True)
    if options.deciding.tune_on and (logs.files or has_windows):
        raise InputError("--tune-on does not work with --alerts or --windows. Give --threshold NAME=T instead.")
    tuning = next((_plan(opened(rows), options, [], with_groups=False) for rows in options.deciding.tune_on), None)
    return FlowTables(plan, tuning, logs, options, scheduler)


def row_policy(options: Options, class_scores: Mapping[str, list[str]]) -> RowPolicy:
    cost = options.cost
    risks = {name: cost.matrix.over(labels) for name, labels in class_scores.items() if cost.matrix}
    return RowPolicy(options.columns.missing, cost.outcomes if cost.columns else None, risks)


def _flow_columns(table: Table, options: Options) -> FlowColumns:
    return FlowColumns.find(table, options.logs.truth_timezone, options.logs.flow_columns or {})


def _labelled_by(windows: Table, flows: Table, options: Options) -> Table:
    labels = in_windows.WindowLabels(_flow_columns(flows, options), read_windows(windows, options.logs.truth_timezone))
    return replace(flows, paths=[*flows.paths, *windows.paths], derived=labels)


def _plan(table: Table, options: Options, logs: list[str], *, with_groups: bool) -> Plan:
    columns, planner = options.columns, Planner(table, options.columns.id)
    truth, attack_id = (
        table.derived.names if table.derived else (columns.truth, columns.attack_id or table.get("attack_id"))
    )
    planner.add_truth(truth, columns.category)
    planner.add_logs(logs)
    planner.add_detectors(columns.pred, columns.score, columns.class_scores)
    planner.add_amounts(options.uncertainty.weight, options.cost.columns)
    if with_groups:
        planner.add_groups(options.uncertainty.cluster, attack_id, options.deciding.by)
    return planner.plan()


@dataclass(frozen=True)
class FlowTables:
    """`tuning` is the plan for the rows that thresholds are chosen on."""

    plan: Plan
    tuning: Plan | None
    logs: LogSources
    options: Options
    scheduler: Any

    @property
    def paths(self) -> list[Path]:
        return [*self.plan.paths, *self.logs.paths, *(self.tuning.paths if self.tuning else ())]

    @property
    def _table(self) -> Table:
        return self.plan.sources[0].table

    def tally(self) -> Tallies:
        plan, options = self.plan, self.options
        scored = plan.having(RoleKind.SCORE)
        to_cut = [name for name in scored if name not in plan.having(RoleKind.PREDICTION)]
        asked = asked_thresholds(options, to_cut, list(self.logs.files))
        is_read_once = not (scored or self.logs.files or plan.class_scores or options.columns.id)
        with open_engine(
            options.scale.memory, self.scheduler, most_held=_HELD_FOR_COUNTS if is_read_once else None
        ) as engine:
            thresholds = as_thresholds(asked) | (self._tuned(self.tuning, to_cut, asked, engine) if self.tuning else {})
            matcher = self._matcher(engine) if self.logs.files else None
            flows = align_tables(plan, options.meaning, row_policy(options, plan.class_scores), engine, matcher)
            notes, taken = list(self._notes(flows)), dict(plan.taken)
            if matcher:
                notes += self._check(matcher, engine)
                thresholds |= _severities(matcher, asked)
                taken["flows"] = ", ".join(matcher.search.flows.columns.values())
            tallied = tally_flows(flows, plan.detectors, options, engine, thresholds)
            alerts = _tally_logs(matcher, flows, tallied, engine) if matcher else {}
        rows = row_account(flows.account.evaluated, flows.account.left_out)
        return Tallies(tallied, rows, Origin.of([self._table], taken | self.logs.taken), notes, alerts)

    def _tuned(
        self, tuning: Plan, to_cut: list[str], asked: Mapping[str, float | ThresholdRule], engine: Engine
    ) -> dict[str, Threshold | ThresholdRule]:
        options = self.options
        default = ThresholdRule("cost" if options.cost.pricing().prices else "f1")
        rules = {name: rule for name in to_cut if isinstance(rule := asked.get(name, default), ThresholdRule)}
        if not rules:
            raise InputError("--tune-on chooses thresholds for scores by a rule, and here there is none to choose.")
        if len(tuning.sources) > 1:
            raise InputError(
                "--tune-on needs the scores as columns of its own file, under the same names as in the data."
            )
        if shared := {path.resolve() for path in tuning.paths} & {path.resolve() for path in self.plan.paths}:
            raise InputError(f"--tune-on reads {shared.pop().name}, which is also evaluated. Tune on other rows.")
        flows = align_tables(tuning, options.meaning, row_policy(options, tuning.class_scores), engine)
        flows.scheme.attack_mask("a score")
        pricing, ranker = options.cost.pricing(flows.scheme.benign), Ranker(flows, engine)
        rules = {name: rule.under(pricing.prices, options.network) for name, rule in rules.items()}
        return {
            name: Threshold(ranker.choose(name, rule, by_row_prices=pricing.per_row), rule)
            for name, rule in rules.items()
        }

    def _matcher(self, engine: Engine) -> AlertMatcher:
        columns = _flow_columns(self._table, self.options)  # first, so that a table without addresses fails at once
        attack_id = self.plan.sources[0].fields.get(ATTACK_ID)
        return AlertMatcher(
            self.logs.read(engine), columns, self.options.logs.tolerance, attack_id.column if attack_id else None
        )

    def _check(self, matcher: AlertMatcher, engine: Engine) -> Iterator[Finding]:
        pairs = partial(diagnose.pair_with_flows, table=self._table, flows=matcher.search.flows, engine=engine)
        return check_logs(matcher.logs, Truth(matcher.span or (0, 0), pairs), self.options.logs)

    def _notes(self, flows: Flows) -> Iterator[Finding]:
        yield from preset_notes(self._table)
        for sentence in flows.extra_ids:
            yield Code.EXTRA_IDS.finding(f"{sentence} They were passed over.")
        yield from label_notes(flows)
        for role in (role for role in flows.roles if role.kind in (RoleKind.PREDICTION, RoleKind.SCORE)):
            if self.options.columns.missing == "unflagged" and (gaps := flows.account.gaps[role]):
                yield Code.UNFLAGGED.finding(
                    f"{role.name} has no output for {gaps:,} of the flows; they count as not flagged.", role.name
                )
        if self.options.uncertainty.weight is not None:
            yield WEIGHTS_NOTE


def preset_notes(table: Table) -> list[Finding]:
    return [Code.PRESET.finding(table.preset.note)] if table.preset and table.preset.note else []


def _severities(matcher: AlertMatcher, asked: Mapping[str, float | ThresholdRule]) -> dict[str, Threshold]:
    return {
        name: Threshold(severity_threshold(name, log, severity))
        for name, log in matcher.logs.items()
        if not isinstance(severity := asked.get(name), ThresholdRule)
    }


def _tally_logs(matcher: AlertMatcher, flows: Flows, tallied: FlowTally, engine: Engine) -> dict[str, AlertTally]:
    units, (first, last) = alerted_flows(flows, engine), matcher.span or (0, 0)
    thresholds = {name: detector.threshold.value for name, detector in tallied.detectors.items() if detector.threshold}
    return {name: tally_alerts(log, units, thresholds[name], last - first) for name, log in matcher.logs.items()}
