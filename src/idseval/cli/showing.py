"""The commands that show a result."""

import json as json_module

import typer

import idseval
from idseval.cli import options as o
from idseval.cli.run import run

app = typer.Typer()


@app.command()
def demo(seed: o.Seed = 0, json: o.Json = None, html: o.Html = None) -> None:
    """Compare two detectors on synthetic traffic. Needs no files.

    \b
    Example:
      idseval demo
    """
    run("demo", **locals())


@app.command()
def schema() -> None:
    """Print the JSON Schema of a result.

    \b
    Example:
      idseval schema > result.schema.json
    """
    print(json_module.dumps(idseval.schema(), indent=1))
