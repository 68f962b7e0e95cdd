"""A result, with the ways to show and to keep it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from idseval.errors import InputError
from idseval.results.model import Result
from idseval.views import json
from idseval.views.output import check_target, write_all


@dataclass(frozen=True, repr=False)
class Report:
    """What every command returns. `result` has the fields of the JSON, as frozen objects."""

    result: Result
    inputs: tuple[Path, ...] = field(default=(), compare=False)
    """The files that were read, which `save` never overwrites."""

    @property
    def verdict(self) -> str:
        return " ".join(self.result.verdict)

    @property
    def passed(self) -> bool:
        """Whether every requirement holds."""
        return all(requirement.passed for requirement in self.result.requirements)

    def to_dict(self) -> dict[str, Any]:
        return json.to_dict(self.result)

    def to_json(self) -> str:
        return json.encode(self.result).decode()

    def render(self, suffix: str) -> bytes:
        """The content of a file with this suffix."""
        if suffix.lower() == ".json":
            return json.encode(self.result)
        raise InputError(f"cannot write a {suffix or 'suffixless'} file. Use .json.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the path's suffix names, whole or not at all."""
        check_target(Path(path), self.inputs)
        write_all({Path(path): self.render(Path(path).suffix)})

    def __rich__(self) -> Any:
        from idseval.views.terminal import draw

        return draw(self.result)

    def __repr__(self) -> str:
        from idseval.views.terminal import as_text

        return as_text(self.result)


def load(path: str | os.PathLike[str]) -> Report:
    """A report from a saved JSON result."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the saved result {os.fspath(path)}: {error.strerror}.") from None
    return Report(json.decode(content, os.fspath(path)))
