"""Hold out the test rows that `--split` asks for."""

import numpy as np

from idseval.align.batch import ATTACK_ID
from idseval.align.recode import Groups
from idseval.errors import InputError
from idseval.options.parsers import Split
from idseval.read.series import encode_series
from idseval.training import splits
from idseval.training.dataset import Dataset
from idseval.training.tables import LabelledTables
from idseval.typedefs import Array


def chosen_split(tables: LabelledTables) -> Split | None:
    """The split, with its column as the table spells it; None if there is a test table."""
    options = tables.options
    if options.training.test:
        if options.given.keys() & {"split", "test_size"}:
            raise InputError("--test gives the test rows, so there is nothing to split. Drop --split and --test-size.")
        return None
    kind, column = options.training.split or Split()
    if kind == "time" and tables.time is None:
        raise InputError(f"which column of {tables.first.name} holds the times? Name it, as in --split time:COLUMN.")
    return Split(kind, tables.time if kind == "time" else column and tables.first.find(column))


def held_out(split: Split, data: Dataset, times: Array | None, share: float, seed: int) -> Array:
    """Whether each row is a test row."""
    if split.column is None:
        in_test = splits.stratified(data.labels.codes, share, seed)
    elif split.kind == "time":
        assert times is not None
        _check_filled(data, split.column, np.isnan(times))
        in_test = splits.latest(times, share)
    else:
        coded = encode_series(data.raw[split.column])
        groups = Groups.of(ATTACK_ID, coded.values)  # ids, in which letter case counts and which are never pooled
        codes = np.array([groups.codes[value] for value in coded.values])[coded.codes]
        _check_filled(data, split.column, codes == len(groups.names))
        in_test = splits.whole_groups(codes, share, seed)
    if not in_test.any():
        raise InputError(f"{split} leaves no row to test on. Give more rows, another --split, or --test FILE.")
    return in_test


def _check_filled(data: Dataset, column: str, is_gap: Array) -> None:
    if is_gap.any():
        place = data.place(int(is_gap.argmax()), column)
        raise InputError(f"{place}: the value is missing, and --split needs it. Fill it in, or remove the row.")
