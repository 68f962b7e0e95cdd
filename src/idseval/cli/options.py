"""Options, each defined once for all the commands that take it. Defaults belong to the public functions."""

from typing import NamedTuple


class Option(NamedTuple):
    """With no `metavar`, it is a flag."""

    metavar: str
    help: str
    kind: type = str
    repeats: bool = False


def _many(metavar: str, help: str) -> Option:
    return Option(metavar, f"{help} Repeatable.", repeats=True)


SECTIONS = {
    "Columns": {
        "truth": Option("COLUMN", "The true labels."),
        "pred": _many("[NAME=]SOURCE", "Predicted labels: a column, a one-column file or FILE:COLUMN."),
        "score": _many("[NAME=]SOURCE", "Scores, higher for attacks."),
        "class_scores": _many("[NAME=]PREFIX", "Class probabilities, in columns such as p_normal and p_dos."),
        "id": Option("COLUMN", "Join other files by this column, not by position."),
        "category": Option("COLUMN", "Names the attacks of a binary truth."),
        "attack_id": Option("COLUMN", "Groups flows into whole attacks. Default: attack_id, if there."),
        "missing": Option("POLICY", "For a row with a gap: error (the default), drop, or, in evaluate, unflagged."),
        "time_format": Option("PATTERN", "How times are written, where that is in doubt: '%d/%m/%Y %H:%M'."),
    },
    "Training and test rows": {
        "test": _many("FILE", "The test rows, with the same columns."),
        "model": _many("NAME", "gnb (the default), logistic, forest, boosting, never, always, chance, or all."),
        "split": Option("HOW", "Without --test: random (the default), time[:COLUMN] or group:COLUMN."),
        "test_size": Option("P", "The share of rows that a split holds out. Default: 0.25.", float),
        "ignore": _many("COLUMN", "Not a feature."),
        "feature": _many("COLUMN", "A feature, though it looks like an id or a label."),
        "time": Option("COLUMN", "The time of each row, if the data set does not say."),
    },
    "Alert logs": {
        "alerts": _many("[NAME=]LOG", "A Suricata, Snort or Zeek alert log, or a glob of its parts."),
        "windows": Option("FILE", "Label the flows by these attack windows."),
        "timezone": _many("[NAME=]ZONE", "The zone of alert logs that state none. Default: UTC."),
        "truth_timezone": Option("ZONE", "The zone of flows and windows that state none. Default: UTC."),
        "clock_offset": _many("[NAME=]TIME", "Add this to a log's times, such as -3h or +90s."),
        "year": Option("YEAR", "The year of the first alert, for a log that states none.", int),
        "twelve_hour": Option("", "Read 1:00 to 7:59 in the truth as after noon."),
        "tolerance": Option("TIME", "How far outside a flow an alert may lie, if inside none. Default: 1s."),
        "flow_columns": Option("PART=COLUMN,...", "Name the flows' src, dst, sport, dport, proto, start, end."),
        "allow_unmatched": Option("", "Go on even if almost no alert matches."),
        "list_alerts": Option("FILE", "Write each alert's line and what became of it, as CSV."),
    },
    "Labels": {
        "benign": _many("LABEL", "A benign label; NAME=LABEL for one detector's."),
        "positive": Option("LABEL", "The one label that is an attack."),
        "classes": Option("kdd99|FILE", "Map attack names to categories. For baseline, own keeps the names."),
    },
    "Deciding": {
        "cost": Option("PRICES", "fp=10,fn=1 (numbers or columns), kdd99, or a file with a labelled matrix."),
        "threshold": _many("[NAME=]T", "Flag at score >= T, or by cost, f1, 'fpr<=0.01', 'recall>=0.9', 'alerts<=99'."),
        "tune_on": _many("FILE", "Choose thresholds on these other rows."),
        "base_rate": Option("P", "The share of attacks on your own network.", float),
        "flows_per_day": Option("N", "The size of your own network.", float),
        "by": _many("COLUMN[:WINDOW]", "Slice by a column, or by time as in start:1h."),
        "max_fpr": Option("P", "The limit for partial AUC and recall at a fixed FPR. Default: 0.01.", float),
        "beta": Option("B", "The F-beta to report beside F1. Default: 2.", float),
    },
    "Uncertainty": {
        "cluster": Option("COLUMN[:WINDOW]", "The unit that is independent: a host, an attack, a span of time."),
        "weight": Option("COLUMN", "Row weights; k counts as k copies."),
        "resamples": Option("N", "Resamples for each interval. Default: 2000.", int),
        "seed": Option("N", "Seeds all randomness. Default: 0.", int),
    },
    "Gates and output": {
        "require": _many("RULE", "Exit with 1 unless, say, 'recall>=0.9' or 'fpr.high<=0.01'."),
        "no_worse_than": Option("FILE", "Exit with 1 if a main figure is worse than in this saved JSON result."),
        "json": Option("FILE|-", "Write the result as JSON; with -, alone on standard output."),
        "html": Option("FILE", "Write a self-contained page."),
        "export": _many("[PART=]FILE", "Write tables (.md, .tex, .csv) or charts (.svg, .png, .pdf), or one PART."),
        "predictions": Option("FILE", "Write each test row's truth and predictions, for evaluate."),
    },
    "Scale": {
        "memory": Option("SIZE", "Spill to disk beyond this, such as 2GB. Default: a quarter of the machine."),
        "scheduler": Option("ADDRESS", "Run on this Dask cluster."),
    },
}
