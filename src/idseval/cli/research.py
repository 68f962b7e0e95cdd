"""The commands that look at data sets and train baselines."""

from typing import Annotated

import typer

from idseval.cli import options as o
from idseval.cli.run import run

app = typer.Typer()

Test = Annotated[list[str] | None, o.option("FILE", "The test rows, with the same columns. Repeatable.")]
Model = Annotated[
    list[str] | None,
    o.option("NAME", "gnb (the default), logistic, forest, boosting, never, always, chance, or all. Repeatable."),
]
Split = Annotated[
    str | None, o.option("random|time[:COLUMN]|group:COLUMN", "How to hold rows out without --test. Default: random.")
]
TestSize = Annotated[float | None, o.option("P", "The share of rows that a split holds out. Default: 0.25.")]
Predictions = Annotated[str | None, o.option("FILE", "Write each test row's truth and predictions, for evaluate.")]
Classes = Annotated[
    str | None, o.option("kdd99|own|FILE", "Predict these categories; own takes the labels as they are.")
]
Ignore = Annotated[list[str] | None, o.option("COLUMN", "Not a feature. Repeatable.")]
Feature = Annotated[
    list[str] | None, o.option("COLUMN", "A feature, though it looks like an id or a label. Repeatable.")
]
Time = Annotated[str | None, o.option("COLUMN", "The time of each row, if the data set does not say.")]
Missing = Annotated[str, o.option("error|drop", "What to do with a row that has no label. Default: error.")]


@app.command()
def baseline(
    data: Annotated[list[str], typer.Argument(metavar="TRAIN...", help="Files or globs with features and labels.")],
    test: Test = None,
    model: Model = None,
    split: Split = None,
    test_size: TestSize = None,
    predictions: Predictions = None,
    truth: o.Truth = None,
    category: o.Category = None,
    benign: o.Benign = None,
    positive: o.Positive = None,
    classes: Classes = None,
    ignore: Ignore = None,
    feature: Feature = None,
    time: Time = None,
    time_format: o.TimeFormat = None,
    missing: Missing = "error",
    cost: o.Cost = None,
    base_rate: o.BaseRate = None,
    flows_per_day: o.FlowsPerDay = None,
    by: o.By = None,
    cluster: o.Cluster = None,
    weight: o.Weight = None,
    max_fpr: o.MaxFpr = 0.01,
    beta: o.Beta = 2.0,
    resamples: o.Resamples = 2000,
    seed: o.Seed = 0,
    require: o.Require = None,
    no_worse_than: o.NoWorseThan = None,
    json: o.Json = None,
    html: o.Html = None,
) -> None:
    """Train standard models, and judge them on rows that they have not seen.

    \b
    Examples:
      idseval baseline kddcup.data_10_percent.gz --test corrected.gz --model gnb --cost fp=10,fn=1
      idseval baseline kddcup.data_10_percent.gz --test corrected.gz --model all --cost kdd99
      idseval baseline flows.csv --model forest --split group:host --predictions predictions.csv
    """
    run("baseline", **locals())


@app.command()
def audit(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Files or globs with features and labels.")],
    test: Test = None,
    truth: o.Truth = None,
    category: o.Category = None,
    benign: o.Benign = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    ignore: Ignore = None,
    feature: Feature = None,
    time: Time = None,
    time_format: o.TimeFormat = None,
    missing: Missing = "error",
    json: o.Json = None,
    html: o.Html = None,
) -> None:
    """Find what would make a score on a data set meaningless: copies, conflicts and leaks.

    \b
    Examples:
      idseval audit kddcup.data_10_percent.gz --test corrected.gz
      idseval audit flows.csv --truth verdict --ignore sensor
    """
    run("audit", **locals())
