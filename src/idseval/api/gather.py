"""Drive the tallies over aligned batches, and collect them as each detector's and each pair's evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from idseval.align.batches import Aligned
from idseval.align.fields import ATTACK, BY, CLASS_SCORE, CLUSTER, INCIDENT, PRED, SCORE, TRUTH, role
from idseval.align.match import Matcher
from idseval.api.thresholds import DEFAULT
from idseval.engine.base import Engine
from idseval.errors import InputError, quote
from idseval.metrics.digest import Detail, Digest, examine
from idseval.metrics.points import Goal
from idseval.results.evidence import Evidence, Pairing, Scores, Slicing, Terms
from idseval.results.model import Finding, Rows
from idseval.statistics.ranks import Spread
from idseval.tally.alerts import alerted_flows, tally_alerts
from idseval.tally.cells import Cells
from idseval.tally.counting import FLAG, Question, count
from idseval.tally.ranking import Ranking, Subject, rank, sum_influences
from idseval.typedefs import Array, Label

_HISTOGRAM_BINS = 40


@dataclass(frozen=True)
class Judged:
    """All that a run has tallied and noticed."""

    evidence: dict[str, Evidence]
    pairings: dict[tuple[str, str], Pairing]
    terms: Terms
    rows: Rows
    benign: list[Label]
    notes: list[Finding]


def cluster_sizes(aligned: Aligned, engine: Engine) -> Array | None:
    """The benign and the attack weight of each cluster."""
    if CLUSTER not in aligned.groups:
        return None
    has_attacks = aligned.scheme.is_attack is not None
    [cells] = count(aligned, [Question((ATTACK if has_attacks else TRUTH,))], {}, engine).values()
    sizes = np.zeros((2, cells.clusters))
    np.add.at(sizes, (cells.keys[0] if has_attacks else np.ones_like(cells.keys[1]), cells.keys[1]), cells.amount)
    if np.count_nonzero(sizes.sum(axis=0)) < 2:
        raise InputError("--cluster finds only one cluster, which says nothing of uncertainty. Choose a finer column.")
    return sizes


@dataclass(frozen=True)
class Gatherer:
    """`scored` names the detectors that have a score, and `slicings` the columns to slice by."""

    aligned: Aligned
    engine: Engine
    terms: Terms
    detectors: Sequence[str]
    scored: Sequence[str]
    slicings: Sequence[str] = ()

    def digest(self, subject: Subject, name: str, detail: Detail | None = None) -> tuple[list[Digest], Ranking]:
        look = partial(examine, detail=detail, by_row=subject.by_row)
        ranking = rank(self.aligned, subject, look, self.engine, f"the scores of {name}")
        return [Digest(stretches, detail) for stretches in ranking.found], ranking

    def choose(self, name: str, goal: Goal, digest: Digest | None = None) -> float:
        """The threshold that meets a goal on these rows."""
        priced = goal.kind == "cost" and self.terms.row_prices
        if digest is None or priced:
            detail = Detail(0, () if goal.on_hull else (goal,))
            [digest], _ = self.digest(Subject(role(SCORE, name), priced=priced), name, detail)
        frame = digest.frame
        if (goal.network and goal.kind == "cost" and not frame.attacks * frame.benign) or (
            point := digest.best(replace(goal, network=None) if priced else goal)
        ) is None:
            raise InputError(f"no threshold of {quote(name)} meets {goal}: too few flows of one class have a score.")
        return float(point.thresholds[0])

    def gather(
        self,
        rules: Mapping[str, float | Goal],
        tuned: Mapping[str, float],
        class_scores: Mapping[str, list[str]],
    ) -> tuple[dict[str, Evidence], dict[tuple[str, str], Pairing]]:
        """`tuned` holds thresholds that were chosen for their rules on other rows."""
        scheme = self.aligned.scheme
        evidence = {name: Evidence(scheme.labels, scheme.is_attack) for name in self.detectors}
        if self.scored:
            scheme.attack_mask("a score")
            self._rank_scores(evidence, rules)
        for name in self.scored:
            self._set_threshold(name, evidence[name], rules.get(name), tuned.get(name))
        for name, labels in class_scores.items():
            for label in labels:
                subject = Subject(role(CLASS_SCORE, name, label), positive=scheme.predictions[name][label])
                [evidence[name].class_scores[scheme.predictions[name][label]]] = self._scores({name: (subject, None)})
        return evidence, self._count(evidence)

    def add_alerts(self, evidence: Mapping[str, Evidence], matcher: Matcher) -> None:
        units, (first, last) = alerted_flows(self.aligned, self.engine), matcher.span or (0, 0)
        for name, log in matcher.logs.items():
            threshold = evidence[name].threshold
            assert threshold is not None
            evidence[name].alerts = tally_alerts(log, units, threshold, last - first)

    def _scores(self, subjects: Mapping[str, tuple[Subject, Detail | None]]) -> list[Scores]:
        """Rank scores against one truth. Rows are followed only if detectors are paired or rows clustered."""
        sizes = self.terms.sampler.cluster_sizes
        by_row = len(subjects) > 1 or sizes is not None
        ranked = [
            self.digest(replace(subject, by_row=by_row), name, detail) for name, (subject, detail) in subjects.items()
        ]
        digests = [digest for [digest], _ in ranked]
        if not by_row:
            return [Scores(digests[0], Spread.of_digest(digests[0]))]
        subject = next(iter(subjects.values()))[0]
        sums = sum_influences(
            self.aligned,
            subject,
            [ranking for _, ranking in ranked],
            [own.shifts() for own in digests],
            self.engine,
        )
        frame = digests[0].frame
        spread = Spread.of_rows(sums.products, frame) if sizes is None else Spread.of_clusters(sums, frame, sizes)
        return [Scores(digest, spread, place) for place, digest in enumerate(digests)]

    def _rank_scores(self, evidence: dict[str, Evidence], rules: Mapping[str, float | Goal]) -> None:
        subjects = {}
        for name in self.scored:
            goals = [Goal("fpr", self.terms.max_fpr), rules.get(name)]
            limits = tuple(goal for goal in goals if isinstance(goal, Goal) and not goal.on_hull)
            subjects[name] = (
                Subject(role(SCORE, name)),
                Detail(self.terms.max_fpr, limits, self._histogram_edges(name)),
            )
        for name, scores in zip(self.scored, self._scores(subjects), strict=True):
            evidence[name].scores = scores
            for by in self.slicings:
                digests, _ = self.digest(Subject(role(SCORE, name), slicing=role(BY, by)), name)
                evidence[name].slicings[by] = Slicing(self.aligned.groups[role(BY, by)].names, digests=digests)

    def _range(self, name: str) -> tuple[float, float]:
        return self.aligned.account.ranges.get(role(SCORE, name), (0.0, 1.0))

    def _is_probability(self, name: str) -> bool:
        low, high = self._range(name)
        return low >= 0 and high <= 1

    def _histogram_edges(self, name: str) -> Array:
        low, high = (0, 1) if self._is_probability(name) else self._range(name)
        share = np.arange(_HISTOGRAM_BINS + 1) / _HISTOGRAM_BINS
        return np.maximum.accumulate(low * (1 - share) + high * share).clip(low, high)

    def _set_threshold(self, name: str, own: Evidence, rule: float | Goal | None, tuned: float | None) -> None:
        assert own.scores is not None
        if isinstance(rule, Goal):
            own.rule, own.tuned_elsewhere = rule, tuned is not None
            own.threshold = self.choose(name, rule, own.scores.digest) if tuned is None else tuned
        elif rule is not None:
            own.threshold = rule
        elif name not in self.aligned.scheme.predictions and self._is_probability(name):
            own.threshold = DEFAULT

    def _count(self, evidence: dict[str, Evidence]) -> dict[tuple[str, str], Pairing]:
        scheme, groups, priced = self.aligned.scheme, self.aligned.groups, self.terms.row_prices
        cuts = {name: (name, own.threshold) for name, own in evidence.items() if own.threshold is not None}
        flagging = [
            name for name in evidence if scheme.is_attack is not None and (name in cuts or name in scheme.predictions)
        ]
        naming = [name for name in evidence if name in scheme.names_classes]
        cheapest = {
            role(name, "cheapest"): (name, self.choose(name, Goal("cost", prices=self.terms.prices)))
            for name in self.scored
            if priced
        }

        plain: list[tuple[str, ...]] = [(TRUTH, role(FLAG, name)) for name in flagging]
        plain += [(INCIDENT, ATTACK, role(FLAG, name)) for name in flagging if INCIDENT in groups]
        plain += [
            (TRUTH, *(role(PRED, name) for name in names)) for size in (1, 2) for names in combinations(naming, size)
        ]
        plain += [
            (role(BY, by), TRUTH, role(PRED, name)) for by in self.slicings for name in naming if name not in flagging
        ]
        costed: list[tuple[str, ...]] = [(ATTACK, role(FLAG, a), role(FLAG, b)) for a, b in combinations(flagging, 2)]
        costed += [(role(BY, by), ATTACK, role(FLAG, name)) for by in self.slicings for name in flagging]
        costed += [(ATTACK, role(FLAG, name)) for name in (*flagging, *cheapest) if priced]
        questions = [*map(Question, plain + costed), *(Question(roles, True) for roles in costed if priced)]
        counted = count(self.aligned, questions, cuts | cheapest, self.engine) if questions else {}

        def cells(*roles: str, priced: bool = False) -> Cells | None:
            return counted.get(Question(roles, priced))

        for name, own in evidence.items():
            flag = role(FLAG, name)
            own.flags, own.classes, own.priced = (
                cells(TRUTH, flag),
                cells(TRUTH, role(PRED, name)),
                cells(ATTACK, flag, priced=True),
            )
            if incidents := cells(INCIDENT, ATTACK, flag):
                own.incidents = groups[INCIDENT].names, incidents
            for by in self.slicings:
                slicing = own.slicings.setdefault(by, Slicing(groups[role(BY, by)].names))
                slicing.cells, slicing.priced = (
                    cells(role(BY, by), ATTACK, flag),
                    cells(role(BY, by), ATTACK, flag, priced=True),
                )
                slicing.classes = cells(role(BY, by), TRUTH, role(PRED, name))
        for key, (name, threshold) in cheapest.items():
            evidence[name].cheapest = (
                threshold,
                counted[Question(roles := (ATTACK, role(FLAG, key)))],
                counted[Question(roles, True)],
            )
        return {
            (a, b): Pairing(
                cells(ATTACK, role(FLAG, a), role(FLAG, b)),
                cells(ATTACK, role(FLAG, a), role(FLAG, b), priced=True),
                cells(TRUTH, role(PRED, a), role(PRED, b)),
            )
            for a, b in combinations(evidence, 2)
        }
