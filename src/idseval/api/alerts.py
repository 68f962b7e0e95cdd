"""The alert logs of a run: their options, the check that they meet the truth, and their tallies."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from idseval.align import diagnose
from idseval.align.match import Matcher
from idseval.align.placed import UNMATCHED, UNREADABLE
from idseval.api.options import as_list
from idseval.api.plan import named_sources
from idseval.engine.base import Engine
from idseval.errors import InputError, listing, plural, quote
from idseval.read.alerts import Log, LogClock, read_log
from idseval.read.clock import Zone
from idseval.read.durations import parse_duration
from idseval.read.files import File, find_files
from idseval.read.flows import FlowColumns, TruthClock
from idseval.read.table import Table, is_path
from idseval.results.model import Finding

_ALMOST_NOTHING = 0.05
_SUSPICIOUS_SHARE = 0.2
_SHARE_OF_A_SECOND_RUN = 0.25

Pairs = Callable[[Log], tuple[int, pl.DataFrame]]


@dataclass(frozen=True)
class AlertOptions:
    """The logs of each detector, and how to line them up with the truth."""

    files: dict[str, list[File]]
    clocks: dict[str, LogClock]
    truth_clock: TruthClock
    flow_columns: dict[str, str]
    tolerance: int
    allow_unmatched: bool

    @classmethod
    def parse(
        cls,
        alerts: Any,
        *,
        timezone: Any,
        truth_timezone: Any,
        clock_offset: Any,
        year: int | None,
        twelve_hour: bool,
        time_format: str | None,
        tolerance: Any,
        flow_columns: Any,
        allow_unmatched: bool,
    ) -> "AlertOptions":
        files = _files_by_detector(alerts)
        if year is not None and not (isinstance(year, int) and 1970 <= year <= 9000):
            raise InputError(f"--year {quote(year)} is not a year. Write it like 2024.")
        if (slack := parse_duration(tolerance, "--tolerance")) < 0:
            raise InputError("--tolerance cannot be negative.")
        zones, offsets = (
            _by_detector(timezone, files, "--timezone"),
            _by_detector(clock_offset, files, "--clock-offset"),
        )
        clocks = {
            name: LogClock(
                Zone.parse(zones[name], "--timezone") if name in zones else None,
                year,
                parse_duration(offsets.get(name, 0), "--clock-offset"),
            )
            for name in files
        }
        truth_clock = TruthClock(Zone.parse(truth_timezone, "--truth-timezone"), twelve_hour, time_format)
        return cls(files, clocks, truth_clock, _flow_columns(flow_columns), slack, allow_unmatched)

    @property
    def paths(self) -> list[Path]:
        return [file.path for files in self.files.values() for file in files]

    @property
    def taken(self) -> dict[str, str]:
        return {f"{name} alerts": ", ".join(file.name for file in files) for name, files in self.files.items()}

    def clock_of(self, table: Table) -> TruthClock:
        return replace(self.truth_clock, day_first=table.day_first)

    def flows_of(self, table: Table) -> FlowColumns:
        return FlowColumns.find(table, self.clock_of(table), self.flow_columns)

    def read(self, engine: Engine) -> dict[str, Log]:
        return {name: read_log(files, self.clocks[name], engine) for name, files in self.files.items()}

    def matcher(self, table: Table, incident: str | None, engine: Engine) -> Matcher:
        flows = self.flows_of(table)  # before the logs are read, so that a table without addresses fails at once
        return Matcher(self.read(engine), flows, self.tolerance, incident)

    def check_matches(self, matcher: Matcher, table: Table, engine: Engine) -> list[Finding]:
        pairs = partial(diagnose.pair_with_flows, table=table, flows=matcher.look.flows, engine=engine)
        return self.check(matcher.logs, pairs, matcher.span or (0, 0))

    def check(
        self, logs: Mapping[str, Log], pairs: Pairs, span: tuple[int, int], *, windows: bool = False
    ) -> list[Finding]:
        """Stop at a log that does not meet the truth, and say what is doubtful about the others."""
        return [
            finding
            for name, log in logs.items()
            for finding in (*self._check_fit(name, log, pairs, span, windows), *_remarks(name, log))
        ]

    def _check_fit(self, name: str, log: Log, pairs: Pairs, span: tuple[int, int], windows: bool) -> Iterator[Finding]:
        if log.lacks_year:
            year = diagnose.likely_year(log, span)
            raise InputError(f"{log.name} states no year. Give that of its first alert: --year {year} fits the truth.")
        status = log.alerts["status"]
        readable, unmatched = int((status != UNREADABLE).sum()), int((status == UNMATCHED).sum())
        if len(status) and not readable:
            line, reason = log.alerts.select("line", "reason").row(0)
            raise InputError(
                f"{log.name} looks like {log.format}, but no alert in it can be read (line {line}: {reason}). "
                "Give the log as the detector wrote it."
            )
        if unmatched <= _SUSPICIOUS_SHARE * readable:
            return
        sampled, found = pairs(log)
        remedy = diagnose.find_remedy(name, log, sampled, found, self.tolerance)
        placed = readable - unmatched
        # A noisy rule set can put nearly all of its alerts outside the windows, and be right about the clock.
        is_lost = placed < _ALMOST_NOTHING * readable and (not windows or not placed or remedy is not None)
        is_lost |= remedy is not None and remedy.now < remedy.then / 4
        opening = f"only {placed:,} of {plural(readable, 'alert')} in {log.name} meet the truth."
        cause = remedy.advice if remedy else diagnose.describe_mismatch(log, not found.is_empty(), span)
        if is_lost and not self.allow_unmatched:
            raise InputError(f"{opening} {cause} To evaluate them as they are, add --allow-unmatched.")
        if is_lost or remedy:
            yield Finding("few_alerts_match", f"For {name}, {opening} {cause}", name)


def _remarks(name: str, log: Log) -> Iterator[Finding]:
    if log.zoneless and log.clock.zone is None:
        yield Finding(
            "assumed_utc", f"{name}'s log states no time zone, and was read as UTC. Set one with --timezone.", name
        )
    spans = log.alerts.drop_nulls("time").group_by("file").agg(first=pl.min("time"), last=pl.max("time")).sort("first")
    if (spans["first"] < spans["last"].shift()).any():
        yield Finding(
            "overlapping_logs",
            f"The files of {name}'s log overlap in time, and count as one detector. If they are separate runs, "
            "give each its own --alerts NAME=LOG.",
            name,
        )
    if (repeats := diagnose.repeated_alerts(log)) and repeats >= _SHARE_OF_A_SECOND_RUN * len(log.alerts):
        yield Finding(
            "repeated_run",
            f"{name}'s log seems to hold the same run twice: its clock goes back, and {repeats:,} of "
            f"{len(log.alerts):,} alerts repeat earlier ones. Counts of alerts are inflated; those of flows and "
            "attacks are not. Logs append, so empty the folder between runs.",
            name,
        )


def _files_by_detector(alerts: Any) -> dict[str, list[File]]:
    entries = named_sources(alerts, None)
    if not all(as_list(source) and all(map(is_path, as_list(source))) for _, source in entries):
        raise InputError("alerts= takes the path of a log, a list of paths, or {name: path}.")
    found = [[file for pattern in as_list(source) for file in find_files(pattern)] for _, source in entries]
    # A log's own name is seldom telling (eve.json), so where two share it, their folders name them.
    choices = [
        (Path(files[0].name).name.partition(".")[0], files[0].path.parent.name, os.fspath(as_list(source)[0]))
        for files, (_, source) in zip(found, entries, strict=True)
    ]
    named: dict[str, list[File]] = {}
    for (name, _), files, own in zip(entries, found, choices, strict=True):
        if name is None:
            name = next((text for text in own if text and sum(text in other for other in choices) == 1), own[-1])
        if not name or name in named:
            raise InputError(
                f"each log needs a name of its own, and {quote(name)} is not one. Write NAME=LOG, with a quoted glob "
                "for the parts of a rotated log."
            )
        named[name] = files
    return named


def _by_detector(given: Any, names: Collection[str], option: str) -> dict[str, Any]:
    """From `[NAME=]VALUE`s or a mapping. A value with a name beats one without."""
    entries = list(given.items()) if isinstance(given, Mapping) else []
    for value in () if entries else as_list(given):
        name, equals, rest = str(value).rpartition("=")
        entries.append((name, rest) if equals else (None, value))
    if unknown := [name for name, _ in entries if name is not None and name not in names]:
        raise InputError(f"{option} names {listing(unknown)}, but the logs are {listing(names)}.")
    if len(chosen := dict(entries)) < len(entries):
        raise InputError(f"{option} is given twice for the same log. Write NAME=VALUE once for each.")
    return {name: chosen.get(name, chosen.get(None)) for name in names if name in chosen or None in chosen}


def _flow_columns(given: Any) -> dict[str, str]:
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [item.partition("=") for text in as_list(given) for item in str(text).split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"--flow-columns {quote(given)} must pair parts with columns, as in src=client,dst=server.")
    return {part.strip(): column for part, _, column in pairs}


def severity_cut(name: str, rule: float) -> float:
    """A log's score is its severity, negated, so `--threshold 2` and `--threshold=-2` both mean 1 and 2."""
    if not (math.isfinite(rule) and rule == int(rule) and rule):
        raise InputError(
            f"--threshold {rule:g} is not a severity, and {quote(name)} is an alert log. Write {name}=2 to count "
            "severities 1 and 2."
        )
    return -abs(rule)


def any_alert(log: Log) -> float:
    """The threshold at which every alert of a log flags."""
    return -float(log.alerts["severity"].to_numpy().max(initial=1))
