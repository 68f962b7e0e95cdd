"""Words that mean the same in every file: for labels, for column names and for rows that are no flows."""

import re

BENIGN = frozenset(
    {"normal", "benign", "good", "legit", "legitimate", "clean", "negative", "harmless", "safe", "inlier"}
    | {"nonattack", "noattack", "notattack", "nonmalicious", "notmalicious", "nonanomalous", "noanomaly"}
    | {"normaltraffic", "benigntraffic", "normalflow", "benignflow", "nointrusion", "nothreat", "noalert"}
)
ATTACK = frozenset(
    {"attack", "attacks", "malicious", "anomaly", "anomalous", "abnormal", "bad", "intrusion", "positive"}
    | {"alert", "threat", "evil", "outlier", "flagged"}
)
UNLABELLED = frozenset({"unknown", "background", "unlabelled", "unlabeled"})
BOOLEANS = {"false": 0, "no": 0, "true": 1, "yes": 1}
MISSING = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "nil", "(empty)", "\\n"})

# Column names, in the spelling of `squeeze`.
SURE_TRUTH = ("ytrue", "truth", "groundtruth", "actual", "truelabel", "actuallabel", "trueclass", "ytest")
TRUTH = (*SURE_TRUTH, "label", "labels", "class", "target")
PREDICTION = ("ypred", "pred", "predicted", "prediction", "predictions", "predictedlabel", "predictedclass")
SCORE = ("yscore", "score", "scores", "yprob", "yproba", "probability", "attackprobability", "anomalyscore")
INDEX = "(index)"

TOTALS = r"(?:grand |sub ?-?)?totals?|sum|summe|gesamt"
RULE = r"[-=_*~#+\u2014\u2500]{2,}"
NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_NO_FLOW = re.compile(rf"\s*(?:(?P<totals>{TOTALS})\s*:?|{RULE})\s*", re.IGNORECASE)

TOTALS_ROW, RULE_ROW, HEADER_ROW = "totals row", "separator row", "repeated header"


def squeeze(text: str) -> str:
    """Drop case, blanks and punctuation, so that `Flow ID` and `flow_id` are one name."""
    return re.sub(r"[\W_]+", "", text.casefold()) or text


def no_flow_reason(cell: object, column: str) -> str | None:
    """Why a label cell shows that its row is not a flow, if it does."""
    if not isinstance(cell, str):
        return None
    if match := _NO_FLOW.fullmatch(cell):
        return TOTALS_ROW if match["totals"] else RULE_ROW
    name = squeeze(cell)
    return HEADER_ROW if name == squeeze(column) and name in TRUTH + PREDICTION else None
