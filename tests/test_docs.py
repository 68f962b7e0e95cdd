"""The manual's examples run, its links lead somewhere, and it leaves no command, option or metric out."""

import json
import re
import shlex
from pathlib import Path

import pytest

import idseval
from idseval.cli.commands import app
from idseval.metrics.kinds import ClassMetric
from idseval.metrics.registry import METRICS
from idseval.result import findings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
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
    options = {option for command in app.commands.values() for parameter in command.params for option in parameter.opts}
    expected = [
        *(f"idseval {name}" for name in app.commands),
        *(option for option in options if option.startswith("--")),
        *(f"`{name}`" for name, metric in METRICS.items() if not isinstance(metric, ClassMetric)),
        *idseval.__all__,
    ]
    assert [name for name in expected if name not in MANUAL] == []


def test_the_table_of_findings_is_current():
    assert findings.as_markdown() in (ROOT / "docs/findings.md").read_text(), "run `python -m idseval.result.findings`"


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/]+\.py)`", (ROOT / "docs/architecture.md").read_text())
    assert paths
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "src/idseval" / path).exists())] == []


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/result.schema.json").read_text()) == idseval.schema(), "run `idseval schema`"
