"""Find the saves that an edit breaks: generate saves throughout OLD, migrate each to NEW and continue it."""

import codecs
import json
import shutil
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inkterm.cli.console import print_stderr, print_stdout
from inkterm.cli.options import OLD_STORY_HELP, parse_seed
from inkterm.cli.progress import add_jobs_option, parse_positive_int, print_progress, print_status
from inkterm.errors import InkError
from inkterm.formatting import format_count

if TYPE_CHECKING:
    from inkterm.check import CheckResult
    from inkterm.story import Story

_DEFAULT_TERMINAL_SIZE = 100, 40


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help=OLD_STORY_HELP)
    add("new", metavar="NEW", type=Path, help="the edited story")
    add("saves", metavar="SAVE", nargs="*", type=Path, help="check these saves or directories instead")
    add(
        "--strategy",
        metavar="NAME",
        choices=("carry", "replay", "loader", "official", "knot"),
        default="carry",
        help="carry (the default), replay, loader (the exported plan), official (inkle's loading) or knot",
    )
    add("--seed", metavar="N", type=parse_seed, default=0, help="the same seed gives the same report")
    add("--count", metavar="N", type=parse_positive_int, help="target number of saves (default: up to 2,500)")
    add_jobs_option(parser)
    add("--all", action="store_true", help="show every cause in full, and the choices never reached")
    add(
        "--write-rules",
        action="store_true",
        help="add the proposed rules to the rules file, guesses as comments",
    )
    add_output_option = parser.add_mutually_exclusive_group().add_argument
    add_output_option("--review", action="store_true", help="settle the causes one by one, on a screen")
    add_output_option("--json", action="store_true", help="print the result as JSON")


def run_command(arguments: Namespace) -> int:
    from inkterm.check import check_saves
    from inkterm.cli.check_formatter import CheckFormatter
    from inkterm.story import Story
    from inkterm.story.git import load_old_story

    if arguments.review:
        _require_terminal()
    new_story = Story.from_file(arguments.new)
    old_story = load_old_story(arguments.old, new_story.entry_path or arguments.new)
    run_check = partial(
        check_saves,
        old_story,
        save_paths=arguments.saves,
        strategy=arguments.strategy,
        seed=arguments.seed,
        save_count=arguments.count,
        process_count=arguments.jobs,
    )
    print_status("Exploring...")
    try:
        result = run_check(new_story, on_progress=_print_progress)
    finally:
        print_status("")
    if arguments.review and not result.is_ok:
        from inkterm.ui.review.app import ReviewApp

        app = ReviewApp(old_story, new_story, result, run_check)
        app.run()
        if app.return_code:
            return app.return_code
        new_story, result = app.new_story, app.result
    formatter = CheckFormatter(result, arguments.old, new_story)
    if arguments.json:
        print_stdout(json.dumps(formatter.to_data(), indent=2))
    else:
        terminal_size = shutil.get_terminal_size(_DEFAULT_TERMINAL_SIZE)
        print_stdout("\n".join(formatter.format_rows(terminal_size, show_all=arguments.all)))
    if arguments.write_rules:
        _write_rules(result, new_story)
    return 0 if result.is_ok else 1


def _require_terminal() -> None:
    """Raise `InkError` unless Textual can read keys, and render on standard error."""
    is_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    if not is_terminal or codecs.lookup(sys.stderr.encoding).name != "utf-8":
        raise InkError("--review needs a UTF-8 terminal. Without one, use --write-rules and edit the file.")


def _write_rules(result: CheckResult, story: Story) -> None:
    from inkterm.check.settlement import write_proposed_rules
    from inkterm.migration import get_rules_path

    active_count, comment_count, missing_version = write_proposed_rules(result.group_causes(), story)
    if active_count or comment_count:
        counts = f"{format_count(active_count, 'rule')} and {format_count(comment_count, 'commented rule')}"
        next_step = "Uncomment those that are right, and check again." if comment_count else "Check again."
        print_stderr(f"\nAdded {counts} to {get_rules_path(story)}. {next_step}")
    else:
        print_stderr(f"\nThere is no rule to add to {get_rules_path(story)}.")
    if missing_version:
        print_stderr(f"For set and redirect to apply, start the story with: # version: {missing_version}")


def _print_progress(checked_count: int, total_count: int) -> None:
    print_progress(checked_count / total_count, f"{checked_count:,} of {total_count:,} saves")
