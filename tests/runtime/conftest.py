"""Runs every test of the runtime twice: interpreted, and with each block compiled on first use."""

import math

import pytest

from inkterm.runtime import interpreter


@pytest.fixture
def select_tier(monkeypatch):
    def set_thresholds(tier):
        block_count, run_count = {"interpreted": (math.inf, 0), "compiled": (0, 0), "mixed": (0, 2)}[tier]
        monkeypatch.setattr(interpreter, "HOT_PROGRAM_BLOCK_COUNT", block_count)
        monkeypatch.setattr(interpreter, "HOT_BLOCK_RUN_COUNT", run_count)

    return set_thresholds


@pytest.fixture(autouse=True, params=["interpreted", "compiled"])
def tier(request, select_tier):
    select_tier(request.param)
