"""`baseline`: train standard models on a labelled table, and judge them on rows that they have not seen."""

from typing import Unpack

from idseval.api.report import Report, report_on
from idseval.collect.models import ModelTraining
from idseval.options.keywords import BaselineKeywords, Data, takes
from idseval.options.parsed import Options


@takes(BaselineKeywords)
def baseline(data: Data, **keywords: Unpack[BaselineKeywords]) -> Report:
    """Train on `data` and judge on `test`, or on a split of `data`. Both are paths, globs or frames."""
    options = Options.of_call("baseline", data, keywords)
    return report_on(ModelTraining.open(data, options), options)
