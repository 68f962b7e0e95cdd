"""Refusals of options, and warnings of the classes that scikit-learn's users filter on."""

import inspect
import warnings
from collections.abc import Sequence

from idseval.errors import InputError, listing, quote


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}, not {quote(value)}.")


def unknown_positive(pos_label: object, labels: Sequence[object]) -> InputError:
    return InputError(f"pos_label={pos_label} is not a valid label. Name the attack among {listing(labels)}.")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    from sklearn.exceptions import UndefinedMetricWarning

    warn(message, UndefinedMetricWarning)
