"""Play a story. When input or output is not a terminal, play is plain, and neither resumes nor autosaves."""

import codecs
import gc
import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inkterm.cli.console import parse_count, print_stderr, print_stdout
from inkterm.cli.hangup import terminate_on_hangup
from inkterm.cli.options import add_from_option, add_strategy_option, load_from_option, parse_seed
from inkterm.errors import InkError
from inkterm.saves.garbage_collection import pause_garbage_collection

if TYPE_CHECKING:
    from inkterm.analysis.hosting import Step
    from inkterm.saves.snapshot import Snapshot
    from inkterm.session.session import SessionStart
    from inkterm.story import Story

_PACKAGE_DIRECTORY = Path(__file__).parent.parent


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("story", metavar="STORY", nargs="?", type=Path, help="a story file, directory, zip or index.html")
    add("--load", metavar="SAVE", type=Path, help="resume a save, migrating it if the story has changed")
    add("--new", action="store_true", help="start a new game; the previous one remains in the saves")
    add("--seed", metavar="N", type=parse_seed, help="start a new game with this random seed")
    add("--saves", metavar="DIR", type=Path, help="use this directory for saves and settings")
    add("--watch", action="store_true", help="reload the story when its files change")
    add("--plain", action="store_true", help="play line by line, for screen readers and scripts")
    add("--path", metavar="N.N", type=_parse_choice_path, help="start after these choices (in OLD if given)")
    add(
        "--to", metavar="KNOT|FILE:LINE", help="start at this knot or source line, by a path that leads there"
    )
    add_from_option(parser)
    add_strategy_option(parser)


def run_command(arguments: Namespace) -> int:
    from inkterm.session.save_manager import SaveManager, load_snapshot
    from inkterm.session.session import open_session

    _validate_arguments(arguments)
    is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
    uses_app = is_interactive and not arguments.plain and _check_app_support()
    if not (story := _open_story(arguments, is_interactive=is_interactive, uses_app=uses_app)):
        return 0
    snapshot = _load_initial_snapshot(arguments, story)
    session_start = open_session(
        story,
        SaveManager(story, arguments.saves, autosaves=is_interactive),
        load=load_snapshot(snapshot, story, arguments.strategy) if snapshot else None,
        resume=is_interactive and not arguments.new and arguments.seed is None,
        seed=arguments.seed,
    )
    play_session = partial(
        _play_session, watch=arguments.watch, is_interactive=is_interactive, uses_app=uses_app
    )
    while not isinstance(result := play_session(session_start), int):
        session_start = open_session(result, SaveManager(result, arguments.saves))
    return result


def _validate_arguments(arguments: Namespace) -> None:
    if arguments.load and (arguments.new or arguments.seed is not None):
        raise InkError(
            "--load resumes a saved game, and --new and --seed start a new one. Pass one or the other."
        )
    if arguments.saves and arguments.saves.is_file():
        raise InkError(f"--saves {arguments.saves} is a file. Pass a directory; to open a save, use --load.")
    options = [f"--{name}" for name in ("load", "path", "to") if getattr(arguments, name) is not None]
    if len(options) > 1:
        raise InkError(f"{options[0]} and {options[1]} both set the initial position. Pass one or the other.")
    if arguments.old and not options:
        raise InkError(f"--from {arguments.old} requires a game to migrate. Add --load SAVE, or --path.")


def _play_session(
    session_start: SessionStart, *, watch: bool, is_interactive: bool, uses_app: bool
) -> int | Story:
    """Play and close the session. Return the exit status, or the story that the player opened in the app."""
    session = session_start.session
    if is_interactive:
        # A shell starts background jobs with SIGINT ignored, and termination relies on it.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _set_termination_handler(_handle_termination_signal)
    try:
        if not uses_app:
            from inkterm.cli.plain_player import PlainPlayer

            PlainPlayer(session_start, is_interactive=is_interactive).run_input_loop(watch=watch)
        else:
            with pause_garbage_collection():
                from inkterm.ui.app import InktermApp

                # The modules, the story and its turns are long-lived. Scanning them would delay frames.
                gc.freeze()
            app = InktermApp(session_start, watch=watch)
            with terminate_on_hangup():
                if result := app.run() or app.return_code:
                    return result
    finally:
        if is_interactive:
            _set_termination_handler(signal.SIG_IGN)
        session.close()
        if (autosaver := session.saves.autosaver) and autosaver.error_message:
            print_stderr(autosaver.error_message)
    return 1 if session.game.turns[-1].error else 0


def _open_story(arguments: Namespace, *, is_interactive: bool, uses_app: bool) -> Story | None:
    """Load STORY. If it has several, ask a player on a terminal to select one; return None if they quit."""
    from inkterm.story import MultipleStoriesError, Story

    try:
        with pause_garbage_collection():
            return Story.from_file(arguments.story or get_bundled_story_path())
    except MultipleStoriesError as error:
        if not is_interactive:
            raise
        if uses_app:
            from inkterm.ui.story_picker import StoryPickerApp

            with terminate_on_hangup():
                path = StoryPickerApp(error, arguments.saves).run()
            return Story.from_file(path) if path else None
        for number, candidate in enumerate(error.candidates, 1):
            print_stdout(f"{number}: {candidate}")
        while True:
            print_stderr(f"Type the number of a story, from 1 to {len(error.candidates)}.")
            if not (line := sys.stdin.readline()):
                raise
            if 1 <= (number := parse_count(line.strip())) <= len(error.candidates):
                return Story.from_file(error.candidates[number - 1])


def _parse_choice_path(text: str) -> tuple[Step, ...]:
    from inkterm.analysis.paths import parse_steps

    try:
        return parse_steps(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _load_initial_snapshot(arguments: Namespace, story: Story) -> Snapshot | None:
    """Return the unmigrated snapshot that `--load`, `--path` or `--to` specifies, if any."""
    if arguments.load is None and arguments.path is None and arguments.to is None:
        return None
    from inkterm.analysis.hosting import load_host
    from inkterm.analysis.paths import ChoicePath
    from inkterm.saves.formats import read_save
    from inkterm.session.session import generate_seed

    old_story = load_from_option(arguments, story.entry_path or Path())
    if arguments.load:
        return read_save(arguments.load, old_story, current_story=story)
    host = load_host(old_story, newer_story=story) if old_story else load_host(story)
    if arguments.to is None:
        choice_path = ChoicePath(
            generate_seed() if arguments.seed is None else arguments.seed, arguments.path
        )
    else:
        from inkterm.analysis.navigation import find_path_to

        seed, process_count = arguments.seed or 0, os.process_cpu_count() or 1
        choice_path = find_path_to(old_story or story, host, arguments.to, seed, process_count=process_count)
    return choice_path.create_game(old_story or story, host).snapshot()


def _check_app_support() -> bool:
    """Return whether standard error, where Textual renders, is a UTF-8 terminal. Warn if it is not UTF-8."""
    if codecs.lookup(sys.stderr.encoding).name != "utf-8":
        print_stderr(
            "Playing line by line, since the app needs a UTF-8 locale. To use the app, set LC_ALL=C.UTF-8."
        )
        return False
    return sys.stderr.isatty()


def _handle_termination_signal(*_: object) -> None:
    """Raise SIGINT, whose handling saves the game and restores the terminal."""
    # Closing a terminal window sends SIGHUP repeatedly, which must not interrupt the final autosave.
    _set_termination_handler(signal.SIG_IGN)
    signal.raise_signal(signal.SIGINT)


def _set_termination_handler(handler: Callable[..., None] | signal.Handlers) -> None:
    """Install `handler` for SIGTERM, and for SIGHUP or, on Windows, SIGBREAK."""
    for signal_number in signal.Signals:
        if signal_number.name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            signal.signal(signal_number, handler)


def get_bundled_story_path() -> Path:
    """Return the default story's path. stories/ is inside the package in a wheel, beside it in a clone."""
    directory = _PACKAGE_DIRECTORY / "stories"
    if not directory.is_dir():
        directory = _PACKAGE_DIRECTORY.parent / "stories"
    return directory / "halfway-house.ink.json"
