"""The command-line options that several commands share, and the parsers of their values."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inkterm.story import Story

OLD_STORY_HELP = "the story before the edit: a file, or a git revision such as HEAD~1"


def add_from_option(parser: ArgumentParser) -> None:
    parser.add_argument("--from", dest="old", metavar="OLD", help=f"{OLD_STORY_HELP}; inkle's saves need it")


def add_strategy_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--strategy",
        metavar="NAME",
        choices=("carry", "replay", "knot", "official"),
        default="carry",
        help="carry (the default), replay, knot (inkcpp's rules) or official (inkle's loading)",
    )


def parse_seed(text: str) -> int:
    try:
        if -(2**31) <= int(text) < 2**31:
            return int(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a signed 32-bit integer, got {text!r}")


def load_from_option(arguments: Namespace, new_story_path: Path) -> Story | None:
    """Return the story that `--from` names, or None. A git revision refers to `new_story_path`."""
    if arguments.old is None:
        return None
    from inkterm.story.git import load_old_story

    return load_old_story(arguments.old, new_story_path)
