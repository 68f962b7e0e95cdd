"""The one exception that users see, and helpers that word its messages."""

from collections.abc import Iterable


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the way out."""


def quote(value: object) -> str:
    """Show a user's value in a message: quoted, escaped and short."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:76]}..."


def listing(values: Iterable[object], most: int = 8) -> str:
    """Show the first few of a user's values, and count the rest."""
    items = list(values)
    shown = ", ".join(quote(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    """Write `1 row` or `1,200 rows`."""
    return f"{count:,.12g} {noun if count == 1 else nouns or noun + 's'}"
