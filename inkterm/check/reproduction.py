"""Replays the steps that led to a runtime error in another game, to test whether that game has it too."""

from collections.abc import Iterable
from typing import NamedTuple

from inkterm.check.continuation import HostedGame
from inkterm.errors import Diagnostic
from inkterm.migration.matching.alignment import Alignment
from inkterm.runtime.turn import Jump, Turn


class Action(NamedTuple):
    """A step in a form that can be mapped to another version of the story."""

    runner: str
    path: str | None
    """The choice point or the entered knot, or None if the story has no such element."""
    is_jump: bool


def get_actions(turns: Iterable[Turn]) -> list[Action]:
    actions = []
    for turn in turns:
        if turn.choice:
            actions.append(Action(turn.runner, turn.choice.choice_point_path, is_jump=False))
        elif isinstance(turn.action, Jump):
            actions.append(Action(turn.runner, turn.action.path, is_jump=True))
    return actions


def reproduces_in_old_story(
    diagnostic: Diagnostic, old_game: HostedGame, actions: list[Action], alignment: Alignment
) -> bool:
    def map_path_back(path: str | None) -> str | None:
        new_element = alignment.new.elements_by_path.get(path or "")
        old_element = new_element and alignment.new_to_old.get(new_element)
        return old_element.path if old_element else None

    old_actions = [action._replace(path=map_path_back(action.path)) for action in actions]
    old_diagnostic = diagnostic._replace(knot_path=map_path_back(diagnostic.knot_path))
    return reproduces_diagnostic(old_diagnostic, old_game, old_actions)


def reproduces_diagnostic(diagnostic: Diagnostic, hosted: HostedGame, actions: list[Action]) -> bool:
    """Play those of `actions` that are available. Return whether the last turn has such a diagnostic."""
    game = hosted.game
    game.continue_tracking()
    for runner, path, is_jump in actions:
        choices = game.runners[runner].choices if runner in game.runners else ()
        available_paths = [choice.choice_point_path for choice in choices]
        if is_jump and path and path in hosted.simulator.host.knots and not game.turn.error:
            hosted.play_step(runner, path)
        elif path in available_paths:
            hosted.play_step(runner, available_paths.index(path))
    expected = diagnostic.signature, diagnostic.knot_path
    return any((actual.signature, actual.knot_path) == expected for actual in game.turn.diagnostics)
