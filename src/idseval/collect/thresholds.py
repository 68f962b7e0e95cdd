"""What `--threshold` asks of each detector."""

from collections.abc import Mapping, Sequence

from idseval.collect.tallies import Threshold
from idseval.errors import InputError
from idseval.metrics.points import ThresholdRule
from idseval.named import for_each
from idseval.options.parsed import Options


def asked_thresholds(
    options: Options, scored: Sequence[str], logs: Sequence[str] = ()
) -> dict[str, float | ThresholdRule]:
    """`scored` are the detectors with a column of scores and no predictions."""
    entries, to_cut = options.deciding.threshold, [*logs, *scored]
    if entries and not to_cut:
        raise InputError("--threshold applies to scores, and there are none. Pass them with --score.")
    asked = for_each(to_cut, entries, "--threshold", "the detectors to cut")
    for rule in asked.values():
        if isinstance(rule, ThresholdRule) and options.deciding.cost is None:
            rule.under(None, options.network)  # a rule that needs prices is refused before any row is read
    # A number with no name is meant for the columns of scores, if there are any.
    unnamed_logs = set(logs) - {entry.name for entry in entries} if scored else set()
    return {name: value for name, value in asked.items() if not (name in unnamed_logs and isinstance(value, float))}


def as_thresholds(asked: Mapping[str, float | ThresholdRule]) -> dict[str, Threshold | ThresholdRule]:
    return {name: value if isinstance(value, ThresholdRule) else Threshold(value) for name, value in asked.items()}
