"""The parts of a result that come from an alert log."""

from idseval.results.values import Number, Value


class Alerts(Value, frozen=True):
    """What became of every alert. The other five counts add up to `total`."""

    total: int
    matched: int
    unlabelled: int
    ambiguous: int
    unmatched: int
    unreadable: int


class RuleResult(Value, frozen=True):
    """One rule's alerts, the attack and benign flows that it flags, and the attacks that no other rule finds."""

    rule: str
    message: str
    alerts: int
    true_flows: Number
    false_flows: Number
    only_attacks: list[str]
    cost_without: Number | None = None
