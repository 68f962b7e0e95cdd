"""A result as named charts. Each is one Vega-Lite specification, for the page, notebooks and image files alike."""

from collections.abc import Sequence

from idseval.views.charts import breakdowns, costs, curves, distributions
from idseval.views.charts.style import CONFIG, Chart, Spec
from idseval.views.selection import Selection

_ON_PAGE = (breakdowns.attacks, curves.curves, costs.costs, distributions.scores, breakdowns.slices)
_WIDTH = 460
_PNG_SCALE = 2


def page_charts(shown: Selection) -> dict[str, Chart]:
    return {name: chart for draw in _ON_PAGE for name, chart in draw(shown)}


def all_charts(shown: Selection) -> dict[str, Chart]:
    """The page draws metrics and matrices as tables, which a screen reader can walk; here they are figures."""
    return dict(breakdowns.metrics(shown)) | dict(distributions.matrices(shown)) | page_charts(shown)


def figure(charts: Sequence[Chart]) -> Spec:
    """One chart, or a sheet of several, that stands alone."""
    import textwrap

    views = [
        {"width": _WIDTH, "title": {"text": chart.title, "subtitle": textwrap.wrap(chart.caption, 90)}} | chart.spec
        for chart in charts
    ]
    apart = dict.fromkeys(("color", "shape", "strokeDash", "yOffset"), "independent")
    sheet = {"concat": views, "columns": 2, "spacing": 40, "resolve": {"scale": apart}}
    return (views[0] if len(views) == 1 else sheet) | {"config": CONFIG, "padding": 12}


def image(spec: Spec, suffix: str) -> bytes:
    import vl_convert

    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    return vl_convert.vegalite_to_png(spec, scale=_PNG_SCALE) if suffix == ".png" else vl_convert.vegalite_to_pdf(spec)
