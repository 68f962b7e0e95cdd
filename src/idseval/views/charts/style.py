"""What all charts share. Users' text enters a chart only as data, never as a field's name or in an expression."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from idseval.views.selection import Selection

Spec: TypeAlias = dict[str, Any]

# Legible on white and on near black. Each has a dash and a shape too, so no reader depends on colour.
COLOURS = ("#2478c8", "#dd7500", "#0a9a74", "#c8609e", "#8465d6", "#a08a00", "#3aa9c9", "#b5654a")
_DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [13, 4], [4, 5], [2, 2, 2, 6], [9, 2, 4, 2])
_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right", "triangle-left")
GREY, RIGHT, WRONG = "#8a919c", "#2478c8", "#e0611f"

CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "labelColor": "#4c5563",
        "titleColor": "#4c5563",
        "gridColor": "#e6e8ec",
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
        "labelSeparation": 8,
    },
    "legend": {
        "orient": "top",
        "columns": 3,
        "title": None,
        "labelFontSize": 12,
        "labelLimit": 150,
        "symbolStrokeWidth": 2,
    },
    "title": {"anchor": "start", "fontSize": 15, "offset": 12},
}


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite view with its words. `section` is its place on the page; with none it is for export alone."""

    section: str | None
    title: str
    caption: str
    spec: Spec


def label(shown: Selection, name: object) -> str:
    """The blank is not drawn. Without it, Vega mistakes labels such as `constructor` for JavaScript's own."""
    return shown.short(name) + " "


def rounded(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.5g}") for value in values]


def quantity(field: str, title: str | None, scale: Spec | None = None, **axis: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale or {}, "axis": axis}


def tip(field: str, title: str, number_format: str | None = None) -> Spec:
    kind = {"type": "quantitative", "format": number_format} if number_format else {"type": "nominal"}
    return {"field": field, "title": title, **kind}


def by_detector(shown: Selection, names: Iterable[str], *, lines: bool, legend: str | None = "top") -> Spec:
    """The channels that tell detectors apart: colour, with a dash for lines or a shape for points.

    `legend` is the side that the legend stands on, if any.
    """
    places = {label(shown, name): shown.place(name) or 0 for name in names}
    key = {"symbolType": "stroke", "symbolSize": 500} if lines else {}
    looks = {"color": COLOURS, **({"strokeDash": _DASHES} if lines else {"shape": _SHAPES})}
    return {
        channel: {
            "field": "detector",
            "type": "nominal",
            "scale": {"domain": list(places), "range": [options[at] for at in places.values()]},
            "legend": legend and key | {"orient": legend},
        }
        for channel, options in looks.items()
    }


def series(rows: list[Spec]) -> Spec:
    """Data with a list of points for each detector, which is a third the size of a row for each point."""
    lists = [key for key, part in rows[0].items() if isinstance(part, list)]
    return {
        "data": {"values": rows},
        "transform": [{"flatten": lists}, {"window": [{"op": "row_number", "as": "order"}]}],
    }


def layered(layers: list[Spec], height: int | Spec = 280) -> Spec:
    """Every layer states its own scales for colour, so that their legends do not merge."""
    independent = dict.fromkeys(("color", "shape", "strokeDash"), "independent")
    return {"layer": layers, "height": height, "resolve": {"scale": independent}}
