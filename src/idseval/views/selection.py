"""The part of a result that a drawing has room for."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from idseval.result.model import CostRange, Detector, Result
from idseval.views.text import printable


class Limits(NamedTuple):
    """The most that is drawn: of detectors, rows in a table or chart, classes, and letters in a name or a text."""

    detectors: int = 8
    rows: int = 40
    classes: int = 40
    slicings: int = 6
    name: int = 60
    text: int = 2000
    curves: bool = True


def clipped(text: object, most: int) -> str:
    """Printable and short. A checksum keeps apart long names that begin alike."""
    whole = str(text)
    shown = printable(whole[: most + 1])
    if len(shown) <= most:
        return shown
    return f"{shown[: most - 5]}…{zlib.crc32(whole.encode(errors='replace')) & 0xFFFF:04x}"


def interleaved(rankings: Iterable[Iterable[str]]) -> list[str]:
    """Several rankings as one: everyone's first, then everyone's second, and so on."""
    return [name for name in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))) if name is not None]


@dataclass(frozen=True)
class Selection:
    """`detectors` are those that are drawn, in the user's order; `ranking` has all, by comparisons won."""

    result: Result
    limits: Limits
    detectors: Mapping[str, Detector]
    ranking: list[str]

    @classmethod
    def of(cls, result: Result, limits: Limits) -> "Selection":
        wins = Counter(pair.better for pair in result.comparisons)
        ranking = sorted(result.detectors, key=lambda name: -wins[name])
        kept = set(ranking[: limits.detectors])
        return cls(
            result, limits, {name: detector for name, detector in result.detectors.items() if name in kept}, ranking
        )

    def short(self, name: object) -> str:
        return clipped(name, self.limits.name)

    def place(self, name: str) -> int | None:
        """What gives a detector the same colour and shape everywhere."""
        return list(self.detectors).index(name) if name in self.detectors else None

    @property
    def slicings(self) -> list[str]:
        return list(
            dict.fromkeys(
                by for detector in self.detectors.values() for by, slices in detector.slices.items() if slices
            )
        )

    def cost_ranges(self, tuned: bool) -> list[CostRange]:
        return self.result.tuned_cost_ranges if tuned else self.result.cost_ranges
