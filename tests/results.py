"""Pick parts of a report, and compare results as JSON, up to the last digits of their floats."""

from pytest import approx


def only(report):
    [detector] = report.result.detectors.values()
    return detector


def cells(report):
    counts = only(report).counts
    return counts.tp, counts.fp, counts.fn, counts.tn


def flat(part, path=""):
    if not isinstance(part, dict | list):
        return {path: part}
    items = part.items() if isinstance(part, dict) else enumerate(part)
    return {name: value for key, inner in items for name, value in flat(inner, f"{path}/{key}").items()}


def assert_alike(result, expected):
    result, expected = flat(result), flat(expected)
    pairs = {name: (result.get(name, "absent"), expected.get(name, "absent")) for name in expected | result}
    assert {name: pair for name, pair in pairs.items() if not _is_close(*pair)} == {}


def _is_close(value, expected):
    return value == expected or (isinstance(expected, int | float) and value == approx(expected, rel=1e-7, abs=1e-12))
