"""Show the contents of a save: its story, runners, choices, variables and supported strategies."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

import msgspec

from inkterm.cli.console import print_stdout
from inkterm.cli.options import add_from_option, load_from_option
from inkterm.cli.save_info import RunnerInfo, SaveInfo, VariableInfo, read_save_infos
from inkterm.formatting import format_count, format_location, truncate_text
from inkterm.reading.cleaning import to_single_line

_WIDTH = 100
_MAX_LITERAL_LENGTH = 60
_MAX_STEP_COUNT, _MAX_CHANGE_COUNT = 100, 12
_UNSUPPORTED_STRATEGY_REASONS = {"replay": "no path from the start", "knot": "in a tunnel or a thread"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("save", metavar="SAVE", type=Path, help="an .inksave, or a save from inkle's runtime or inkjs")
    add_from_option(parser)
    add("--all", action="store_true", help="do not truncate the path, the values or their histories")
    add("--json", action="store_true", help="print everything as JSON")


def run_command(arguments: Namespace) -> int:
    infos = read_save_infos(arguments.save, load_from_option(arguments, arguments.save))
    if arguments.json:
        data = {"slots": infos} if len(infos) > 1 else next(iter(infos.values()))
        print_stdout(json.dumps(msgspec.to_builtins(data), indent=2))
        return 0
    for index, (label, info) in enumerate(infos.items()):
        if label:
            print_stdout("\n" * bool(index) + f"Slot        {to_single_line(label)}")
        print_stdout("\n".join(_format_rows(info, show_all=arguments.all)))
    return 0


def _format_rows(info: SaveInfo, *, show_all: bool) -> Iterator[str]:
    if info.story:
        yield f"Story       {info.story.title} (version {info.story.identity[:8]})"
    else:
        yield "Story       not in the save; to migrate it, give the story with --from"
    yield f"Format      {info.format_name}"
    if info.saved_at:
        yield f"Saved       {info.saved_at.replace('T', ' ')}"
    yield f"Seed        {info.seed}"
    marker = "" if info.marked_turn_number is None else f", with the marker at {info.marked_turn_number:,}"
    yield f"Turn        {info.last_turn_number:,}{marker}"
    yield f"Strategies  {_format_strategies(info.strategy_support)}"
    yield "\nRunners"
    for runner in info.runners:
        yield from _format_runner(runner)
    if info.steps:
        yield "\nPath"
        omitted_count, steps = _take_last_entries(info.steps, None if show_all else _MAX_STEP_COUNT)
        if omitted_count:
            yield f"  ({omitted_count:,} earlier; --all shows them)"
        number_width = len(str(info.last_turn_number))
        yield from (f"  {step.turn_number:>{number_width}}  {step.description}" for step in steps)
    if info.variables:
        yield "\nVariables" + ("" if info.story else " (those that differ from their initial values)")
        name_width = min(max(map(len, info.variables)), _WIDTH // 3)
        for name, variable in info.variables.items():
            prefix = f"  {to_single_line(name):<{name_width}}  "
            yield from _format_variable(prefix, variable, show_all=show_all)


def _format_strategies(strategy_support: dict[str, bool]) -> str:
    supported = ", ".join(name for name, is_supported in strategy_support.items() if is_supported)
    unsupported = [
        f"not {name} ({_UNSUPPORTED_STRATEGY_REASONS[name]})"
        for name, is_supported in strategy_support.items()
        if not is_supported
    ]
    return "; ".join([supported, *unsupported])


def _format_runner(runner: RunnerInfo) -> Iterator[str]:
    depth = f", {format_count(runner.tunnel_depth, 'tunnel')} deep" if runner.tunnel_depth else ""
    state = ", in mid-turn" if runner.is_mid_turn else "" if runner.choice_texts else ", at an end"
    yield "  " + to_single_line(f"{runner.name}: {format_location(runner.knot_path)}{depth}{state}")
    yield from (f"    {number}: {to_single_line(text)}" for number, text in enumerate(runner.choice_texts, 1))
    if runner.error:
        yield f"    {to_single_line(runner.error)}"


def _format_variable(prefix: str, variable: VariableInfo, *, show_all: bool) -> Iterator[str]:
    def shorten_literal(literal: str) -> str:
        text = to_single_line(literal)
        return text if show_all else truncate_text(text, _MAX_LITERAL_LENGTH)

    yield prefix + shorten_literal(variable.literal)
    omitted_count, changes = _take_last_entries(variable.history, None if show_all else _MAX_CHANGE_COUNT)
    if len(changes) < 2:
        return
    entries = [f"({omitted_count:,} earlier)"] if omitted_count else []
    entries += [f"{change.turn_number}: {shorten_literal(change.literal)}" for change in changes]
    indent = " " * len(prefix)
    yield from wrap(f"by turn  {', '.join(entries)}", _WIDTH, initial_indent=indent, subsequent_indent=indent)


def _take_last_entries[T](entries: Sequence[T], max_count: int | None) -> tuple[int, Sequence[T]]:
    """Return the number of omitted entries, and the last `max_count` entries (all if it is None)."""
    omitted_count = max(len(entries) - max_count, 0) if max_count else 0
    return omitted_count, entries[omitted_count:]
