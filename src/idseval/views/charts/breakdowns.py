"""Measures with their intervals: by metric, by attack, by slice and over time."""

import re
from collections.abc import Iterator, Mapping

from idseval.metrics.kinds import Use
from idseval.metrics.registry import used
from idseval.result.values import Measure
from idseval.views.charts.style import Chart, Spec, by_detector, label, layered, quantity, rounded, series, tip
from idseval.views.selection import Selection, interleaved
from idseval.views.text import title

Measures = Mapping[str, Mapping[str, Measure]]
"""By detector, then by what was measured."""

_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")
_WINDOWS_PER_ROW = 5
_MOST_MARKS = 120
_PERCENTS: Spec = {"format": ".3~p", "tickCount": 5}


def metrics(shown: Selection) -> Iterator[tuple[str, Chart]]:
    every = {name: own.all_metrics for name, own in shown.detectors.items()}
    found = {
        name: {metric.title: own[metric.name] for metric in used(Use.CHART) if metric.name in own}
        for name, own in every.items()
    }
    if found := _defined(found):
        yield "metrics", _intervals(shown, None, "Metrics", "Value", found)


def attacks(shown: Selection) -> Iterator[tuple[str, Chart]]:
    found = {name: {key: one.recall for key, one in own.by_attack.items()} for name, own in shown.detectors.items()}
    if found := _defined(found):
        yield "attacks", _intervals(shown, "attacks", "Attack flows flagged, worst first", title("recall"), found)


def slices(shown: Selection) -> Iterator[tuple[str, Chart]]:
    for by in shown.slicings[: shown.room.slicings]:
        parts = {name: own.slices[by] for name, own in shown.detectors.items() if own.slices.get(by)}
        measured = [
            metric.name for metric in used(Use.BY_SLICE) if any(metric.name in own[0].metrics for own in parts.values())
        ]
        for key in measured[:2]:
            found = {
                name: {one.name: one.metrics[key] for one in own if key in one.metrics} for name, own in parts.items()
            }
            if not (found := _defined(found)):
                continue
            heading, names = f"{title(key)} by {shown.short(by)}", {part for own in found.values() for part in own}
            if len(windows := sorted(filter(_TIME.fullmatch, names))) >= max(2, len(names) - 1):
                yield f"{key}:{by}", _over_time(shown, heading, title(key), found, windows)
            else:
                yield f"{key}:{by}", _intervals(shown, "slices", heading, title(key), found)


def _defined(found: Measures) -> dict[str, dict[str, Measure]]:
    kept = {name: {key: one for key, one in own.items() if one.value is not None} for name, own in found.items()}
    return {name: own for name, own in kept.items() if own}


def _bounded(found: Measure) -> list[float]:
    value = found.value or 0
    return rounded([value, value if found.low is None else found.low, value if found.high is None else found.high])


def _tips(what: Spec, measured: str) -> list[Spec]:
    ends = [tip(field, words, ".4~p") for field, words in (("value", measured), ("low", "From"), ("high", "To"))]
    return [tip("detector", "Detector"), what, *ends]


def _intervals(shown: Selection, section: str | None, heading: str, measured: str, found: Measures) -> Chart:
    every = interleaved(found.values())
    kept = every[: min(shown.room.rows, _MOST_MARKS // len(found))]
    rows = [
        {"detector": label(shown, name), "name": label(shown, part)}
        | dict(zip(("value", "low", "high"), _bounded(own[part]), strict=True))
        for part in kept
        for name, own in found.items()
        if part in own
    ]
    position = {
        "y": {
            "field": "name",
            "type": "nominal",
            "title": None,
            "scale": {"domain": [label(shown, part) for part in kept], "paddingInner": 0, "paddingOuter": 0},
            "axis": {"labelLimit": 150, "grid": True, "tickBand": "extent"},
        },
        "yOffset": {
            "field": "detector",
            "scale": {"domain": [label(shown, name) for name in found], "paddingOuter": 0.5},
        },
    }
    colour = by_detector(shown, found, lines=False, legend=None)["color"]
    layers = [
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": position
            | {"x": quantity("low", measured, **_PERCENTS), "x2": {"field": "high"}, "color": colour},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
            "encoding": position
            | by_detector(shown, found, lines=False)
            | {"x": quantity("value", measured, **_PERCENTS), "tooltip": _tips(tip("name", "Of"), measured)},
        },
    ]
    caption = "Lines are 95% intervals." + f" The worst {len(kept)} of {len(every):,} are drawn." * (kept != every)
    spec = layered(layers, len(kept) * (14 + 11 * len(found))) | {"data": {"values": rows}}
    return Chart(section, heading, caption, spec)


def _over_time(shown: Selection, heading: str, measured: str, found: Measures, windows: list[str]) -> Chart:
    most = _WINDOWS_PER_ROW * shown.room.rows
    kept = windows[:: -(-len(windows) // most)]
    lines = []
    for name, own in found.items():
        times = [window for window in kept if window in own]
        ends = [_bounded(own[window]) for window in times]
        lines.append(
            {"detector": label(shown, name), "time": [f"{window.replace(' ', 'T')}Z" for window in times]}
            | {key: [three[at] for three in ends] for at, key in enumerate(("value", "low", "high"))}
        )
    # UTC both ways, so that the reader's time zone does not shift the windows.
    x = {
        "field": "time",
        "type": "temporal",
        "title": None,
        "scale": {"type": "utc"},
        "axis": {"tickCount": 5, "labelOverlap": True},
    }
    colour = by_detector(shown, found, lines=True, legend=None)["color"]
    layers = [
        {
            "mark": {"type": "area", "opacity": 0.14},
            "encoding": {"x": x, "y": quantity("low", measured, **_PERCENTS), "y2": {"field": "high"}, "color": colour},
        },
        {
            "mark": {"type": "line", "strokeWidth": 2},
            "encoding": {
                "x": x,
                "y": quantity("value", measured, **_PERCENTS),
                **by_detector(shown, found, lines=True),
            },
        },
    ]
    spec = series(lines) | layered(layers, 220)
    spec["transform"].append({"calculate": "toDate(datum.time)", "as": "time"})
    spec["data"]["format"] = {"parse": {"time": None}}
    thinned = f" {len(kept)} of {len(windows):,} windows are drawn, evenly spaced; the table has the worst."
    return Chart("slices", heading, "Bands are 95% intervals." + thinned * (kept != windows), spec)
