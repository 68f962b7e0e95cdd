"""From each part's own codes to codes that mean the same in all parts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from idseval.align.fields import BY, CLUSTER, ID, kind_of
from idseval.align.scheme import MISSING
from idseval.engine.base import Pieces
from idseval.engine.threads import in_parallel
from idseval.read.arrays import Coded, code_type
from idseval.typedefs import Array

NO_GROUP = "(missing)"
MOST_POOLS = 10_000
"""More clusters than this are pooled at random. A pool of independent units is one too."""
_LOOSE_POOLS = 2_000
"""A row with no cluster, such as a benign flow under `attack_id`, is a unit of its own. They share the last codes."""


@dataclass(frozen=True)
class Groups:
    """The names of a column's groups, in order, and each raw value's place among them."""

    names: list[str]
    codes: dict[Any, int]

    @property
    def size(self) -> int:
        return max(self.codes.values(), default=0) + 1


def _group_name(raw: object) -> str:
    if isinstance(raw, float):
        return "" if math.isnan(raw) else str(int(raw) if raw.is_integer() else raw)
    text = "" if raw is None else str(raw).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def groups_of(name: str, values: Iterable[Any]) -> Groups:
    """Slices merge across letter case and keep blanks as a slice; other groups are ids."""
    is_slicing = kind_of(name) == BY
    names = {raw: _group_name(raw) or NO_GROUP * is_slicing for raw in values}
    fold = str.casefold if is_slicing else str
    shown = {fold(text): text for text in sorted(set(names.values()) - {""}, key=lambda text: (text.casefold(), text))}
    order = np.arange(len(shown))
    if name == CLUSTER and len(shown) > MOST_POOLS:
        order = np.random.default_rng(0).permutation(len(shown)) % MOST_POOLS
    index = dict(zip(shown, order.tolist(), strict=True))
    if name == CLUSTER and shown:
        index[""] = min(len(shown), MOST_POOLS) + _LOOSE_POOLS - 1
    return Groups(list(shown.values()), {raw: index.get(fold(text), MISSING) for raw, text in names.items()})


class Recoder:
    """Holds, for each role that is coded, its raw values' codes."""

    def __init__(self, codes: Mapping[str, dict[Any, int]], *, text_ids: bool) -> None:
        self._codes = codes
        self._types = {name: code_type(max(known.values(), default=0) + 1) for name, known in codes.items()}
        self._text_ids = text_ids
        clusters = codes.get(CLUSTER, {}).items()
        self._loose = next((code for raw, code in clusters if code >= _LOOSE_POOLS and not _group_name(raw)), None)

    def join(self, parts: list[Pieces]) -> Pieces:
        """Consecutive parts as one, in common codes."""
        return concatenate([{name: self._recode(name, piece) for name, piece in part.items()} for part in parts])

    def _recode(self, name: str, piece: Any) -> Any:
        if name == ID:
            return piece.cast(pl.String) if self._text_ids else piece
        if not isinstance(piece, Coded):
            return piece
        codes = self._codes[name]
        table = [codes.get(value, MISSING) for value in piece.values]
        narrow = self._types[name]
        if table == list(range(len(table))):
            return piece.codes.astype(narrow, copy=False)
        recoded = np.array(table, narrow).take(piece.codes)
        if name == CLUSTER and self._loose is not None:
            rows = np.flatnonzero(recoded == self._loose)
            recoded[rows] -= np.random.default_rng(0).permutation(len(rows)) % _LOOSE_POOLS
        return recoded


def concatenate(parts: list[Pieces]) -> Pieces:
    if len(parts) == 1:
        return parts[0]
    return {name: (pl.concat if name == ID else _joined)([part[name] for part in parts]) for name in parts[0]}


def _joined(arrays: list[Array]) -> Array:
    """`np.concatenate` on all cores: most of its time goes to touching new memory."""
    whole = np.empty(sum(map(len, arrays)), np.result_type(*{array.dtype for array in arrays}))
    places = np.split(whole, np.cumsum([len(array) for array in arrays[:-1]]))
    in_parallel(lambda pair: np.copyto(*pair), list(zip(places, arrays, strict=True)))
    return whole
