"""Line-mode player for screen readers and scripts."""

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from inkterm.cli import plain_branches
from inkterm.cli.console import parse_count, print_stderr, print_stdout
from inkterm.cli.plain_renderer import PlainRenderer
from inkterm.errors import InkError, SaveError
from inkterm.formatting import format_count
from inkterm.reading.paragraphs import describe_value
from inkterm.reading.transcript import export_transcript
from inkterm.session.save_descriptions import describe_entry
from inkterm.session.save_directory import SaveEntry
from inkterm.session.save_manager import load_save, load_snapshot
from inkterm.session.session import Session, SessionStart, format_load_message, format_reload_message
from inkterm.session.user_paths import parse_user_path
from inkterm.story import Story

_HELP_TEXT = """\
Type the number of a choice, or:
/back [N]       go back one turn, or N
/forward [N]    go forward again
/undo, /redo    return to the branch that the last new choice left, and back
/branches       list the branches
/branch N       switch to a branch, by number or name
/sideways       switch to the next alternative at the nearest fork
/name N [NAME]  name a branch
/compare N M    show where two branches part, and the variables that differ
/delete N       delete a branch
/untried        go to the nearest choice that was not tried
/endings        list the endings found
/ending N       open an ending
/restart        begin again; /back still reaches the turns so far
/skip           pass the turns that were read and offer a single choice
/marks          show or hide the marks on new text and tried choices
/links          list the addresses of this turn's links
/look           print this turn again
/vars           list the variables
/tags           show or hide tags
/save NAME      save to a slot, or to a file if NAME ends in .inksave; /save! replaces one
/load [NAME]    list the saves, or load one by name, number or file
/export FILE    write the transcript, as Markdown if FILE ends in .md; /export! replaces one
/goto TARGET    start a game at a knot or FILE:LINE, by a path that leads there
/record FILE    write the turns so far as a playthrough for inkterm test
/report         print the report of the last migration
/strategy       with --watch, switch between carry and replay
/help           print this list
/quit           exit"""

_NAVIGATION_COMMANDS: dict[str, Callable[[Session, str], None]] = {
    "/undo": lambda session, _: session.undo_cut(),
    "/redo": lambda session, _: session.redo_cut(),
    "/restart": lambda session, _: session.restart(),
    "/sideways": lambda session, _: session.step_sideways(1),
    "/branch": plain_branches.switch_branch,
    "/untried": plain_branches.go_to_untried_choice,
    "/ending": plain_branches.open_ending,
}
"""The commands after which the marked turn is printed. Each takes the session and the argument."""


class PlainPlayer:
    def __init__(self, session_start: SessionStart, *, is_interactive: bool) -> None:
        self._session_start = session_start
        self._session = session_start.session
        self._is_interactive = is_interactive
        self._is_watching = False
        self._renderer = PlainRenderer(self._session, is_interactive=is_interactive)
        # The watcher thread reloads the story while the main thread blocks on input.
        self._session_lock = threading.Lock()

    def run_input_loop(self, *, watch: bool = False) -> None:
        if autosaver := self._session.saves.autosaver:
            autosaver.on_error_changed = lambda: print_stderr(
                autosaver.error_message or "Autosave works again."
            )
        for error_message in self._session_start.error_messages:
            print_stderr(error_message)
        if self._is_interactive:
            print_stderr("Type the number of a choice, or /help.")
        self._renderer.print_status_and_turn(self._session_start.status_message)
        with ExitStack() as exit_stack:
            if watch:
                from inkterm.session.watcher import StoryWatcher

                self._is_watching = True
                exit_stack.callback(StoryWatcher(self._session.game.story, self._handle_story_change).stop)
            while (line := self._read_line()) is not None:
                with self._session_lock:
                    if not self._handle_line(line):
                        return

    def _read_line(self) -> str | None:
        print("> " if self._is_interactive else "", end="", flush=True)
        line = sys.stdin.readline()
        if not line and self._is_interactive:
            print_stdout()
        # PowerShell prefixes piped input with a byte order mark.
        return line.removeprefix("\ufeff").strip() if line else None

    def _handle_line(self, line: str) -> bool:
        """Execute the command or choice number in `line`. Return False if the input loop should stop."""
        command, _, argument = line.partition(" ")
        has_ended = not (self._count_options() or self._is_interactive or self._is_watching)
        if command.lower() == "/quit!" or (has_ended and line.isdecimal()):
            return False
        try:
            if command.lower() == "/quit":
                self._require_autosave()
                return False
            if line.startswith("/"):
                self._execute_command(command.lower(), argument.strip())
            elif line:
                self._select_choice(line)
        except InkError as error:
            print_stderr(str(error))
        return True

    def _require_autosave(self) -> None:
        if error_message := self._session.saves.flush_autosaves():
            raise InkError(
                f"{error_message} The latest turns would be lost. To keep them, type /save and a path that"
                " ends in .inksave. To exit, type: /quit!"
            )

    def _count_options(self) -> int:
        return len(self._session.game.turn.choices) or len(self._session.offered_knots)

    def _select_choice(self, line: str) -> None:
        session = self._session
        choice_count = self._count_options()
        if not choice_count:
            raise InkError("This turn has no choices. Type /back, /restart or /quit.")
        if not 1 <= parse_count(line) <= choice_count:
            raise InkError(f"{line[:40]} is not on offer. Type a number from 1 to {choice_count}, or /help.")
        if knots := session.offered_knots:
            session.enter_knot(knots[parse_count(line) - 1])
        else:
            session.choose(parse_count(line) - 1)
        self._renderer.print_turn(includes_ending=True)

    def _execute_command(self, command: str, argument: str) -> None:
        session, game = self._session, self._session.game
        match command:
            case "/back" | "/forward":
                self._move_marker(command, argument)
            case _ if navigate := _NAVIGATION_COMMANDS.get(command):
                navigate(session, argument)
                self._renderer.print_turn()
            case "/branches":
                plain_branches.print_branches(session)
            case "/name":
                plain_branches.rename_branch(session, argument)
            case "/compare":
                plain_branches.print_comparison(session, argument)
            case "/delete" | "/delete!":
                plain_branches.delete_branch(session, argument, is_confirmed=command.endswith("!"))
            case "/endings":
                plain_branches.print_endings(session)
            case "/look":
                self._renderer.print_turn()
            case "/vars":
                for name, value in game.variables.items():
                    print_stdout(f"{name} = {describe_value(value)}")
                if not game.variables:
                    print_stderr("This story has no variables.")
            case "/tags":
                self._renderer.shows_tags = not self._renderer.shows_tags
                self._renderer.print_turn()
            case "/links":
                self._renderer.print_links()
            case "/marks":
                session.toggle_marks()
                print_stderr(f"Marks are {'on' if session.preferences.show_marks else 'off'}.")
            case "/skip":
                turn_count = session.skip_read_turns()
                print_stderr(f"Moved {format_count(turn_count, 'turn')} ahead.")
                self._renderer.print_turn(includes_ending=True)
            case "/save" | "/save!" | "/export" | "/export!":
                self._write_file(command, argument)
            case "/load":
                self._load_or_list_saves(argument)
            case "/goto" | "/record" if not argument:
                example = "cellar" if command == "/goto" else "playthroughs/cellar"
                raise InkError(f"{command} requires an argument, as in: {command} {example}")
            case "/goto":
                self._load_path_to(argument)
            case "/record":
                from inkterm.check.playthroughs.recording import write_playthrough

                print_stderr(f"Written to {write_playthrough(game, parse_user_path(argument))}")
            case "/report":
                print_stderr(str(session.report or "Nothing has been migrated."))
            case "/strategy" if self._is_watching:
                session.switch_strategy()
                self._reload_story(game.story)
            case "/strategy":
                raise InkError("/strategy applies only to live reloading. Start inkterm with --watch.")
            case "/help":
                print_stdout(_HELP_TEXT)
            case _:
                raise InkError(f"{command} is not a command. Type /help.")

    def _move_marker(self, command: str, argument: str) -> None:
        game = self._session.game
        start_turn_number = game.marked_turn
        distance, direction = parse_count(argument or "1"), -1 if command == "/back" else 1
        if distance < 1:
            raise InkError(
                f"{command} {argument[:40]}: expected a positive turn count, or none for one turn."
            )
        self._session.move_marker(start_turn_number + distance * direction)
        if game.marked_turn == start_turn_number:
            raise InkError(f"This is the {'first' if direction < 0 else 'latest'} turn.")
        self._renderer.print_turn()

    def _write_file(self, command: str, name: str) -> None:
        is_save = command.startswith("/save")
        if not name:
            raise InkError(
                f"{command} requires a name, as in: {command} {'cellar' if is_save else 'story.md'}"
            )
        path = self._session.saves.resolve_save_path(name) if is_save else parse_user_path(name)
        if not command.endswith("!") and path.exists():
            raise InkError(f"{name} exists already. To replace it, type: {command}! {name}")
        if is_save:
            self._session.save_game(path)
        else:
            export_transcript(self._session.game.story, self._session.game.turns, path)
        print_stderr(f"Written to {path}")

    def _load_path_to(self, target: str) -> None:
        from inkterm.analysis.navigation import find_path_to

        session = self._session
        story, host = session.game.story, session.simulator.host
        game = find_path_to(story, host, target).create_game(story, host)
        session.load_game(load_snapshot(game.snapshot(), story))
        self._renderer.print_status_and_turn(format_load_message("Loaded", session))

    def _load_or_list_saves(self, name: str) -> None:
        session = self._session
        entries = session.saves.list_entries()
        if not name:
            for number, entry in enumerate(entries, 1):
                listing = describe_entry(entry, session.saves, session.game.story)
                fields = (
                    listing.name,
                    listing.details.replace(" ·", ","),
                    listing.warning,
                    listing.last_line,
                )
                print_stdout(f"{number}: {'; '.join(filter(None, fields))}")
            print_stderr("Type /load and a name or a number." if entries else "This story has no saves yet.")
            return
        path = self._find_save_path(name, entries)
        session.load_game(load_save(path, session.game.story))
        self._renderer.print_status_and_turn(format_load_message("Loaded", session))

    def _find_save_path(self, name: str, entries: list[SaveEntry]) -> Path:
        """Return the save that `name` selects: a slot, else a number of `entries`, else a file."""
        with suppress(SaveError):  # A file's path can be longer than a slot's name.
            if (path := self._session.saves.resolve_save_path(name)).exists():
                return path
        if 1 <= parse_count(name) <= len(entries):
            return entries[parse_count(name) - 1].path
        path = parse_user_path(name)
        if not (path.suffix or path.exists()):
            raise InkError(f"There is no save named {name}. Type /load to list them.")
        return path

    def _handle_story_change(self, result: Story | InkError) -> None:
        with self._session_lock:
            if isinstance(result, InkError):
                print_stderr(f"{result}\nStill playing the last good version.")
            else:
                self._reload_story(result)
            sys.stdout.flush()

    def _reload_story(self, story: Story) -> None:
        session = self._session
        try:
            session.reload_game(load_snapshot(session.last_played_snapshot, story, session.strategy))
        except InkError as error:
            print_stderr(f"{error}\nStill playing the last good version.")
        else:
            self._renderer.print_status_and_turn(format_reload_message(session))
