"""Lengths of time, in microseconds and as text."""

import re
from datetime import timedelta

from idseval.errors import InputError, quote

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
_UNITS = {"d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND}


def parse_duration(value: object, option: str) -> int:
    """Microseconds from seconds, a `timedelta`, or text such as `-3h` or `1h30m`."""
    text = str(value.total_seconds() if isinstance(value, timedelta) else value).replace(" ", "").lower()
    text = text.replace("min", "m") + "s" * text[-1:].isdigit()
    if not re.fullmatch(r"[+-]?(?:\d{1,10}(?:\.\d+)?s|\d{1,5}(?:\.\d+)?[dhm]){1,4}", text):
        raise InputError(f"{option} {quote(value)} is not a length of time. Write it like 2s, 0.5s, -3h or 1h30m.")
    size = sum(round(float(number) * _UNITS[unit]) for number, unit in re.findall(r"([\d.]+)(\w)", text))
    return -size if text.startswith("-") else size


def format_duration(micros: int) -> str:
    """The text that `parse_duration` reads, without its sign."""
    parts, rest = [], abs(micros)
    for unit in "dhm":
        count, rest = divmod(rest, _UNITS[unit])
        parts += [f"{count}{unit}"] * bool(count)
    return "".join(parts) + f"{rest / SECOND:.4g}s" * bool(rest or not parts)
