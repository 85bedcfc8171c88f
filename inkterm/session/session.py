"""The `Session`: the player's commands on a game, each followed by an autosave, and its status messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from random import randrange
from typing import TYPE_CHECKING, NamedTuple

from inkterm.analysis.hosting import HostSimulator, get_available_steps, load_host
from inkterm.errors import InkError
from inkterm.game import Game
from inkterm.game.exploration import ChoiceState
from inkterm.game.timeline import SEED_RANGE
from inkterm.game.tree_queries import find_untried_choice
from inkterm.reading.tags import has_restart_tag, is_choice_disabled
from inkterm.runtime.turn import Restart
from inkterm.saves.nodes import Node
from inkterm.saves.record import Strategy
from inkterm.saves.snapshot import Snapshot
from inkterm.session.autosave_policy import AutosavePolicy
from inkterm.session.branches import find_sideways_node
from inkterm.session.endings import ENDINGS_FILE_NAME, EndingRegistry, FoundEnding
from inkterm.session.preferences import Preferences
from inkterm.session.read_memory import READ_MEMORY_FILE_NAME, ReadMemory
from inkterm.session.save_manager import LoadResult, SaveManager
from inkterm.story import Story
from inkterm.values.types import Value

if TYPE_CHECKING:
    from inkterm.migration import Report


class Session:
    def __init__(self, game: Game, simulator: HostSimulator, saves: SaveManager) -> None:
        game.enable_branches()
        self.game = game
        self.simulator = simulator
        self.saves = saves
        self.read_memory = ReadMemory(saves.open_log(READ_MEMORY_FILE_NAME))
        self._endings = EndingRegistry(saves.open_log(ENDINGS_FILE_NAME))
        self._register_endings([game.get_node(0)])
        self.displayed_turns = [game.turn]
        """The marked turn, after the ending if a RESTART tag led to it. They are read once they are left."""
        self.report: Report | None = None
        """The report of the latest migration."""
        self.strategy = Strategy.CARRY
        """The strategy by which live edit migrates the game."""
        self._played_snapshot: Snapshot | None = None
        self._autosave_policy = AutosavePolicy(saves, game)

    @cached_property
    def preferences(self) -> Preferences:
        return Preferences(self.saves.directory_index.root)

    @property
    def offered_knots(self) -> list[str]:
        """The knots that the host can enter, if the marked turn has neither choices nor an error."""
        steps = get_available_steps(self.game.turn, self.simulator.host)
        return [step for step in steps if isinstance(step, str)]

    @property
    def last_played_snapshot(self) -> Snapshot:
        """The game after the player's latest command.

        Every reload migrates this, not the previous reload's result, so the next edit can restore turns.
        """
        self._played_snapshot = self._played_snapshot or self.game.snapshot()
        return self._played_snapshot

    @property
    def later_turn_count(self) -> int:
        return self.game.last_turn - self.game.marked_turn

    @property
    def taken_choice_index(self) -> int | None:
        """The index of the choice taken at the marked turn, or None if no choice led to the next turn."""
        if not self.later_turn_count:
            return None
        next_turn = self.game.turns[self.game.marked_turn + 1]
        is_choice = next_turn.choice is not None and next_turn.runner == self.game.turn.runner
        return next_turn.action if is_choice and isinstance(next_turn.action, int) else None

    def is_choice_disabled(self, index: int) -> bool:
        """Return whether the marked turn has a choice `index` that a tag disables."""
        choices = self.game.turn.choices
        return 0 <= index < len(choices) and is_choice_disabled(choices[index], self.game.story.dialect)

    def move_marker(self, turn_number: int) -> None:
        """Move the marker to `turn_number`, clamped to the existing turns."""
        if turn_number >= self.game.last_turn:
            self.game.continue_tracking()
        else:
            self.game.set_marker(max(turn_number, 0))
        self._update_displayed_turns()

    def toggle_marks(self) -> None:
        self.preferences.show_marks = not self.preferences.show_marks
        self.preferences.write_file()

    def choose(self, index: int) -> None:
        """Take choice `index`. If it equals `taken_choice_index`, only advance the marker, without a cut."""
        game, next_turn_number = self.game, self.game.marked_turn + 1
        if index == self.taken_choice_index:
            turns = game.turns[next_turn_number : next_turn_number + 2]
            has_restarted = (
                len(turns) > 1 and isinstance(turns[1].action, Restart) and has_restart_tag(turns[0])
            )
            self.move_marker(next_turn_number + has_restarted)
        elif self.is_choice_disabled(index):
            raise InkError(f"Choice {index + 1} is disabled by its tag. Select another.")
        else:
            with self._record_command():
                if has_restart_tag(self.simulator.play_step(game, index)):
                    self.simulator.restart_game(game)
        self.displayed_turns = list(game.turns[next_turn_number : game.marked_turn + 1])

    def enter_knot(self, knot: str) -> None:
        """Enter one of `offered_knots`, with the variables and arguments that the host file declares."""
        with self._record_command():
            self.simulator.play_step(self.game, knot)

    def skip_read_turns(self) -> int:
        """Take single choices until a turn has unread text, or not exactly one choice. Return their count."""
        seen_turns: set[object] = set()
        start_turn_number = self.game.marked_turn
        while len(choices := (turn := self.game.turn).choices) == 1 and not self.is_choice_disabled(0):
            # A repeated turn may be an endless loop.
            if (key := (turn.lines, choices)) in seen_turns:
                break
            seen_turns.add(key)
            self.choose(0)
            has_restarted = len(self.displayed_turns) > 1
            if has_restarted or self.read_memory.has_unread_text(self.game.turn, self.game.story.dialect):
                break
        if not seen_turns:
            raise InkError(f"Skipping needs a turn with a single choice, and this one has {len(choices)}.")
        return self.game.marked_turn - start_turn_number

    def restart(self) -> None:
        """Append a restart after the last turn, so that all earlier turns stay in the history."""
        self.game.continue_tracking()
        with self._record_command():
            self.simulator.restart_game(self.game)

    def cut_later_turns(self) -> None:
        if not self.later_turn_count:
            raise InkError("There are no later turns to cut. Rewind first.")
        with self._record_command():
            self.game.cut_off_at_marker()

    def undo_cut(self) -> None:
        if not self.game.can_undo_cut:
            raise InkError("There is no cut to undo.")
        with self._record_command():
            self.game.undo_cut()

    def redo_cut(self) -> None:
        if not self.game.can_redo_cut:
            raise InkError("There is no cut to redo. Undo one first.")
        with self._record_command():
            self.game.redo_cut()

    def switch_branch(self, branch_id: int) -> None:
        with self._record_command():
            self.game.switch_branch(branch_id)

    def switch_to_node(self, node: Node) -> None:
        with self._record_command():
            self.game.switch_to_node(node)

    def step_sideways(self, offset: int) -> None:
        """Move to the next (1) or previous (-1) alternative at the fork nearest to the marker."""
        if not (node := find_sideways_node(self.game, offset)):
            raise InkError("This path has no fork. Rewind and take another choice to create one.")
        self.switch_to_node(node)

    def rename_branch(self, branch_id: int, name: str) -> None:
        with self._record_command():
            self.game.rename_branch(branch_id, name)

    def delete_branch(self, branch_id: int) -> None:
        with self._record_command():
            self.game.delete_branch(branch_id)

    def go_to_untried_choice(self) -> int:
        """Move to the nearest turn that has an untried choice, and return the index of that choice."""
        if not (result := find_untried_choice(self.game.tree, self.game.get_node(self.game.marked_turn))):
            raise InkError("Every choice of this game has been tried.")
        node, index = result
        self.switch_to_node(node)
        return index

    def get_choice_states(self) -> list[ChoiceState]:
        """Return the state of each choice of the marked turn."""
        return self.game.tree.get_choice_states(self.game.get_node(self.game.marked_turn))

    def list_endings(self) -> list[FoundEnding]:
        """Return the endings found in any game of this story, in the order found."""
        return self._endings.list_endings()

    def open_ending(self, ending: FoundEnding) -> None:
        """Move to `ending`. If only another game reached it, load the newest save that has it."""
        story = self.game.story
        node = ending.find_node(self.game.tree.ending_nodes, story.dialect)
        if not node:
            load_result, node = self.saves.load_ending(ending, story)
            self.load_game(load_result)
        self.switch_to_node(node)

    def set_variable(self, name: str, text: str) -> None:
        value = self.game.parse_value(text)
        with self._record_command():
            self.game.cut_off_at_marker()
            self.game.variables[name] = value

    def jump(self, path: str, *arguments: Value) -> None:
        with self._record_command():
            self.game.jump(path, *arguments)

    def add_runner(self, name: str, path: str, *arguments: Value) -> None:
        with self._record_command():
            self.game.add_runner(name, path, *arguments)

    def switch_runner(self, name: str) -> None:
        with self._record_command():
            self.game.switch_runner(name)

    def save_game(self, path: Path) -> None:
        self.saves.write_snapshot(self.game.snapshot(), path)

    def resume_game(self, load_result: LoadResult) -> None:
        """Continue the game of `load_result`, with which this session was created."""
        self._replace_game(load_result)
        self._autosave_policy.handle_resume(load_result)
        if self.read_memory.is_empty:  # The autosave predates the read memory.
            for node in load_result.source.tree.iter_nodes():
                self.read_memory.mark_as_read(node.turn, self.game.story.dialect)

    def load_game(self, load_result: LoadResult) -> None:
        """Switch to the game of `load_result`. The previous game keeps its autosave file."""
        self._replace_game(load_result)
        self._autosave_policy.handle_load(load_result)
        self._update_displayed_turns()

    def reload_game(self, load_result: LoadResult) -> None:
        """Switch to the game migrated to an edited story, preserving the marker position."""
        marked_turn_number = self.game.marked_turn if self.later_turn_count else load_result.game.last_turn
        self._replace_game(load_result)
        self._autosave_policy.handle_reload(load_result)
        self.move_marker(marked_turn_number)

    def switch_strategy(self) -> None:
        self.strategy = Strategy.REPLAY if self.strategy is Strategy.CARRY else Strategy.CARRY

    def close(self) -> None:
        self._autosave_policy.handle_close(self.game)
        self._mark_displayed_turns_as_read()
        self.saves.close()

    def _replace_game(self, load_result: LoadResult) -> None:
        self.game, self.simulator, self._played_snapshot, self.report = load_result
        self.game.enable_branches()
        self._register_endings(ending.node for ending in self.game.endings)

    def _register_endings(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.is_ending:
                self._endings.add_ending(node, self.game.story)

    def _update_displayed_turns(self) -> None:
        if self.game.turn is not self.displayed_turns[-1]:
            self._mark_displayed_turns_as_read()
            self.displayed_turns = [self.game.turn]
            self.saves.schedule_log_writes()

    def _mark_displayed_turns_as_read(self) -> None:
        for turn in self.displayed_turns:
            self.read_memory.mark_as_read(turn, self.game.story.dialect)

    @contextmanager
    def _record_command(self) -> Iterator[None]:
        """Wrap a command that mutates the game, and autosave its result."""
        yield
        self._played_snapshot = None
        # After a RESTART tag, the ending is the last turn but one.
        last_turn_number = self.game.last_turn
        self._register_endings(map(self.game.get_node, (max(last_turn_number - 1, 0), last_turn_number)))
        self._autosave_policy.handle_command(self.game)
        self._update_displayed_turns()


def format_marker_position(session: Session) -> str:
    game = session.game
    return f"turn {game.marked_turn:,}" + (f" of {game.last_turn:,}" if session.later_turn_count else "")


def format_load_message(verb: str, session: Session) -> str:
    if session.report:
        marker_suffix = _format_marker_suffix(session)
        return f"{verb} from another version of the story. {session.report.summary}{marker_suffix}"
    return f"{verb} at {format_marker_position(session)}."


def format_reload_message(session: Session) -> str:
    summary = session.report.summary if session.report else "The story is as it was when you played it."
    return f"Reloaded by {session.strategy}. {summary}{_format_marker_suffix(session)}"


def _format_marker_suffix(session: Session) -> str:
    """Return a sentence on the marker if it is before the last turn, which the report describes."""
    return f" The marker is at turn {session.game.marked_turn:,}." if session.later_turn_count else ""


def generate_seed() -> int:
    return randrange(SEED_RANGE)


class SessionStart(NamedTuple):
    session: Session
    status_message: str
    """The message about the loaded or resumed game; empty for a new game."""
    error_messages: list[str]


def open_session(
    story: Story,
    saves: SaveManager,
    *,
    load: LoadResult | None = None,
    resume: bool = True,
    seed: int | None = None,
) -> SessionStart:
    error_messages: list[str] = []
    if load:
        session = Session(load.game, load.simulator, saves)
        session.load_game(load)
        return SessionStart(session, format_load_message("Loaded", session), error_messages)
    if resume and (load_result := saves.load_latest_autosave(error_messages)):
        session = Session(load_result.game, load_result.simulator, saves)
        session.resume_game(load_result)
        message = format_load_message("Resumed", session)
        if load_result.report and saves.has_autosave_of_version(story):
            message += " The game that you last played in this version is among the saves."
        return SessionStart(session, message, error_messages)
    if resume and not error_messages and (path := saves.directory_index.find_latest_autosave_by_path(story)):
        error_messages.append(
            "This is a new game, since the file held a different story when you last played it."
            f' That game is kept. To continue it in this story, pass --load "{path}"'
        )
    simulator = HostSimulator(load_host(story), generate_seed() if seed is None else seed)
    return SessionStart(Session(simulator.start_game(story), simulator, saves), "", error_messages)
