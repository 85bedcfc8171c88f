"""The `inkterm` command: dispatches to a subcommand, and converts exceptions to exit statuses."""

import atexit
import gc
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from inkterm.cli.console import configure_streams, print_stderr
from inkterm.cli.pipes import discard_output, ignore_closed_pipes
from inkterm.errors import InkError
from inkterm.reading.cleaning import clean

COMMANDS = {
    "play": "play a story (the default)",
    "inspect": "show the contents of a save",
    "migrate": "migrate a save to an edited story",
    "check": "find the saves that an edit breaks",
    "export": "write a migration plan and loaders to ship in a game",
    "audit": "find the errors, endings and unreached text of a story",
    "test": "replay recorded playthroughs",
    "compile": "compile ink source to JSON",
}
"""Each key names a module here that defines `add_arguments(parser)` and `run_command(arguments) -> int`."""

_EXIT_ERROR, _EXIT_INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    # The collections at interpreter exit take longer than a short command.
    atexit.register(gc.freeze)
    gc.set_threshold(50_000)  # Imports allocate many containers and little garbage.
    configure_streams()
    with ignore_closed_pipes():
        try:
            try:
                return _dispatch_command(_parse_arguments(list(sys.argv[1:] if argv is None else argv)))
            finally:
                sys.stdout.flush()
        except InkError as error:
            print_stderr(str(error))
            return _EXIT_ERROR
        except KeyboardInterrupt:
            return _EXIT_INTERRUPTED
        except OSError as error:
            discard_output(sys.stdout)
            print_stderr(f"inkterm: {error}")
            return _EXIT_ERROR


def _dispatch_command(arguments: Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"inkterm {version('inkterm')}")
        return 0
    status: int = arguments.run_command(arguments)
    return status


def _parse_arguments(argv: list[str]) -> Namespace:
    if not argv or argv[0] not in (*COMMANDS, "-h", "--help", "--version"):
        argv.insert(0, "play")
    parser = _SanitizingParser(
        prog="inkterm",
        usage="%(prog)s [STORY]\n       %(prog)s COMMAND ...",
        description="Play ink stories, with rewind and saves that survive the writer's edits.",
        epilog="With no story, inkterm plays the bundled one. For more options: inkterm COMMAND --help",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", prog="inkterm")
    # Only the top-level help needs the other commands, and each parser is slow to create.
    for name in argv[:1] if argv[0] in COMMANDS else COMMANDS:
        subparser = subparsers.add_parser(name, help=COMMANDS[name])
        if name == argv[0]:
            module = import_module(f"{__name__}.{name}")
            subparser.description = module.__doc__
            subparser.set_defaults(run_command=module.run_command)
            module.add_arguments(subparser)
    return parser.parse_args(argv)


class _SanitizingParser(ArgumentParser):
    """Escapes control characters in error messages, which quote the arguments."""

    def error(self, message: str) -> NoReturn:
        super().error(clean(message))
