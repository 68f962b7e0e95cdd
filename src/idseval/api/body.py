"""One body of rows, evaluated or tuned on: its plan for reading, and the thresholds that it is cut at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from idseval.align.batches import Aligned, align
from idseval.align.fields import PRED, SCORE, Missing, Plan, role
from idseval.align.match import Matcher
from idseval.align.scheme import benign_among
from idseval.align.vocabulary import Meaning
from idseval.api.alerts import severity_cut
from idseval.api.gather import Gatherer
from idseval.api.options import Cost, Judging, as_list
from idseval.api.plan import Planner
from idseval.api.thresholds import parse_thresholds
from idseval.engine.base import Engine
from idseval.errors import InputError
from idseval.metrics.points import Goal
from idseval.typedefs import Label


@dataclass(frozen=True)
class Body:
    """The columns of one body of rows, and how to read them."""

    planner: Planner
    judging: Judging
    meaning: Meaning
    missing: Missing

    @property
    def paths(self) -> list[Any]:
        return [path for source in self.planner.sources() for path in source.table.paths]

    def _having(self, kind: str) -> list[str]:
        roles = {name for source in self.planner.sources() for name in source.fields}
        return [name for name in self.planner.detectors if role(kind, name) in roles]

    @property
    def scored(self) -> list[str]:
        return [*self.planner.logs, *self._having(SCORE)]

    def plan(self, matcher: Matcher | None = None) -> Plan:
        planner, cost, meaning = self.planner, self.judging.cost, self.meaning.under(self.planner.main.preset)
        risks = {name: cost.matrix.over(labels) for name, labels in planner.class_scores.items() if cost.matrix}
        main, *others = planner.sources()
        return Plan(
            [replace(main, rider=matcher), *others],
            meaning,
            self.missing,
            planner.class_scores,
            risks,
            _row_prices(cost),
        )

    def rules(self, threshold: Any, *, tuned: bool) -> dict[str, float | Goal]:
        """A detector that has predictions as well as scores keeps its predictions."""
        to_cut = [name for name in self.scored if name not in self._having(PRED)]
        prices = self.judging.cost.prices()
        rules = parse_thresholds(threshold, to_cut, prices, self.judging.network)
        for name in self.planner.logs:
            if isinstance(rule := rules.get(name), float):
                # A number with no name is meant for the columns of scores, if there are any.
                if to_cut == self.planner.logs or _names(threshold, name):
                    rules[name] = severity_cut(name, rule)
                else:
                    del rules[name]
        if tuned:
            rules = dict.fromkeys(to_cut, Goal.parse("cost" if prices else "f1", prices, self.judging.network)) | rules
            if not any(isinstance(rule, Goal) for rule in rules.values()):
                raise InputError("--tune-on chooses thresholds for scores by a rule, and here there is none to choose.")
        return rules

    def choose_thresholds(self, rules: dict[str, float | Goal], evaluated: "Body", engine: Engine) -> dict[str, float]:
        if len(self.planner.sources()) > 1:
            raise InputError(
                "--tune-on needs the scores as columns of its own file, under the same names as in the data."
            )
        if shared := {path.resolve() for path in self.paths} & {path.resolve() for path in evaluated.paths}:
            raise InputError(f"--tune-on reads {shared.pop().name}, which is also evaluated. Tune on other rows.")
        aligned = align(self.plan(), engine)
        aligned.scheme.attack_mask("a score")
        gatherer = Gatherer(
            aligned, engine, self.judging.terms(benign_labels(aligned)), self.planner.detectors, self.scored
        )
        return {name: gatherer.choose(name, rule) for name, rule in rules.items() if isinstance(rule, Goal)}


def _names(threshold: Any, name: str) -> bool:
    given = threshold if isinstance(threshold, Mapping) else as_list(threshold)
    return any(str(own).partition("=")[0].strip() == name for own in given)


def _row_prices(cost: Cost) -> tuple[float | None, float | None] | None:
    fp, fn = (None if error in cost.columns else cost.outcomes.get(error) for error in ("fp", "fn"))
    return (fp, fn) if cost.columns else None


def benign_labels(aligned: Aligned) -> list[Label]:
    return benign_among(aligned.scheme.labels, aligned.scheme.is_attack)
