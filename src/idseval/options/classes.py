"""`--classes`."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from idseval.labels.spelling import ClassMap
from idseval.named import comma_pairs
from idseval.options.pricing import is_kdd99
from idseval.read.presets import KDD99_CATEGORIES


def parse_classes(given: Any) -> ClassMap | Literal["own"]:
    if isinstance(given, Mapping):
        return ClassMap.of(given.items())
    if is_kdd99(given):
        return ClassMap.of((name, category) for category, names in KDD99_CATEGORIES.items() for name in names)
    if isinstance(given, str) and given == "own":
        return "own"
    if isinstance(given, str) and "=" in given and not os.path.isfile(given):  # noqa: PTH113
        return ClassMap.of(comma_pairs(given, "--classes", "smurf=dos,satan=probe").items())
    from idseval.read.matrices import read_class_map

    return ClassMap.of(read_class_map(given))
