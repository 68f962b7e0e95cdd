"""`evaluate`: judge detectors against labelled flows."""

from typing import Unpack

from idseval.api.report import Report, report_on
from idseval.collect.tables import open_evaluation
from idseval.options.keywords import Data, EvaluateKeywords, takes
from idseval.options.parsed import Options


@takes(EvaluateKeywords)
def evaluate(data: Data, **keywords: Unpack[EvaluateKeywords]) -> Report:
    """Judge one or more detectors against the truth in `data`: paths, globs, a frame or a mapping of columns."""
    options = Options.of_call("evaluate", data, keywords)
    return report_on(open_evaluation(data, options), options)
