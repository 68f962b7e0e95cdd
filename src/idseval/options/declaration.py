"""How an option is declared: as a field of a frozen group."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from numbers import Integral, Real
from typing import Any

from idseval.errors import InputError, quote
from idseval.named import as_list

Parser = Callable[[Any], Any]


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Option:
    """With no `metavar`, it is a switch."""

    metavar: str
    help: str
    default: object = None
    kind: type = str
    """What the command line turns its text into."""
    parse: Parser | None = None
    """From the way users write it to what the layers take. It is not called on None."""
    repeats: bool = False
    """Whether it may be given several times. Its parsed value is then a tuple, which is empty if it is not given."""
    in_python: str = ""
    """What else it takes there."""
    is_recorded: bool = True
    """Whether it can change a result, and so is part of the command that repeats a run."""
    reads_files: bool = False

    def describe(self) -> str:
        shown = f"{self.default:g}" if isinstance(self.default, float) else self.default
        return self.help if self.default is None or not self.metavar else f"{self.help} Default: {shown}."

    def parsed(self, name: str, given: Any) -> Any:
        value = self.default if given is None else given
        if value is None:
            return () if self.repeats else None
        if self.kind is not str and not isinstance(value, Integral if self.kind is int else Real):
            raise InputError(
                f"{flag_of(name)} must be a {'whole ' if self.kind is int else ''}number, not {quote(value)}."
            )
        if self.parse is not None:
            return self.parse(value)
        return tuple(as_list(value)) if self.repeats else value


def option(metavar: str, help: str, **details: Any) -> Any:
    return dataclasses.field(metadata={Option: Option(metavar, help, **details)})


def options_of(group: Any) -> dict[str, Option]:
    return {field.name: field.metadata[Option] for field in dataclasses.fields(group)}


def late(module: str, function: str) -> Parser:
    """A parser whose module needs NumPy or Polars, which `--help` must not wait for."""
    return lambda given: getattr(import_module(f"idseval.options.{module}"), function)(given)


def checked(holds: Callable[[Any], bool], complaint: str) -> Parser:
    """A parser that only refuses. `complaint` has a place for the value."""

    def check(value: Any) -> Any:
        if not holds(value):
            raise InputError(complaint.format(value))
        return value

    return check
