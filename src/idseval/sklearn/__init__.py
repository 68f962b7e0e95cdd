"""scikit-learn's metric functions, on idseval's kernels: the same signatures, values and warnings."""

from idseval.sklearn.agreement import accuracy_score, balanced_accuracy_score, confusion_matrix, matthews_corrcoef
from idseval.sklearn.areas import average_precision_score, roc_auc_score
from idseval.sklearn.cost import cost_loss, cost_scorer
from idseval.sklearn.curves import precision_recall_curve, roc_curve
from idseval.sklearn.fscores import (
    f1_score,
    fbeta_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from idseval.sklearn.report import classification_report

__all__ = [
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "classification_report",
    "confusion_matrix",
    "cost_loss",
    "cost_scorer",
    "f1_score",
    "fbeta_score",
    "matthews_corrcoef",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
]
