"""The commands. Each passes its options, under the same names, to the public function of its name."""

from typing import Annotated

import typer

import idseval
from idseval.cli import judging, research, showing

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for group in (judging, research, showing):
    app.add_typer(group.app)


def _version(asked: bool) -> None:
    if asked:
        print(f"idseval {idseval.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_version)] = False,
) -> None:
    """Which intrusion detector is better, at what threshold, at what cost, and how sure can you be?

    \b
    Examples:
      idseval demo
      idseval evaluate flows.csv --truth label --score A=model_a --score B=model_b --cost fp=10,fn=1
      idseval counts A:tp=97,fp=3,fn=3,tn=897 B:tp=74,fp=0,fn=26,tn=900 --cost fp=10,fn=1

    Exit status: 0 done, 1 a requirement failed, 2 bad input or usage.
    """
