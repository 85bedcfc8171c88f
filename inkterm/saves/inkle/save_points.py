"""Writes the saves that inkle's runtime would make at the several points of one turn."""

from collections import Counter
from enum import StrEnum
from typing import Any

from inkterm.runtime.call_stack import FUNCTION, iter_frames
from inkterm.runtime.interpreter import Interpreter
from inkterm.runtime.output import make_lines
from inkterm.runtime.program import Program
from inkterm.runtime.recorded_externals import create_replay_externals
from inkterm.runtime.state_keys import make_last_visit_key
from inkterm.runtime.turn import Choice, Turn, create_pending_turn, get_latest_turns
from inkterm.runtime.visits import get_divert_visits
from inkterm.saves.inkle.position import find_successor
from inkterm.saves.inkle.writer import GameState, RunningThread, encode_save, encode_state
from inkterm.saves.record import GameRecord
from inkterm.story import Story
from inkterm.story_format.container import COUNTS_TURNS, COUNTS_VISITS
from inkterm.story_format.line_markers import LINE_END_FUNCTION, add_line_markers


class SavePoint(StrEnum):
    AT_CHOICES = "at the choices"
    AFTER_CHOOSING = "just after choosing"
    BETWEEN_LINES = "between lines"


def create_saves(record: GameRecord) -> dict[SavePoint, str]:
    """Return the JSON at each point of the last turn. Only a turn that a choice began has the later two.

    The save between lines follows the first line that ends outside a thread and a function.
    """
    saves = {SavePoint.AT_CHOICES: encode_save(record)}
    turn = record.turns[-1]
    if turn.choice and isinstance(turn.action, int):
        runners = get_latest_turns(record.turns, record.turns[-2])
        frame, temps, _ = runners[turn.runner].choice_contexts[turn.action]
        _, body = record.story.get_cached(Program).get_choice_at(turn.choice.choice_point_path)
        thread = RunningThread(body.get_child_path(0), frame, temps)
        saves[SavePoint.AFTER_CHOOSING] = _encode_after_choosing(record, turn.choice, thread)
        if len(turn.lines) > 1 and (save := _encode_between_lines(record, turn.choice, thread)):
            saves[SavePoint.BETWEEN_LINES] = save
    return saves


def _get_state_before_turn(record: GameRecord) -> tuple[dict[str, Any], dict[str, int]]:
    """Return the values and the visit counts before the last turn."""
    number, counts = record.last_turn, Counter(record.visit_counts)
    counts.subtract(record.turns[-1].visits)
    indices = {key: -1 - (history.turns[-1] == number) for key, history in record.histories.items()}
    return {key: record.histories[key].values[index] for key, index in indices.items()}, +counts


def _create_game_state(
    record: GameRecord, values: dict[str, Any], counts: dict[str, int], pending_turn: Turn
) -> GameState:
    turn = record.turns[-1]
    runners = record.runners | {turn.runner: pending_turn}
    return GameState(record.story, runners, turn.runner, values, counts, turn.turn_index)


def _encode_after_choosing(record: GameRecord, choice: Choice, thread: RunningThread) -> str:
    values, counts = _get_state_before_turn(record)
    root = record.story.root
    body, _ = root.resolve_path(thread.path)
    for container in get_divert_visits(root.find_container(choice.origin_path), body, 0):
        if container.flags & COUNTS_VISITS:
            counts[container.path] = counts.get(container.path, 0) + 1
        if container.flags & COUNTS_TURNS:
            values[make_last_visit_key(container.path)] = record.turns[-1].turn_index
    return encode_state(
        _create_game_state(record, values, counts, create_pending_turn((), (), (), "")), thread
    )


def _encode_between_lines(record: GameRecord, choice: Choice, thread: RunningThread) -> str | None:
    """Rerun the last turn in a copy of the story that reports each newline."""
    turn, program = record.turns[-1], record.story.get_cached(_create_marked_story).get_cached(Program)
    saves: list[str] = []

    def handle_line_end() -> None:
        marker, (frame, temps, _) = state.choices.pop(), state.choice_contexts.pop()
        if saves or state.thread or any(kind == FUNCTION for _, kind, *_ in iter_frames(frame)):
            return
        # Glue can still join the next text to this line, so compare with the lines of the whole turn.
        lines = make_lines([*state.output_events])
        if 0 < len(lines) < len(turn.lines) and lines == turn.lines[: len(lines)]:
            container, index = record.story.root.resolve_path(marker.choice_point_path.rpartition(".")[0])
            if position := find_successor(container, (index or 0) + 1):
                pending_turn = create_pending_turn(lines[-1:], state.choices, state.choice_contexts, "")
                game_state = _create_game_state(record, state.values, state.visit_counts, pending_turn)
                saves.append(
                    encode_state(game_state, RunningThread(".".join(map(str, position)), frame, temps))
                )

    externals = {
        **create_replay_externals(turn.metadata.external_results, {}),
        LINE_END_FUNCTION: handle_line_end,
    }
    interpreter = Interpreter(program, *_get_state_before_turn(record), externals, turn.turn_index)
    state = interpreter.state
    interpreter.run_turn(program.choice_blocks[choice.route], thread.frame, thread.temps)
    return saves[0] if saves else None


def _create_marked_story(story: Story) -> Story:
    root = add_line_markers(story.root.content)
    return Story({"inkVersion": story.version, "root": root, "listDefs": story.list_definitions})
