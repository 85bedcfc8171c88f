"""Compares what the `official` strategy predicts with what inkjs does, on the shared migration cases.

Stories with random numbers are skipped, because the PRNG of inkjs differs from the reference runtime's.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from inkterm import MigrationError, Story, migrate
from inkterm.analysis.paths import ChoicePath
from inkterm.check.comparison import find_undefined_lists
from inkterm.errors import ErrorCode
from inkterm.story.host import Host

TURN_COUNT = 3
RANDOM_OPCODE = re.compile(r'"(rnd|lrnd|seq)"')
CLIENT_COMMAND = "node", Path(__file__).with_name("official_client.js")


def predict_turns(game, index):
    """Return what the client's `playTurns` should return."""
    game.cut_off_after(0)
    turns = []
    while len(turns) < TURN_COUNT and game.turn.choices:
        turn, index = game.choose(index), 0
        if any(diagnostic.code is not ErrorCode.UNBOUND_EXTERNAL for diagnostic in turn.diagnostics):
            return [*turns, None]
        rows = [row for line in turn.lines for row in line.text.split("\n") if row]
        turns.append([rows, [choice.text for choice in turn.choices]])
    return turns


def predict_load(old_story, new_story, case, actual):
    """Return what the client's `loadSave` should return.

    For a save with an undefined list, `check` predicts a failure and not its turn, which `actual` provides.
    """
    snapshot = ChoicePath(case["seed"], tuple(case["picks"])).create_game(old_story, Host()).snapshot()
    try:
        game = migrate(snapshot, new_story, "official").game
    except MigrationError:
        return None
    has_undefined_list = any(find_undefined_lists(game))
    walks = [predict_turns(game, index) for index in range(len(game.turn.choices))]
    if has_undefined_list and actual:
        pairs = zip(walks, actual, strict=True)
        return [[*walk[: turns.index(None)], None] if None in turns else walk for walk, turns in pairs]
    return walks


def read_cases_by_edit(directory):
    cases_by_edit = defaultdict(list)
    with gzip.open(directory / "cases.jsonl.gz", "rt", encoding="utf-8") as file:
        for case in map(json.loads, file):
            cases_by_edit[directory / case.get("old", "old.json"), directory / case["new"]].append(case)
    return cases_by_edit


def iter_comparisons(directory, client):
    """Yield the name, predicted result and actual result of each case in `directory`."""
    for paths, cases in read_cases_by_edit(directory).items():
        old_text, new_text = (path.read_text("utf-8-sig") for path in paths)
        if RANDOM_OPCODE.search(old_text + new_text):
            continue
        saves = [{"seed": case["seed"], "picks": case["picks"]} for case in cases]
        request = {"old": old_text, "new": new_text, "saves": saves, "turnCount": TURN_COUNT}
        print(json.dumps(request), file=client.stdin, flush=True)
        stories = [*map(Story.from_json, (old_text, new_text))]
        for save, actual in zip(saves, json.loads(client.stdout.readline()), strict=True):
            yield f"{paths[1]} {save}", predict_load(*stories, save, actual), actual


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path, help="directories with a cases.jsonl.gz")
    directories = parser.parse_args().directories
    case_count = difference_count = 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(CLIENT_COMMAND, **pipes) as client:
        for directory in directories:
            for name, predicted, actual in iter_comparisons(directory, client):
                case_count += 1
                if predicted != actual:
                    difference_count += 1
                    print(f"{name}\n  predicted {predicted}\n  actual    {actual}")
    print(f"official: {case_count - difference_count} of {case_count} saves agree")
    return 1 if difference_count or not case_count else 0


if __name__ == "__main__":
    sys.exit(main())
