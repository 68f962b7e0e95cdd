"""The command line that repeats a call."""

import os
import shlex
from collections.abc import Mapping
from typing import Any

from idseval.named import as_list, split_name
from idseval.options import parsers
from idseval.options.declaration import Option, flag_of
from idseval.options.groups import OPTIONS

_WRITABLE = (str, int, float, os.PathLike)


def recorded_command(name: str, arguments: Any, keywords: Mapping[str, Any], parsed: Mapping[str, Any]) -> str | None:
    """None if no command would do the same, as when some input was in memory."""
    if not all(isinstance(argument, str | os.PathLike) for argument in as_list(arguments)):
        return None
    words = ["idseval", name, *map(os.fspath, as_list(arguments))]
    for keyword, option in OPTIONS.items():
        given = keywords.get(keyword)
        if given is None or not option.is_recorded or (isinstance(given, _WRITABLE) and given == option.default):
            continue
        if not option.metavar:
            words.append(flag_of(keyword))
        elif (texts := _texts(option, given, parsed[keyword])) is None:
            return None
        else:
            words += [word for text in texts for word in (flag_of(keyword), text)]
    return shlex.join(words)


def _texts(option: Option, given: Any, parsed: Any) -> list[str] | None:
    """What follows the option's flag, each time that it is given."""
    values = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    if not all(isinstance(value, _WRITABLE) for value in values):
        return None
    if not isinstance(given, Mapping):
        # A list that was parsed as one source is a column in memory.
        is_column = option.parse is parsers.sources and len(parsed) != len(values)
        return None if is_column or (len(values) > 1 and not option.repeats) else list(map(str, values))
    pairs = [f"{name}={value}" for name, value in given.items()]
    if [split_name(pair).name for pair in pairs] != list(map(str, given)):
        return None
    if option.repeats:
        return pairs
    return None if any("," in pair for pair in pairs) else [",".join(pairs)]
