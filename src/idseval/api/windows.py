"""Judge alert logs against attack windows: alone, or as the labels of a list of flows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from idseval.align.batches import align
from idseval.align.fields import INCIDENT, PRED, TRUTH, Field, Plan, Source, role
from idseval.align.lookup import keys_of
from idseval.align.placed import UNMATCHED
from idseval.align.vocabulary import Meaning
from idseval.align.windows import WindowLabels, check_attacks, pair_with_windows, place_in_windows
from idseval.api.alerts import AlertOptions, any_alert, severity_cut
from idseval.api.gather import Gatherer, Judged
from idseval.api.options import Cost
from idseval.api.thresholds import parse_thresholds
from idseval.engine.base import Engine
from idseval.errors import InputError
from idseval.metrics.points import Goal
from idseval.read.alerts import Log
from idseval.read.table import Table, open_table
from idseval.read.windows import Window, read_windows
from idseval.results.evidence import Terms
from idseval.results.model import Rows
from idseval.results.phrases import joined
from idseval.tally.alerts import Units, tally_alerts

_OUTSIDE = (pl.col("status") == UNMATCHED) & pl.col("src").is_not_null()


def _attack_windows(table: Table, options: AlertOptions) -> list[Window]:
    windows = read_windows(table, options.clock_of(table))
    check_attacks(windows, table.name)
    return windows


def labelled_by(windows: Table, flows: Table, options: AlertOptions) -> Table:
    """A table of flows, with the label and the attack that the windows give each."""
    reader = WindowLabels(flows, options.flows_of(flows), _attack_windows(windows, options), flows.name)
    return Table([reader], [*flows.paths, *windows.paths])


def check_alone(table: Table, cost: Cost, needing_flows: Mapping[str, Any]) -> None:
    """Refuse what windows alone cannot serve."""
    refused = [f"--{name.replace('_', '-')}" for name, value in needing_flows.items() if value is not None]
    if cost.columns or cost.matrix or cost.outcomes.get("tn"):
        refused.append("this --cost")
    if refused:
        raise InputError(
            f"{table.name} lists attack windows, which alone can judge only --alerts, without "
            f"{joined(refused)}. Pass the flows as DATA, and this file with --windows."
        )


def judge_on_windows(table: Table, options: AlertOptions, threshold: Any, terms: Terms, engine: Engine) -> Judged:
    """The rows that are judged are the attacks, and then the connections with an alert outside all windows."""
    cuts = {}
    for name, rule in parse_thresholds(threshold, list(options.files), terms.prices, terms.network).items():
        if isinstance(rule, Goal):
            raise InputError("against attack windows alone, --threshold takes only a severity, such as 2.")
        cuts[name] = severity_cut(name, rule)
    windows = _attack_windows(table, options)
    span = min(own.start for own in windows), max(own.end for own in windows)
    logs = {name: place_in_windows(log, windows, options.tolerance) for name, log in options.read(engine).items()}
    notes = options.check(logs, partial(pair_with_windows, windows=windows), span, windows=True)
    labels = {own.name: own.label for own in windows}
    logs, rows = _with_connections(logs, len(labels))
    rows += 1  # one benign row that nothing flags, so that there is a benign class even with no alert outside
    units = _units(windows, rows)

    times = np.concatenate([span, *(log.alerts["at"].drop_nulls().to_numpy() for log in logs.values())])
    thresholds = {name: cuts.get(name, any_alert(log)) for name, log in logs.items()}
    frame = {
        TRUTH: pl.Series([*labels.values(), "benign"]).gather(np.arange(rows).clip(max=len(labels))),
        INCIDENT: pl.Series(list(labels)).extend_constant(None, rows - len(labels)),
    }
    fields = {TRUTH: Field(TRUTH, "label"), INCIDENT: Field(INCIDENT, "group")}
    for number, (name, log) in enumerate(logs.items()):
        flagging = log.alerts.filter(-pl.col("severity") >= thresholds[name])["unit"].drop_nulls()
        frame[f"log {number}"] = pl.Series(np.isin(np.arange(rows) + 1, flagging.to_numpy()))
        fields[role(PRED, name)] = Field(f"log {number}", "label")
    judged = open_table(pl.DataFrame(frame), name=table.name)
    aligned = align(Plan([Source(judged, fields)], Meaning()), engine)
    evidence, pairings = Gatherer(aligned, engine, terms, list(logs), []).gather({}, {}, {})
    for name, log in logs.items():
        evidence[name].threshold = thresholds[name]
        evidence[name].alerts = tally_alerts(log, units, thresholds[name], int(np.ptp(times)))
    return Judged(evidence, pairings, terms, Rows(len(windows), len(windows), {}), [], notes)


def _with_connections(logs: Mapping[str, Log], attacks: int) -> tuple[dict[str, Log], int]:
    """Give each connection outside the windows a unit after the attacks', the same in all logs; and count units."""
    keys = {name: keys_of(log.alerts, frozenset({"sport", "proto"})) for name, log in logs.items()}
    outside = np.unique(
        np.concatenate([keys[name][log.alerts.select(_OUTSIDE).to_series().to_numpy()] for name, log in logs.items()])
    )
    numbered = {}
    for name, log in logs.items():
        unit = pl.when(_OUTSIDE).then(pl.Series(np.searchsorted(outside, keys[name]) + attacks + 1)).otherwise("unit")
        numbered[name] = replace(log, alerts=log.alerts.with_columns(unit=unit))
    return numbered, attacks + len(outside)


def _units(windows: list[Window], rows: int) -> Units:
    starts = pl.DataFrame({"name": [own.name for own in windows], "start": [own.start for own in windows]})
    starts = starts.group_by("name", maintain_order=True).min()
    began = starts.select("start", incident=pl.int_range(pl.len(), dtype=pl.Int32))
    place = pl.int_range(rows)
    incident = pl.when(place < len(starts)).then(place).cast(pl.Int32)
    judged = pl.select(unit=place + 1, attack=place < len(starts), incident=incident, weight=1.0, price=1.0)
    return Units(judged, began, starts["name"].to_list())
