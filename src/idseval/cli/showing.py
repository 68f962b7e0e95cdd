"""The commands that show a result."""

import json as json_module
from typing import Annotated

import typer

import idseval
from idseval.cli import options as o
from idseval.cli.run import run

app = typer.Typer()

DEMO_PAGE = "idseval-demo.html"


@app.command()
def demo(seed: o.Seed = 0, json: o.Json = None, html: o.Html = None) -> None:
    """Compare two detectors on synthetic traffic. Needs no files.

    Writes idseval-demo.html, unless --html names another page or --json is -.

    \b
    Example:
      idseval demo
    """
    run("demo", seed=seed, json=json, html=DEMO_PAGE if html is None and json != "-" else html)


@app.command()
def report(
    result: Annotated[str, typer.Argument(metavar="RESULT.json", help="A result written by --json.")],
    html: o.Html = None,
    export: Annotated[
        list[str] | None,
        o.option(
            "[PART=]FILE",
            "Write tables (.md, .tex, .csv) or charts (.svg, .png, .pdf); PART picks one, such as roc. Repeatable.",
        ),
    ] = None,
) -> None:
    """Show a saved result again, as a page, tables or charts. Needs no data.

    \b
    Example:
      idseval report result.json --html report.html --export roc=roc.pdf --export summary=table.tex
    """
    run("report", result, html=html, export=export)


@app.command()
def schema() -> None:
    """Print the JSON Schema of a result.

    \b
    Example:
      idseval schema > result.schema.json
    """
    print(json_module.dumps(idseval.schema(), indent=1))
