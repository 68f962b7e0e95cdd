"""Options, each defined once for all the commands that take it."""

from typing import Annotated, Any

import typer


def option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Text = str | None
Texts = list[str] | None
Number = float | None

Truth = Annotated[Text, option("COLUMN", "The true labels.")]
Pred = Annotated[
    Texts,
    option("[NAME=]SOURCE", "Predicted labels: a column, a one-column file or FILE:COLUMN. Repeatable."),
]
Score = Annotated[Texts, option("[NAME=]SOURCE", "Scores, higher for attacks. Repeatable.")]
ClassScores = Annotated[Texts, option("[NAME=]PREFIX", "Class probabilities, in columns such as p_normal and p_dos.")]
Id = Annotated[Text, option("COLUMN", "Join other files by this column, not by position.")]
Category = Annotated[Text, option("COLUMN", "Names the attacks of a binary truth.")]
AttackId = Annotated[Text, option("COLUMN", "Groups flows into whole attacks. Default: attack_id, if there.")]
Missing = Annotated[
    str,
    option("error|drop|unflagged", "What to do with a flow that has no prediction or score. Default: error."),
]
TimeFormat = Annotated[Text, option("PATTERN", "How times are written, where that is in doubt: '%d/%m/%Y %H:%M'.")]

Alerts = Annotated[
    Texts, option("[NAME=]LOG", "A Suricata, Snort or Zeek alert log, or a glob of its parts. Repeatable.")
]
Windows = Annotated[Text, option("FILE", "Label the flows by these attack windows.")]
Timezone = Annotated[Texts, option("[NAME=]ZONE", "The zone of alert logs that state none. Default: UTC.")]
TruthTimezone = Annotated[Text, option("ZONE", "The zone of flows and windows that state none. Default: UTC.")]
ClockOffset = Annotated[Texts, option("[NAME=]TIME", "Add this to a log's times, such as -3h or +90s.")]
Year = Annotated[int | None, option("YEAR", "The year of the first alert, for a log that states none.")]
TwelveHour = Annotated[bool, typer.Option("--twelve-hour", help="Read 1:00 to 7:59 in the truth as after noon.")]
Tolerance = Annotated[str, option("TIME", "How far outside a flow an alert may lie, if inside none. Default: 1s.")]
FlowColumns = Annotated[Text, option("PART=COLUMN,...", "Name the flows' src, dst, sport, dport, proto, start, end.")]
AllowUnmatched = Annotated[bool, typer.Option("--allow-unmatched", help="Go on even if almost no alert matches.")]
ListAlerts = Annotated[Text, option("FILE", "Write each alert's line and what became of it, as CSV.")]

Benign = Annotated[Texts, option("LABEL", "A benign label; NAME=LABEL for one detector's. Repeatable.")]
Positive = Annotated[Text, option("LABEL", "The one label that is an attack.")]
Classes = Annotated[Text, option("kdd99|FILE", "Map attack names to categories.")]

Cost = Annotated[Text, option("PRICES", "fp=10,fn=1 (numbers or columns), kdd99, or a file with a labelled matrix.")]
Threshold = Annotated[
    Texts,
    option("[NAME=]T", "Flag at score >= T, or choose by cost, f1, 'fpr<=0.01', 'recall>=0.9' or 'alerts<=100'."),
]
TuneOn = Annotated[Texts, option("FILE", "Choose thresholds on these other rows.")]
BaseRate = Annotated[Number, option("P", "The share of attacks on your own network.")]
FlowsPerDay = Annotated[Number, option("N", "The size of your own network.")]
By = Annotated[Texts, option("COLUMN[:WINDOW]", "Slice by a column, or by time as in start:1h. Repeatable.")]
MaxFpr = Annotated[float, option("P", "The limit for partial AUC and recall at a fixed FPR. Default: 0.01.")]
Beta = Annotated[float, option("B", "The F-beta to report beside F1. Default: 2.")]

Cluster = Annotated[Text, option("COLUMN[:WINDOW]", "The unit that is independent: a host, an attack, a span of time.")]
Weight = Annotated[Text, option("COLUMN", "Row weights; k counts as k copies.")]
Resamples = Annotated[int, option("N", "Resamples for each interval. Default: 2000.")]
Seed = Annotated[int, option("N", "Seeds all randomness. Default: 0.")]

Require = Annotated[Texts, option("RULE", "Exit with 1 unless, say, 'recall>=0.9' or 'fpr.high<=0.01'. Repeatable.")]
NoWorseThan = Annotated[Text, option("FILE", "Exit with 1 if a main figure is worse than in this saved JSON result.")]
Json = Annotated[Text, option("FILE|-", "Write the result as JSON; with -, alone on standard output.")]
Html = Annotated[Text, option("FILE", "Write a self-contained page.")]

Memory = Annotated[Text, option("SIZE", "Spill to disk beyond this, such as 2GB. Default: a quarter of the machine.")]
Scheduler = Annotated[Text, option("ADDRESS", "Run on this Dask cluster.")]
