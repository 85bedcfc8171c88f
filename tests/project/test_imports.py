"""Start-up does not import slow packages. import-linter enforces the import order."""

import subprocess
import sys
from pathlib import Path

import pytest

import inkterm

PACKAGE_DIRECTORY = Path(inkterm.__file__).parent


@pytest.mark.parametrize(
    "program",
    [
        "import inkterm",
        "from inkterm import Game, Story; Game(Story.from_file(sys.argv[1])).snapshot().to_bytes()",
        "from inkterm.cli import main; main([sys.argv[1]])",
    ],
)
def test_playing_compiled_json_does_not_import_ui_compiler_or_migration(program):
    story = PACKAGE_DIRECTORY.parent / "stories" / "halfway-house.ink.json"
    command = [sys.executable, "-c", f"import sys; {program}; print(*sys.modules)", story]
    imported_modules = subprocess.run(
        command, input="1\n", capture_output=True, encoding="utf-8", check=True
    ).stdout.split()
    assert "inkterm" in imported_modules
    assert not {"textual", "rapidfuzz", "inkterm.compiler", "inkterm.migration"}.intersection(
        imported_modules
    )
