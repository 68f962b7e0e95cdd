"""Which columns a model may not learn from, and why."""

import re

import numpy as np
import polars as pl

from idseval.read import words
from idseval.read.table import Table
from idseval.typedefs import Array

IDENTIFIER, SECOND_LABEL, TIME = "identifier", "second label", "time"
TIME_NAMES = ("timestamp", "time", "ts", "start", "starttime", "stime", "date", "datetime")

_END = r"(?:src|source|dst|dest|destination|orig|resp|client|server)"
_BY_NAME = {
    TIME: rf"{'|'.join(TIME_NAMES)}|end|endtime|ltime|lasttime|firstseen|lastseen",
    IDENTIFIER: (
        r"index|row|unnamed\d+|u?u?id|(?:flow|row|record|session|conn|connection|community|host|user|event|seq)id"
        rf"|host(?:name)?|{_END}|{_END}?(?:ip|ipv[46]|mac|addr|address|ipaddr|ipaddress)|{_END}host|[sd]addr"
        r"|(?:s|src|source)port|id(?:orig[hp]|resph)"
    ),
    SECOND_LABEL: (
        rf"{'|'.join((*words.TRUTH, *words.PREDICTION))}|y|.*label(?:s|\d+)?|label.*|(?:sub|attempted)?category"
        r"|difficulty|(?:is)?(?:attack|malicious|anomaly|intrusion|benign|normal|threat)"
        r"(?:cat|category|subcategory|type|name|class|family|id|flag)?"
    ),
}
_LIKE = {
    IDENTIFIER: r"^(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[\da-fA-F]{0,4}:){3,7}[\da-fA-F]{0,4})\b",
    TIME: r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(?:[ T]|$)",
}
_ROWS_TO_TELL = 50
"""With fewer rows, an honest column can look like an identifier or a label by chance."""


def by_name(table: Table) -> dict[str, str]:
    """Columns whose names, or the data set's preset, rule them out."""
    reasons = {}
    for column in table.columns:
        name = words.squeeze(column)
        if reason := next((reason for reason, names in _BY_NAME.items() if re.fullmatch(names, name)), None):
            reasons[column] = reason
    if preset := table.preset:
        reasons = dict.fromkeys(table.among(preset.not_features), IDENTIFIER) | reasons
        reasons |= dict.fromkeys(table.among(filter(None, (preset.truth, preset.category))), SECOND_LABEL)
    return reasons


def by_content(values: pl.Series) -> str | None:
    """Why a column's values rule it out, if they do: addresses, times, a row counter, or text that hardly repeats."""
    if values.null_count() == len(values):
        return "empty"
    if values.dtype != pl.String:
        counts_rows = len(values) >= _ROWS_TO_TELL and (values.head(2).diff() == 1).any() and not values.has_nulls()
        return IDENTIFIER if counts_rows and (values.diff() == 1).all() else None
    distinct = values.unique().drop_nulls()
    for reason, pattern in _LIKE.items():
        if 2 * distinct.str.contains(pattern).sum() > len(distinct):
            return reason
    return IDENTIFIER if len(values) >= _ROWS_TO_TELL and 2 * len(distinct) > len(values) else None


def restates_label(values: pl.Series, is_attack: Array) -> bool:
    """Whether one value marks exactly the benign rows, in a column of names or of a few whole codes."""
    if len(values) < _ROWS_TO_TELL or is_attack.all() or not is_attack.any():
        return False
    marks = values.eq_missing(values[int(is_attack.argmin())]).to_numpy()
    if not np.array_equal(marks, ~is_attack):
        return False
    distinct = values.unique().drop_nulls()
    return values.dtype == pl.String or bool(distinct.is_in(list(map(float, range(-1, len(distinct) + 1)))).all())
