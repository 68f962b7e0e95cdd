"""The files that a run is to write. They are checked before the work starts, and written together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from idseval.collect.tallies import Tallies
from idseval.errors import InputError
from idseval.options.parsed import Options
from idseval.result.model import Result
from idseval.views.export import render
from idseval.views.output import check_target, write_all


@dataclass(frozen=True)
class Targets:
    drawn: dict[Path, tuple[str, str | None]]
    """For each file that is drawn from the result, its format's suffix and its part."""
    alert_list: Path | None
    predictions: Path | None

    @classmethod
    def checked(cls, options: Options, inputs: Sequence[Path]) -> "Targets":
        output = options.output
        drawn = [(path, (path.suffix, part)) for part, path, _ in output.export]
        drawn += [(path, (suffix, None)) for path, suffix in ((output.json, ".json"), (output.html, ".html")) if path]
        paths = [*(path for path, _ in drawn), *filter(None, (options.logs.list_alerts, output.predictions))]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("two outputs name the same file. Give each a file of its own.")
        if output.predictions == Path("-"):
            raise InputError("--predictions cannot go to standard output. Give it a file of its own.")
        for path in paths:
            check_target(path, inputs)
        return cls(dict(drawn), options.logs.list_alerts, output.predictions)

    def write(self, result: Result, tallies: Tallies | None = None) -> None:
        """The lists of alerts and of predictions hold rows, which a result does not."""
        contents = {path: render(result, suffix, part) for path, (suffix, part) in self.drawn.items()}
        if self.alert_list and tallies:
            from idseval.views.alert_list import alert_list

            contents[self.alert_list] = alert_list(tallies.alerts)
        if self.predictions and tallies and tallies.training and (frame := tallies.training.predictions) is not None:
            from idseval.views.predictions import predictions_file

            contents[self.predictions] = predictions_file(frame, self.predictions)
        write_all(contents)
