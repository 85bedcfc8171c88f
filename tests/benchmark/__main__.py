"""Measures inkterm beside its peers, and prints each figure beside its target as a Markdown table."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

import inkterm
from tests.benchmark import (
    app,
    auditing,
    branches,
    checking,
    long_games,
    migrations,
    playing,
    sessions,
    shipping,
    tools,
)
from tests.benchmark.inputs import Inputs
from tests.benchmark.measurement import HEADING
from tests.benchmark.peers import install_inkjs

SECTIONS = {
    "turns": playing.measure_turn_rates,
    "first": playing.measure_first_playthroughs,
    "load": playing.measure_loading,
    "history": long_games.measure_history,
    "branches": branches.measure_branches,
    "sessions": sessions.measure_sessions,
    "compile": tools.measure_compiler,
    "migrate": tools.measure_migration,
    "knot": migrations.measure_migration_growth,
    "check": checking.measure_check,
    "shipping": shipping.measure_shipping,
    "audit": auditing.measure_audit,
    "commands": tools.measure_commands,
    "app": tools.measure_app,
    "app-at-scale": app.measure_app_at_scale,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark", description=__doc__)
    parser.add_argument("directory", type=Path, help="the compiled stories to play, as .json files")
    parser.add_argument(
        "--source",
        type=Path,
        default=Path(__file__).parents[2] / "stories" / "halfway-house.ink",
        help="an .ink file without includes, for the rows on one story (default: the story that ships)",
    )
    add = parser.add_argument
    add(
        "--games",
        type=Path,
        help="for `audit`: a directory with a subdirectory of ink sources per game (default: only --source)",
    )
    add("--planted", type=Path, help="for `audit`: a directory of more .ink files that divide by zero")
    add("--inkcheck", type=Path, help="for `audit`: a built checkout of inkcheck, which must find inklecate")
    add("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the sections to run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch_directory:
        inputs = Inputs(options, Path(scratch_directory))
        if not inputs.stories:
            parser.error(f"{options.directory} contains no .json stories")
        install_inkjs()
        # An installed package has its bytecode, and the commands' start-up depends on it.
        compileall.compile_dir(Path(inkterm.__file__).parent, quiet=1)
        print(HEADING)
        all_met = True
        for section in options.only:
            for row in SECTIONS[section](inputs):
                print(row, flush=True)
                all_met &= row.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
