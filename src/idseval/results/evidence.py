"""What a run hands over for judging: its tallies, and the terms on which they are judged."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from idseval.metrics.binary import METRICS, Counts, Metric, f_beta
from idseval.metrics.cost import CostMatrix, Network, Prices
from idseval.metrics.digest import Digest
from idseval.metrics.points import Goal
from idseval.statistics.ranks import Spread
from idseval.statistics.sampler import Sampler
from idseval.tally.cells import Cells
from idseval.typedefs import Array, Label

if TYPE_CHECKING:  # it needs Polars, which bare counts do not
    from idseval.tally.alerts import AlertTally


@dataclass(frozen=True)
class Terms:
    """With prices from columns, `prices` is 1 for both errors and applies to the priced tallies."""

    sampler: Sampler
    prices: Prices | None = None
    matrix: CostMatrix | None = None
    row_prices: bool = False
    network: Network = field(default_factory=Network)
    max_fpr: float = 0.01
    beta: float = 2.0

    @property
    def metrics(self) -> dict[str, Metric]:
        return METRICS | {f"f{self.beta:g}": f_beta(self.beta)}

    @property
    def fixed_prices(self) -> Prices | None:
        return None if self.row_prices else self.prices

    @property
    def projects(self) -> bool:
        return self.network != Network()


@dataclass
class Slicing:
    """One detector's tallies by slice: `cells` by slice, truth and flag; `priced` likewise; and rankings."""

    names: list[str]
    cells: Cells | None = None
    priced: Cells | None = None
    digests: list[Digest] | None = None
    classes: Cells | None = None
    """By slice, true and predicted label, where no label is known to be benign."""


@dataclass
class Scores:
    """A ranking, and the detector's place in the covariances of all that were ranked with it."""

    digest: Digest
    spread: Spread
    place: int = 0


@dataclass
class Evidence:
    """One detector's tallies. Those that do not apply are None. All have the cluster as their last axis."""

    labels: list[Label]
    is_attack: Array | None
    flags: Cells | None = None
    """By true label and flag."""
    priced: Cells | None = None
    """By attack and flag, in rows' prices."""
    classes: Cells | None = None
    """By true and predicted label."""
    incidents: tuple[list[str], Cells] | None = None
    """By whole attack, attack and flag."""
    slicings: dict[str, Slicing] = field(default_factory=dict)
    scores: Scores | None = None
    class_scores: dict[int, Scores] = field(default_factory=dict)
    threshold: float | None = None
    rule: Goal | None = None
    tuned_elsewhere: bool = False
    cheapest: tuple[float, Cells, Cells] | None = None
    """With rows' prices: the cheapest threshold, and the plain and priced tallies there."""
    alerts: "AlertTally | None" = None

    @cached_property
    def binary(self) -> Cells | None:
        """By attack and flag."""
        if self.flags is None or self.is_attack is None:
            return None
        truth, flag, _ = self.flags.keys
        return self.flags.regroup([self.is_attack[truth], flag], (2, 2))

    @cached_property
    def counts(self) -> Counts | None:
        return None if self.binary is None else Counts.of(self.binary.dense())


@dataclass
class Pairing:
    """Two detectors' joint tallies: by truth, a's outcome and b's outcome."""

    flags: Cells | None = None
    priced: Cells | None = None
    classes: Cells | None = None
