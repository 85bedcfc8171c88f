"""The documentation's examples run, its links resolve, and its limits match `inkterm.limits`."""

import re
import shutil
from pathlib import Path

import pytest

from inkterm import limits

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_examples_print_documented_output(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "stories", tmp_path / "stories")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    exec(code, {})
    expected_lines = re.findall(r"^\s*print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert expected_lines
    assert capsys.readouterr().out.splitlines() == expected_lines


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_limits_table_matches_constants():
    rows = dict(
        re.findall(r"^\| `(\w+)` \| ([^|]+) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.MULTILINE)
    )
    values = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert rows == {
        name: f"{value >> 20} MB" if value % 2**20 == 0 else f"{value:,}" for name, value in values.items()
    }
