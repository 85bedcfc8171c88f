"""Random sequences of play, cuts, edits, reloads, quits and kills, in two copies of the app, lose nothing.

A fact is a path of choices with the value of one variable after it. Once a listed save has a fact, some
listed save must always have it. A copy that quits must have saved every fact that it has played.
"""

from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest
from support.stories import CELLAR, compile_story

from inkterm import InkError, Snapshot
from inkterm.session import autosave
from inkterm.session.save_directory import SaveDirectory
from inkterm.session.save_manager import SaveManager, load_save, load_snapshot
from inkterm.session.session import open_session

WITH_GEMS = CELLAR.replace("VAR gold = 1", "VAR gold = 1\nVAR gems = 0").replace(
    "~ gold++", "~ gold++\n    ~ gems += 3"
)
SOURCES = (
    CELLAR,
    CELLAR.replace("apples", "pears"),
    CELLAR.replace("gold++", "gold += 10"),
    CELLAR[: CELLAR.index("+ [Go down]")] + CELLAR[CELLAR.index("=== radio") :],
    WITH_GEMS,
    WITH_GEMS.replace("+ [Dig]", "+ [Mine] It glitters.\n    ~ gems += 7\n    -> hall\n+ [Dig]"),
)
get_story = cache(compile_story)


class SimulatedKill(BaseException):
    pass


def collect_facts(snapshot):
    states, facts = {None: ((), {})}, set()
    for node in snapshot.tree.iter_nodes():
        path, values = states[node.parent]
        path = (*path, node.turn.choice.text if node.turn.choice else type(node.turn.action).__name__)
        values = values | {name: node.values[name] for name in ("gold", "gems") if name in node.values}
        states[node] = path, values
        facts |= {(path, *item) for item in values.items()}
    return facts


@cache
def decode_facts(data):
    return collect_facts(Snapshot.from_bytes(data))


class AppCopy:
    def __init__(self, machine):
        self.machine, self.rng, self.played_facts = machine, machine.rng, set()
        saves = SaveManager(machine.story, machine.root)
        self.session, _, error_messages = open_session(
            machine.story, saves, resume=self.rng.random() < 0.85, seed=1
        )
        assert error_messages == []

    def run_command(self, command, *arguments):
        with suppress(InkError):
            command(*arguments)
            self.played_facts |= collect_facts(self.session.game.snapshot())

    def play(self):
        if not (choices := self.session.game.turn.choices):
            self.run_command(self.session.restart)
        elif (index := self.rng.randrange(len(choices))) != self.session.taken_choice_index:
            self.run_command(self.session.choose, index)

    def rewind(self):
        self.session.move_marker(self.rng.randint(0, self.session.game.last_turn))

    def cut(self):
        self.rewind()
        self.run_command(self.session.cut_later_turns)

    def undo(self):
        self.run_command(self.rng.choice([self.session.undo_cut, self.session.redo_cut]))

    def switch_branch(self):
        self.run_command(self.session.switch_branch, self.rng.choice(self.session.game.branches).id)

    def reload(self):
        session = self.session
        if self.rng.random() < 0.2:
            session.switch_strategy()
        session.reload_game(load_snapshot(session.last_played_snapshot, self.machine.story, session.strategy))

    def load(self):
        if entries := self.session.saves.list_entries():
            self.session.load_game(load_save(self.rng.choice(entries).path, self.session.game.story))

    def flush(self):
        assert self.session.saves.flush_autosaves() is None

    def quit(self):
        self.session.close()
        self.machine.expected_facts |= self.played_facts
        self.machine.copies.remove(self)

    def kill(self):
        """Stop before the pending autosaves, or between two of their renames."""
        autosaver, replace_path = self.session.saves.autosaver, Path.replace
        rename_counter, rename_limit = count(), self.rng.randrange(7)

        def replace_until_killed(path, target_path):
            if next(rename_counter) >= rename_limit:
                raise SimulatedKill
            return replace_path(path, target_path)

        with patch.object(Path, "replace", replace_until_killed), suppress(SimulatedKill):
            autosaver.close()
        self.machine.copies.remove(self)


class StateMachine:
    OPERATIONS = (
        *["play"] * 8,
        *["flush", "reload"] * 3,
        *("rewind", "cut", "undo", "switch_branch", "load", "quit", "kill"),
    )

    def __init__(self, root, seed):
        self.root, self.rng = root, Random(seed)
        self.story, self.copies, self.expected_facts = get_story(WITH_GEMS), [], set()

    def run_step(self):
        if self.rng.random() < 0.15:
            self.story = get_story(self.rng.choice(SOURCES))
        if not self.copies or (len(self.copies) == 1 and self.rng.random() < 0.1):
            self.copies.append(AppCopy(self))
        getattr(self.rng.choice(self.copies), self.rng.choice(self.OPERATIONS))()
        self.check_saves()

    def check_saves(self):
        directories = map(SaveDirectory, self.root.iterdir())
        entries = [entry for directory in directories for entry in directory.list_entries()]
        saved_facts = set().union(*(decode_facts(entry.path.read_bytes()) for entry in entries))
        assert self.expected_facts <= saved_facts
        self.expected_facts = saved_facts


@pytest.mark.parametrize("seed", range(20))
def test_no_save_is_replaced_by_one_that_has_less(tmp_path, monkeypatch, seed):
    # The operations decide when files are written, so that a seed reproduces a failure.
    monkeypatch.setattr(autosave, "_WRITE_DELAY_SECONDS", 3600)
    machine = StateMachine(tmp_path, seed)
    for _ in range(80):
        machine.run_step()
    for copy in machine.copies.copy():
        copy.quit()
    machine.check_saves()
    assert machine.expected_facts
