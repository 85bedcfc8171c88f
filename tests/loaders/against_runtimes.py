"""Holds the JavaScript and C# loaders to Python's results. It needs Node and Mono, so it runs only by name:

npm install --prefix tests/loaders --no-package-lock
pytest tests/loaders/against_runtimes.py
"""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support.loaders import SCENARIOS, create_fixture

import inkterm
from inkterm.saves.inkle.writer import flatten_flows

DIRECTORY = Path(__file__).parent
CSHARP_LOADER = Path(inkterm.__file__).parent / "migration" / "loaders" / "InktermLoader.cs"


def run_driver(command, fixture):
    process = subprocess.run(
        command, input=json.dumps(fixture), stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return zip(fixture["cases"], json.loads(process.stdout), strict=True)


def format_exactly(result):
    """Unlike `==`, this tells 2.0 from 2. inkjs cannot load -2.0 as a float."""
    return re.sub(r"(: -\d+)\.0\b", r"\1", json.dumps(result, sort_keys=True, indent=1))


@pytest.fixture(scope="module")
def csharp_driver(tmp_path_factory):
    path = tmp_path_factory.mktemp("mono") / "TableDriver.exe"
    options = "-langversion:6", "-define:INKTERM_WITHOUT_INK", f"-out:{path}"
    subprocess.run(["mcs", *options, CSHARP_LOADER, DIRECTORY / "TableDriver.cs"], check=True)
    return ["mono", path]


@pytest.mark.parametrize("name", SCENARIOS)
def test_javascript_loader_matches_python(name):
    for case, result in run_driver(["node", DIRECTORY / "driver.js"], create_fixture(name)):
        assert format_exactly(result) == format_exactly(case["expected"]), case["save"]


@pytest.mark.parametrize("name", SCENARIOS)
def test_csharp_tables_match_python(csharp_driver, name):
    for case, result in run_driver(csharp_driver, create_fixture(name)):
        states = [call["state"] for call in case["calls"]]
        states = [flatten_flows(state) if state["inkSaveVersion"] == 8 else state for state in states]
        assert result.pop("calls") == states, case["save"]
        assert format_exactly(result) == format_exactly(case["expected"]), case["save"]


def test_javascript_loader_rejects_the_damaged_fields_that_python_does_and_plays_the_rest():
    fixture = create_fixture("lines inserted", is_damaged=True)
    for case, result in run_driver(["node", DIRECTORY / "driver.js"], fixture | {"playsOn": True}):
        assert result.get("error") == case["expected"].get("error"), case["save"]


def test_csharp_tables_reject_the_damaged_fields_that_python_does(csharp_driver, monkeypatch):
    # Positions are checked against the story, in the part of the loader that needs inkle's runtime.
    monkeypatch.setattr("inkterm.migration.export.loader.validate_positions", lambda state, story: None)
    for case, result in run_driver(
        csharp_driver, create_fixture.__wrapped__("lines inserted", is_damaged=True)
    ):
        assert result.get("error") == case["expected"].get("error"), case["save"]
