"""Search a story for its errors, dead ends, endings and loops, and explain each line that is not reached."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from inkterm.cli.console import print_stdout
from inkterm.cli.options import parse_seed
from inkterm.cli.progress import add_jobs_option, print_progress, print_status
from inkterm.errors import InkError
from inkterm.files import write_atomically
from inkterm.formatting import format_count

if TYPE_CHECKING:
    from inkterm.analysis.audit.runner import Audit
    from inkterm.story import Story

EXIT_INTERRUPTED = 130
_MAX_EFFORT = 1_000_000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("story", metavar="STORY", type=Path, help="a .ink, .json or .js file")
    add_search_options(parser)
    add("--all", action="store_true", help="list every finding, cause and knot")
    add("--json", action="store_true", help="print the result as JSON")
    add("--html", metavar="FILE", type=Path, help="also write the result as one web page")


def add_search_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", metavar="N", type=parse_seed, default=0, help="the same seed gives the same result")
    add("--effort", metavar="X", type=_parse_effort, default=1, help="search X times as long (default: 1)")
    add_jobs_option(parser)


def run_command(arguments: Namespace) -> int:
    from inkterm.cli.audit_formatter import convert_to_data, format_report
    from inkterm.story import Story

    story = Story.from_file(arguments.story)
    if arguments.html:
        _validate_page_path(arguments.html, story)
    audit = run_audit(story, arguments, simulates_players=bool(arguments.html))
    if arguments.html:
        from inkterm.cli.audit_page import render_page

        write_atomically(arguments.html, render_page(audit).encode())
    if arguments.json:
        print_stdout(json.dumps(convert_to_data(audit), indent=2))
    else:
        print_stdout("\n".join(format_report(audit, shows_all=arguments.all)))
    return EXIT_INTERRUPTED if audit.is_interrupted else int(bool(audit.errors))


def run_audit(story: Story, arguments: Namespace, *, simulates_players: bool = False) -> Audit:
    """Audit `story` with the options of `add_search_options`, and show the progress."""
    from inkterm.analysis.audit.runner import audit_story
    from inkterm.analysis.hosting import load_host

    try:
        return audit_story(
            story,
            load_host(story),
            seed=arguments.seed,
            effort=arguments.effort,
            process_count=arguments.jobs,
            simulates_players=simulates_players,
            on_progress=_print_progress,
        )
    finally:
        print_status("")


def _print_progress(completed_fraction: float, line_count: int, error_count: int) -> None:
    counts = f"{format_count(line_count, 'line')}, {format_count(error_count, 'error')}"
    print_progress(completed_fraction, f"{counts}. ctrl+c stops")


def _validate_page_path(path: Path, story: Story) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InkError(f"--html {path} cannot be written. Pass a file in a directory that exists.")
    if path.exists() and any(file.exists() and path.samefile(file) for file in story.files):
        raise InkError(f"--html {path} would overwrite the story. Pass another file, such as audit.html.")


def _parse_effort(text: str) -> float:
    try:
        if 0 < float(text) <= _MAX_EFFORT:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a number above 0 and up to {_MAX_EFFORT:,}, got {text!r}")
