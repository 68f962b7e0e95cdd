"""A result, with the ways to show and to keep it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from idseval.errors import InputError
from idseval.results.model import Result
from idseval.views import export as exports
from idseval.views import json
from idseval.views.output import check_target, write_all

if TYPE_CHECKING:
    import altair
    import polars

Where: TypeAlias = str | os.PathLike[str]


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

    def table(self, name: str = "summary") -> "polars.DataFrame":
        """One of the report's tables, unrounded. A figure's interval is in the two columns after it."""
        import polars

        return polars.DataFrame(exports.table_columns(self.result, name), strict=False)

    def chart(self, name: str | None = None) -> "altair.TopLevelMixin":
        """One of the report's charts, or a sheet of all, to show in a notebook or to restyle."""
        import altair

        kind = altair.LayerChart if "layer" in (spec := exports.chart_spec(self.result, name)) else altair.ConcatChart
        chart: altair.TopLevelMixin = kind.from_dict(spec)
        return chart

    def render(self, suffix: str, part: str | None = None) -> bytes:
        """The content of a file with this suffix: of the whole report, or of the table or chart named `part`."""
        return exports.render(self.result, suffix, part)

    def save(self, path: Where, part: str | None = None) -> None:
        """Write the format that the path's suffix names, whole or not at all."""
        check_target(Path(path), self.inputs)
        write_all({Path(path): self.render(Path(path).suffix, part)})

    def _repr_html_(self) -> str:
        from idseval.views.page import framed

        return framed(self.result)

    def __rich__(self) -> Any:
        from idseval.views.terminal import draw

        return draw(self.result)

    def __repr__(self) -> str:
        from idseval.views.terminal import as_text

        return as_text(self.result)


def load(path: Where) -> Report:
    """A report from a saved JSON result."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the saved result {os.fspath(path)}: {error.strerror}.") from None
    return Report(json.decode(content, os.fspath(path)))


def report(
    result: Where | Report, *, html: Where | None = None, export: Where | Iterable[Where] | None = None
) -> Report:
    """Draw a saved result again, without its data. Each export is `FILE`, or `PART=FILE` for one table or chart."""
    found = result if isinstance(result, Report) else Report(load(result).result, (Path(result),))
    wanted = [export] if isinstance(export, str | os.PathLike) else export or []
    targets = [(path, path.suffix, part) for part, path in map(split_export, wanted)]
    if html is not None:
        targets.append((Path(html), ".html", None))
    if len({path.resolve() for path, _, _ in targets}) < len(targets):
        raise InputError("two outputs name the same file. Give each its own.")
    for path, _, _ in targets:
        check_target(path, found.inputs)
    write_all({path: found.render(suffix, part) for path, suffix, part in targets})
    return found


def split_export(export: Where) -> tuple[str | None, Path]:
    """The part and the file in `[PART=]FILE`. In `./a=b.svg` and `out/day=1/roc.svg`, the sign belongs to the path."""
    part, sign, path = export.partition("=") if isinstance(export, str) else ("", "", "")
    return (part, Path(path)) if sign and part.partition(":")[0].isidentifier() else (None, Path(export))
