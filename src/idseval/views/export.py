"""A result, or one table or chart of it, in the format that a suffix names."""

from collections.abc import Collection

from idseval.errors import InputError, quote
from idseval.results.model import Result
from idseval.views import json
from idseval.views.text import printable

WHOLE, TABLES, IMAGES = (".html", ".json"), (".md", ".tex", ".csv"), (".svg", ".png", ".pdf")
_MOST_NAMES = 30


def render(result: Result, suffix: str, part: str | None = None) -> bytes:
    suffix = suffix.lower()
    if suffix in IMAGES:
        from idseval.views.charts import image

        return image(chart_spec(result, part), suffix)
    if suffix in TABLES:
        return _tables(result, suffix, part).encode()
    if suffix not in WHOLE:
        raise InputError(f"cannot write a {suffix or 'suffixless'} file. Use {', '.join(WHOLE + TABLES + IMAGES)}.")
    if part is not None:
        raise InputError(
            f"a {suffix} file holds the whole result, not {quote(part)} alone. "
            f"Write a table as {', '.join(TABLES)} and a chart as {', '.join(IMAGES)}."
        )
    if suffix == ".json":
        return json.encode(result)
    from idseval.views.page import page

    return page(result)


def _chosen(kind: str, name: str | None, names: Collection[str]) -> list[str]:
    """The part with this name; with no name, all."""
    if not names:
        raise InputError(f"this result has no {kind}s. Save it as .html or .json.")
    if name is not None and name not in names:
        choices = ", ".join(list(names)[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
        raise InputError(f"this result has no {kind} called {quote(name)}. Choose among: {choices}.")
    return list(names) if name is None else [name]


def chart_spec(result: Result, name: str | None) -> dict[str, object]:
    from msgspec.structs import replace

    from idseval.views.charts import all_charts, figure
    from idseval.views.selection import Room, Selection

    charts = all_charts(Selection.of(result, Room()))
    # A detector's own chart can be had even if there is no room for that detector beside the others.
    if name and name not in charts and (detector := name.partition(":")[2]) in result.detectors:
        charts |= all_charts(Selection.of(replace(result, detectors={detector: result.detectors[detector]}), Room()))
    return figure([charts[own] for own in _chosen("chart", name, charts)])


def table_columns(result: Result, name: str | None) -> dict[str, object]:
    from idseval.views.tables import formats, table, table_names

    return dict(formats.columns(table(result, _chosen("table", name, table_names(result))[0])))


def _tables(result: Result, suffix: str, name: str | None) -> str:
    from idseval.views.tables import formats, table, table_names

    tables = (table(result, own) for own in _chosen("table", name, table_names(result)))
    if suffix == ".csv":
        return formats.comma_separated(next(tables))
    if suffix == ".tex":
        return formats.latex(tables)
    verdict = formats.markdown_text(printable(" ".join(result.verdict)))
    return f"**Verdict:** {verdict}\n\n" * bool(verdict and name is None) + formats.markdown(tables)
