"""The end of every command: gates and outputs. Both are checked before the work starts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from idseval.api.options import as_list
from idseval.api.report import Report, load
from idseval.errors import InputError
from idseval.results.gate import Rule, check, no_worse_rules
from idseval.results.model import Result
from idseval.views.output import check_target, write_all

ALERT_LIST = "alerts"


@dataclass(frozen=True)
class Delivery:
    """`targets` maps a format's suffix, or `ALERT_LIST`, to the path that it is written to."""

    rules: list[Rule]
    targets: dict[str, Path]
    saved: list[Path]

    @classmethod
    def prepare(
        cls, require: Any = None, no_worse_than: Any = None, json: Any = None, html: Any = None, alerts: Any = None
    ) -> "Delivery":
        saved: list[Path] = []

        def read(path: Any) -> Result:
            saved.append(Path(path))
            return load(path).result

        rules = [Rule.parse(text, read) for text in as_list(require)]
        if isinstance(no_worse_than, Report):
            rules += no_worse_rules(no_worse_than.result, "saved")
        elif no_worse_than is not None:
            rules += no_worse_rules(read(no_worse_than), os.fspath(no_worse_than))
        paths = {".json": json, ".html": html, ALERT_LIST: alerts}
        targets = {suffix: Path(path) for suffix, path in paths.items() if path is not None}
        if len({path.resolve() for path in targets.values()}) < len(targets):
            raise InputError("two outputs name the same file. Give each its own.")
        return cls(rules, targets, saved)

    def protect(self, inputs: Sequence[Path]) -> None:
        """Refuse now, rather than after the work, an output that cannot or must not be written."""
        for target in self.targets.values():
            check_target(target, [*inputs, *self.saved])

    def deliver(self, result: Result, inputs: Sequence[Path] = (), ready: Mapping[str, bytes] | None = None) -> Report:
        """`ready` holds the outputs that are not drawn from the result."""
        self.protect(inputs)
        if self.rules:
            result = replace(result, requirements=check(self.rules, result))
        report = Report(result, (*inputs, *self.saved))
        write_all({path: (ready or {}).get(key) or report.render(key) for key, path in self.targets.items()})
        return report
