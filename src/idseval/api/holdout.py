"""What `--split` asks for."""

from dataclasses import dataclass

import numpy as np

from idseval.align.dataset import Dataset
from idseval.align.recode import groups_of
from idseval.errors import InputError, quote
from idseval.models import splits
from idseval.read.series import encode_series
from idseval.typedefs import Array

RANDOM, TIME, GROUP = "random", "time", "group"
_DEFAULT_SHARE = 0.25


@dataclass(frozen=True)
class Split:
    kind: str
    column: str | None
    share: float

    @classmethod
    def parse(cls, split: str | None, share: float | None, *, has_test: bool) -> "Split | None":
        if has_test:
            if split is not None or share is not None:
                raise InputError(
                    "--test gives the test rows, so there is nothing to split. Drop --split and --test-size."
                )
            return None
        kind, _, column = (split or RANDOM).partition(":")
        if (kind, bool(column)) not in ((RANDOM, False), (TIME, False), (TIME, True), (GROUP, True)):
            raise InputError(f"--split {quote(split)} is not one of random, time, time:COLUMN and group:COLUMN.")
        if share is not None and not 0 < share < 1:
            raise InputError(f"--test-size is a share between 0 and 1, such as 0.25; not {share}.")
        return cls(kind, column or None, share or _DEFAULT_SHARE)

    def __str__(self) -> str:
        return "a stratified random split" if self.kind == RANDOM else f"a split by {self.kind}, on {self.column}"

    def test_rows(self, data: Dataset, times: Array | None, seed: int) -> Array:
        if self.kind == RANDOM:
            in_test = splits.stratified(data.labels.codes, self.share, seed)
        elif self.kind == TIME:
            assert times is not None
            self._check_filled(data, np.isnan(times))
            in_test = splits.latest(times, self.share)
        else:
            coded = encode_series(data.raw[str(self.column)])
            known = groups_of(GROUP, coded.values).codes
            groups = np.array([known[value] for value in coded.values])[coded.codes]
            self._check_filled(data, groups < 0)
            in_test = splits.whole_groups(groups, self.share, seed)
        if not in_test.any():
            raise InputError(f"{self} leaves no row to test on. Give more rows, another --split, or --test FILE.")
        return in_test

    def _check_filled(self, data: Dataset, is_gap: Array) -> None:
        if is_gap.any():
            place = data.place(int(is_gap.argmax()), str(self.column))
            raise InputError(f"{place}: the value is missing, and --split needs it. Fill it in, or remove the row.")
