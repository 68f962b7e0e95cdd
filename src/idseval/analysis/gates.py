"""All of a run's gates, and the sentence that says whether they hold."""

from collections.abc import Iterator, Sequence

from idseval.analysis.no_worse import NoWorseThan
from idseval.analysis.requirements import Run, check_rule
from idseval.errors import InputError, plural
from idseval.options.groups import Gates
from idseval.result.model import Finding, Requirement
from idseval.result.phrases import apart

_MOST_FAILURES = 3


def check_gates(gates: Gates, run: Run) -> tuple[list[Requirement], list[Finding]]:
    requirements = [requirement for rule in gates.require for requirement in check_rule(rule, run)]
    if gates.no_worse_than is None:
        if gates.margin:
            raise InputError("--margin says how much worse than a saved result will do. Name one with --no-worse-than.")
        return requirements, []
    guard = NoWorseThan(gates.no_worse_than, run, dict(gates.margin))
    return [*requirements, *guard.requirements()], guard.notes()


def gate_verdict(requirements: Sequence[Requirement]) -> Iterator[str]:
    if failures := [_failure(requirement) for requirement in requirements if not requirement.passed]:
        more = f"; and {len(failures) - _MOST_FAILURES:,} more" if len(failures) > _MOST_FAILURES else ""
        yield f"The gate FAILED: {'; '.join(failures[:_MOST_FAILURES])}{more}."
    elif requirements:
        yield f"The gate passed: {plural(len(requirements), 'requirement')} met."


def _failure(requirement: Requirement) -> str:
    subject = requirement.detector or "the run"
    if requirement.value is None or requirement.limit is None:
        return f"{subject} does not meet {requirement.text} ({requirement.reason})"
    if requirement.reason:
        return f"{subject} {requirement.reason}"
    value, limit = apart(requirement.value, requirement.limit)
    return f"{subject} does not meet {requirement.text} ({value} against {limit})"
