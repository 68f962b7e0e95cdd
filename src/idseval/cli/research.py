"""The commands that look at data sets and train baselines."""

import typer

app = typer.Typer()
