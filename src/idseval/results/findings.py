"""What a reader must know before trusting the figures, in plain words."""

from collections.abc import Iterator, Mapping

from idseval.errors import plural
from idseval.metrics.binary import METRICS, Counts
from idseval.results.compare import same_truth
from idseval.results.evidence import Evidence, Terms
from idseval.results.model import Detector, Finding, Rows
from idseval.results.phrases import amount, figure, joined, percent
from idseval.statistics.sampler import effective_units

_FEW_ATTACKS = 30
_FEW_CLUSTERS = 20

Remark = tuple[str, str]


def findings(
    rows: Rows, detectors: Mapping[str, Detector], evidence: Mapping[str, Evidence], terms: Terms
) -> list[Finding]:
    found = [
        Finding(code, f"{name} {message}", name)
        for name, detector in detectors.items()
        for remarks in (_of_counts, _of_classes, _of_scores)
        for code, message in remarks(detector, evidence[name], terms)
    ]
    return found + [Finding(*remark) for remark in _of_data(rows, evidence, terms)]


def _of_counts(detector: Detector, evidence: Evidence, terms: Terms) -> Iterator[Remark]:
    if (counts := evidence.counts) is None:
        return
    accuracy = percent(METRICS["accuracy"](counts))
    if counts.attacks and not counts.tp:
        yield (
            "detects_nothing",
            f"detects nothing: it finds none of {plural(counts.attacks, 'attack flow')}, though its accuracy is "
            f"{accuracy}.",
        )
    elif counts.benign and not counts.passed:
        yield (
            "flags_everything",
            f"flags every flow, so its accuracy of {accuracy} is only the share of attacks.",
        )
    elif counts.attacks and (worse := _against_doing_nothing(counts, evidence, terms)):
        yield "no_better_than_nothing", f"does no better than flagging nothing: {worse}."
    if terms.fixed_prices and counts.benign and counts.passed and counts.attacks:
        cost, trivial = (
            terms.fixed_prices(counts),
            terms.fixed_prices(Counts(0, counts.benign, 0, counts.attacks)),
        )
        if cost >= trivial:
            yield (
                "no_better_than_everything",
                f"does no better than flagging everything: it costs {amount(cost)} against {amount(trivial)}.",
            )
    if counts.tp and (never := [label for label, attack in detector.by_attack.items() if not attack.detected]):
        yield "attack_never_found", f"never finds {joined(never)}."
    if counts.benign and not counts.fp and counts.tp and (high := detector.metrics["fpr"].high) is not None:
        yield (
            "no_false_alarms",
            f"raised no false alarm in {plural(counts.benign, 'benign flow')}. That is not a zero rate: it "
            f"could be {percent(high)}.",
        )


def _against_doing_nothing(counts: Counts, evidence: Evidence, terms: Terms) -> str | None:
    if terms.prices is not None:
        paid = counts if evidence.priced is None else Counts.of(evidence.priced.dense())
        cost, trivial = terms.prices(paid), terms.prices(Counts(paid.benign, 0, paid.attacks, 0))
        return f"it costs {amount(cost)} against {amount(trivial)}" if cost >= trivial else None
    if counts.fp < counts.tp:
        return None
    return f"its accuracy is {percent(METRICS['accuracy'](counts))} against {percent(counts.benign / counts.total)}"


def _of_classes(detector: Detector, evidence: Evidence, terms: Terms) -> Iterator[Remark]:
    if (classes := detector.classes) is None:
        return
    accuracy = percent(classes.metrics["accuracy"].value or 0)
    if never := [label for label, own in classes.per_class.items() if own.support and not own.counts.tp]:
        yield (
            "class_never_found",
            f"never gets {joined(never)} right, though its accuracy over classes is {accuracy}.",
        )
    for metric, labels in classes.counted_as_zero.items():
        yield (
            "undefined_in_average",
            f"has no {metric} for {joined(labels)}; macro and weighted averages count that as 0.",
        )


def _of_scores(detector: Detector, evidence: Evidence, terms: Terms) -> Iterator[Remark]:
    if evidence.scores is None:
        return
    if (auc := evidence.scores.digest.roc_auc) < 0.5:
        yield (
            "inverted_scores",
            f"ranks attacks below benign flows (AUC {figure(auc)}, under one half). If low scores mean attack, "
            "negate them.",
        )
    if evidence.flags is None:
        yield (
            "no_threshold",
            "has scores outside 0 to 1, so it has no default threshold and no counts. Set one with --threshold.",
        )
    if detector.optimistic:
        yield (
            "optimistic_threshold",
            f"has its threshold chosen ({detector.threshold_rule}) on the rows that it is measured on, so its "
            "figures are optimistic. Choose it on other rows with --tune-on.",
        )


def _of_data(rows: Rows, evidence: Mapping[str, Evidence], terms: Terms) -> Iterator[Remark]:
    if rows.left_out:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in rows.left_out.items())
        yield "rows_left_out", f"Left out for all detectors: {reasons}."
    if all(own.is_attack is None for own in evidence.values()):
        yield (
            "no_benign_class",
            "No label is known to be benign, so there is only the matrix of classes. For misses and false "
            "alarms, name one with --benign.",
        )
    if counts := [own.counts for own in evidence.values() if own.counts is not None]:
        if not same_truth(counts):
            yield (
                "different_flows",
                "The detectors' counts hold different numbers of attacks or benign flows, so they were not "
                "measured on the same flows. Compare rates, not totals.",
            )
        elif not counts[0].attacks or not counts[0].benign:
            yield (
                "one_class",
                f"There are no {'benign flows' if counts[0].attacks else 'attacks'}, so some metrics are undefined.",
            )
        elif counts[0].attacks < _FEW_ATTACKS:
            yield "few_attacks", f"With only {plural(counts[0].attacks, 'attack flow')}, intervals are wide."
    if (sizes := terms.sampler.cluster_sizes) is not None:
        units = min(effective_units(own) for own in sizes if own.any())
        if units < _FEW_CLUSTERS:
            yield (
                "few_clusters",
                f"Attacks or benign flows rest on clusters that are worth only {units:.0f} of equal size, so "
                "intervals are wide and rough.",
            )
