"""Results that a release saved open whole, and every view of them stays as it was last read and approved."""

import json
import re
from pathlib import Path

import pytest

import idseval
from idseval.views.sections import SECTIONS, names_with_rows

SAVED = sorted((Path(__file__).parent / "saved").glob("*.json"))
SHOWN = Path(__file__).parent / "shown"
each_result = pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)


@pytest.fixture
def assert_shown(request):
    def compare(text, name):
        text = re.sub(r" +$", "", text, flags=re.MULTILINE)
        if request.config.getoption("--update-shown"):
            (SHOWN / name).write_text(text)
        assert text == (SHOWN / name).read_text()

    return compare


def page_text(html):
    """The words of a page, a block to a line."""
    html = re.sub(r"<(script|style)\b.*?</\1>", "", html, flags=re.DOTALL)
    blocks = re.split(r"</(?:tr|p|li|h\d|summary|caption|figcaption|dd|label)>", html)
    return "".join(f"{words}\n" for block in blocks if (words := " ".join(re.sub(r"<[^>]*>", " ", block).split())))


@each_result
def test_a_saved_result_opens_whole(path):
    assert idseval.load(path).to_dict() == json.loads(path.read_text())


def test_the_saved_results_fill_every_section():
    filled = {name for path in SAVED for name in names_with_rows(idseval.load(path).result)}
    assert filled == {section.name for section in SECTIONS}


@each_result
def test_the_terminal(path, assert_shown):
    assert_shown(repr(idseval.load(path)), f"{path.stem}.terminal.txt")


@each_result
def test_the_tables(path, assert_shown):
    assert_shown(idseval.load(path).render(".md").decode(), f"{path.stem}.md")


@each_result
def test_the_page(path, assert_shown):
    assert_shown(page_text(idseval.load(path).render(".html").decode()), f"{path.stem}.page.txt")
