"""The manual's examples run, its links lead somewhere, and it leaves no command, option or metric out."""

import json
import re
import shlex
from pathlib import Path

import pytest

import idseval
from idseval.cli.commands import app
from idseval.metrics.registry import METRICS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, example in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(example, names)
        for command, shown in re.findall(r"^\$ idseval (.*)\n((?:[^$].*\n)*)", example, re.MULTILINE):
            ran = cli(*shlex.split(command))
            assert ran.status == 0, ran.err
            assert " ".join(ran.out.split()).startswith(" ".join(shown.split()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_nothing_is_left_out():
    options = {option for command in app.commands.values() for own in command.params for option in own.opts}
    expected = [*(f"idseval {name}" for name in app.commands), *(own for own in options if own.startswith("--"))]
    assert [
        name for name in (*expected, *(f"`{name}`" for name in METRICS), *idseval.__all__) if name not in MANUAL
    ] == []


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/result.schema.json").read_text()) == idseval.schema(), "run `idseval schema`"
