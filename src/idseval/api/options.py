"""Options that several functions share, from the way users write them to what the layers take."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from idseval.align.labels import ClassMap
from idseval.errors import InputError, listing, quote
from idseval.metrics.cost import CostMatrix, Network, Prices
from idseval.read import presets, words
from idseval.read.arrays import is_pandas
from idseval.statistics.intervals import check_resamples
from idseval.statistics.sampler import Sampler
from idseval.typedefs import Array, Label

if TYPE_CHECKING:
    from idseval.results.evidence import Terms
    from idseval.results.model import CostSetting

KDD99 = "kdd99"


@dataclass(frozen=True)
class Cost:
    """`outcomes` holds a price, or the name of a column of prices, for fp and fn, and perhaps tp and tn."""

    outcomes: dict[str, Any] = field(default_factory=dict)
    matrix: CostMatrix | None = None

    @property
    def columns(self) -> dict[str, str]:
        return {outcome: price for outcome, price in self.outcomes.items() if isinstance(price, str)}

    def prices(self, benign: Sequence[Label] = ()) -> Prices | None:
        """For attack against benign. With prices from columns, the rows carry them, and these are 1."""
        if self.matrix is not None:
            return self.matrix.binary(benign)
        return None if not self.outcomes else Prices(1, 1) if self.columns else Prices.checked(**self.outcomes)

    def setting(self, benign: Sequence[Label] = ()) -> "CostSetting | None":
        from idseval.results.measures import number, numbers
        from idseval.results.model import CostSetting

        if self.matrix is not None and self.prices(benign) is None:
            return CostSetting(labels=self.matrix.labels, matrix=numbers(self.matrix.prices))
        prices = self.prices(benign)
        outcomes = self.outcomes if self.columns or prices is None else vars(prices)
        shown: dict[str, Any] = {
            name: price if isinstance(price, str) else number(price)
            for name, price in outcomes.items()
            if price or name in ("fp", "fn")
        }
        return CostSetting(**shown) if shown else None


def number_or_text(value: Any) -> Any:
    return float(value.replace(",", ".")) if isinstance(value, str) and words.NUMBER.fullmatch(value.strip()) else value


def parse_cost(cost: Any) -> Cost:
    """From `fp=10,fn=1`, `kdd99`, a path, a mapping of outcomes, or a labelled matrix as a frame or mapping."""
    if cost is None:
        return Cost()
    if isinstance(cost, str) and cost.lower() == KDD99:
        return Cost(matrix=CostMatrix(list(presets.KDD99_CATEGORIES), np.array(presets.KDD99_COSTS, np.float64)))
    if isinstance(cost, str) and "=" in cost and not Path(cost).is_file():
        cost = parse_pairs(cost, "--cost", "fp=10,fn=1")
    if isinstance(cost, str | os.PathLike):
        if not Path(cost).exists():
            raise InputError(f"--cost {quote(os.fspath(cost))} is not prices like fp=10,fn=1, nor kdd99, nor a file.")
        from idseval.read.matrices import read_matrix

        found = read_matrix(cost)
        return Cost(matrix=CostMatrix.labelled(found.rows, found.columns, found.values))
    if is_pandas(cost):
        return Cost(matrix=CostMatrix.labelled(list(cost.index), list(cost.columns), cost.to_numpy(np.float64)))
    if not isinstance(cost, Mapping) or not cost:
        raise InputError("--cost needs prices like fp=10,fn=1, kdd99, or a matrix with labels.")
    if all(isinstance(row, Mapping) for row in cost.values()):
        labels = list(dict.fromkeys(label for row in cost.values() for label in (*cost, *row)))
        prices = [
            [row.get(label, 0 if label == actual else np.nan) for label in labels] for actual, row in cost.items()
        ]
        return Cost(matrix=CostMatrix.labelled(list(cost), labels, np.array(prices, np.float64)))
    outcomes = {str(name).lower(): number_or_text(price) for name, price in cost.items()}
    if not {"fp", "fn"} <= outcomes.keys() <= {"fp", "fn", "tp", "tn"}:
        raise InputError(f"--cost needs a price for both fp and fn, as in fp=10,fn=1, but has {listing(outcomes)}.")
    parsed = Cost(outcomes)
    if parsed.columns and len(outcomes) > 2:
        raise InputError("with prices from a column, --cost takes only fp and fn.")
    Prices.checked(**(outcomes | dict.fromkeys(parsed.columns, 1)))
    return parsed


def parse_pairs(text: str, what: str, example: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    parsed = {name.strip().lower(): value.strip() for name, _, value in pairs}
    if not all(parsed.values()) or len(parsed) < len(pairs):
        raise InputError(
            f"{what} {quote(text)} cannot be read. Write each name once, like {example}, with no commas in numbers."
        )
    return parsed


def classes_for(cost: Any, classes: Any) -> Any:
    """The contest's prices imply its categories, unless others are given."""
    return KDD99 if classes is None and isinstance(cost, str) and cost.lower() == KDD99 else classes


def parse_classes(classes: Any) -> ClassMap | None:
    """From `kdd99`, a path, or a mapping of attack names to categories."""
    if classes is None:
        return None
    if isinstance(classes, Mapping):
        return ClassMap.of(classes.items())
    if isinstance(classes, str) and classes.lower() == KDD99:
        return ClassMap.of((name, category) for category, names in presets.KDD99_CATEGORIES.items() for name in names)
    from idseval.read.matrices import read_class_map

    return ClassMap.of(read_class_map(classes))


@dataclass(frozen=True)
class Judging:
    """The options that say how tallies are judged, checked before any row is read."""

    cost: Cost
    network: Network
    max_fpr: float = 0.01
    beta: float = 2.0
    resamples: int = 2_000
    seed: int = 0

    def __post_init__(self) -> None:
        check_resamples(self.resamples)
        if not 0 < self.max_fpr <= 1:
            raise InputError(f"--max-fpr must be above 0 and at most 1, not {self.max_fpr}.")
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")

    def terms(self, benign: Sequence[Label] = (), cluster_sizes: Array | None = None) -> "Terms":
        from idseval.results.evidence import Terms

        sampler, cost = Sampler(self.resamples, self.seed, cluster_sizes), self.cost
        return Terms(
            sampler,
            cost.prices(benign),
            cost.matrix,
            bool(cost.columns),
            self.network,
            self.max_fpr,
            self.beta,
        )


def as_list(value: Any) -> list[Any]:
    """One value or several."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def paths_among(*options: Any) -> list[Path]:
    """The files that these options name, so that no output overwrites them."""
    named = (value for option in options for value in as_list(option) if isinstance(value, str | os.PathLike))
    return [Path(value) for value in named if os.path.isfile(value)]  # noqa: PTH113


def command_line(function: Any, arguments: Any, options: Mapping[str, Any]) -> str | None:
    """The command that repeats a call, or None if some input was in memory. Outputs are not part of it."""
    parts = [function.__name__, *as_list(arguments)]
    for name, value in options.items():
        if (
            name not in function.__kwdefaults__
            or name in ("json", "html", "list_alerts", "memory", "scheduler")
            or value is function.__kwdefaults__[name]
        ):
            continue
        if isinstance(value, Mapping):
            if not all(isinstance(own, str | int | float | os.PathLike) for own in value.values()):
                return None
            pairs = [f"{key}={own}" for key, own in value.items()]
            value = ",".join(pairs) if name == "cost" else pairs
        elif (
            isinstance(value, list | tuple)
            and not all(isinstance(own, str | os.PathLike) for own in value)
            and name != "benign"
        ):
            return None
        for own in as_list(value):
            if not isinstance(own, str | int | float | os.PathLike):
                return None
            if own != function.__kwdefaults__[name]:
                parts += [f"--{name.replace('_', '-')}", *[str(own)] * (own is not True or name == "benign")]
    if not all(isinstance(part, str | os.PathLike) for part in parts):
        return None
    return shlex.join(["idseval", *map(os.fspath, parts)])
