"""The commands that judge detectors."""

from typing import Annotated

import typer

from idseval.cli import options as o
from idseval.cli.run import run

app = typer.Typer()


@app.command()
def evaluate(
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA...", help="Files or globs with the truth; - is standard input."),
    ],
    truth: o.Truth = None,
    pred: o.Pred = None,
    score: o.Score = None,
    class_scores: o.ClassScores = None,
    alerts: o.Alerts = None,
    windows: o.Windows = None,
    id: o.Id = None,
    category: o.Category = None,
    attack_id: o.AttackId = None,
    missing: o.Missing = "error",
    time_format: o.TimeFormat = None,
    timezone: o.Timezone = None,
    truth_timezone: o.TruthTimezone = None,
    clock_offset: o.ClockOffset = None,
    year: o.Year = None,
    twelve_hour: o.TwelveHour = False,
    tolerance: o.Tolerance = "1s",
    flow_columns: o.FlowColumns = None,
    allow_unmatched: o.AllowUnmatched = False,
    benign: o.Benign = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    cost: o.Cost = None,
    threshold: o.Threshold = None,
    tune_on: o.TuneOn = None,
    base_rate: o.BaseRate = None,
    flows_per_day: o.FlowsPerDay = None,
    by: o.By = None,
    max_fpr: o.MaxFpr = 0.01,
    beta: o.Beta = 2.0,
    cluster: o.Cluster = None,
    weight: o.Weight = None,
    resamples: o.Resamples = 2000,
    seed: o.Seed = 0,
    require: o.Require = None,
    no_worse_than: o.NoWorseThan = None,
    json: o.Json = None,
    html: o.Html = None,
    list_alerts: o.ListAlerts = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
) -> None:
    """Judge detectors against labelled flows.

    \b
    Examples:
      idseval evaluate results.csv                  # columns y_true, and y_pred or y_score
      idseval evaluate corrected.gz --pred NB=nb.txt --pred RF=rf.txt --cost fp=10,fn=1
      idseval evaluate test.csv --score model --threshold 'fpr<=0.01' --tune-on validation.csv
      idseval evaluate flows.csv --score scores.csv:p --id id --cluster host --require 'recall.low>=0.9'
      idseval evaluate truth.csv --alerts old=A/eve.json --alerts new=B/eve.json --cost fp=10,fn=1
    """
    run("evaluate", **locals())


@app.command()
def counts(
    detectors: Annotated[
        list[str],
        typer.Argument(metavar="DETECTOR...", help="NAME:tp=..,fp=..,fn=..,tn=.. or NAME=matrix.csv, rows actual."),
    ],
    benign: o.Benign = None,
    positive: o.Positive = None,
    classes: o.Classes = None,
    cost: o.Cost = None,
    base_rate: o.BaseRate = None,
    flows_per_day: o.FlowsPerDay = None,
    beta: o.Beta = 2.0,
    resamples: o.Resamples = 2000,
    seed: o.Seed = 0,
    require: o.Require = None,
    no_worse_than: o.NoWorseThan = None,
    json: o.Json = None,
    html: o.Html = None,
) -> None:
    """Judge detectors from their counts, or from a paper's table.

    \b
    Examples:
      idseval counts A:tp=97,fp=3,fn=3,tn=897 B:tp=74,fp=0,fn=26,tn=900 --cost fp=10,fn=1
      idseval counts winner=matrix.csv --cost kdd99
    """
    options = dict(locals())
    run("counts", *options.pop("detectors"), **options)
