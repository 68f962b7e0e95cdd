"""`NAME=VALUE`, and the lists and mappings that stand for it in Python."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from idseval.errors import InputError, listing, quote

# The sign in a rule such as fpr<=0.01 names nothing.
_NAME_AND_VALUE = re.compile(r"([^=]*)(?<![<>])=(.*)", re.DOTALL)


class Named(NamedTuple):
    """A value, with its name if it has one. `text` is what was split, since a column or path may hold the sign."""

    name: str | None
    value: Any
    text: str | None = None

    def whole(self) -> "Named":
        """As if its sign split nothing."""
        return self if self.text is None else Named(None, self.text)


def as_list(given: Any) -> list[Any]:
    """None, one value or several."""
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def as_tuple(given: object) -> tuple[object, ...]:
    """One label, or any collection of them."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return tuple(given)
    return () if given is None else (given,)


def split_name(given: object) -> Named:
    match = _NAME_AND_VALUE.fullmatch(given) if isinstance(given, str) else None
    return Named(match[1].strip(), match[2], match[0]) if match else Named(None, given)


def named_values(given: Any) -> tuple[Named, ...]:
    """From one `[NAME=]VALUE`, a list of them, or a mapping."""
    if isinstance(given, Mapping):
        return tuple(Named(str(name), value) for name, value in given.items())
    return tuple(map(split_name, as_list(given)))


def comma_pairs(text: str, what: str, example: str) -> dict[str, str]:
    """From `a=1,b=2`."""
    pairs = [split_name(part) for part in text.split(",")]
    values = {pair.name: pair.value.strip() for pair in pairs if pair.name}
    if not all(values.values()) or len({name.lower() for name in values}) < len(pairs):
        raise InputError(
            f"{what} {quote(text)} cannot be read. Write each name once, like {example}, with no other commas."
        )
    return values


def for_each(detectors: Collection[str], entries: Iterable[Named], option: str, described: str) -> dict[str, Any]:
    """The value for each detector that has one. A value with a name beats one without."""
    values: dict[str | None, Any] = {}
    for name, value, _ in entries:
        if name is not None and name not in detectors:
            raise InputError(f"{option} names {quote(name)}, but {described} are {listing(detectors)}.")
        if name in values:
            raise InputError(f"{option} is given twice for the same detector. Write NAME=VALUE once for each.")
        values[name] = value
    return {name: values.get(name, values.get(None)) for name in detectors if name in values or None in values}
