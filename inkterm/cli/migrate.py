"""Migrate a save to an edited story and print the report. Nothing is written without -o."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from inkterm.cli.console import print_stderr, print_stdout
from inkterm.cli.options import add_from_option, add_strategy_option, load_from_option
from inkterm.errors import InkError
from inkterm.files import read_bytes, write_atomically
from inkterm.reading.cleaning import to_single_line

if TYPE_CHECKING:
    from inkterm.migration import Report
    from inkterm.migration.export.playback import Playback
    from inkterm.saves.snapshot import Snapshot
    from inkterm.story import Story

_HEADER_BYTES = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "save", metavar="SAVE", type=Path, help="an .inksave, or JSON with states of inkle's runtime or inkjs"
    )
    add("new", metavar="NEW", type=Path, help="the edited story")
    add("-o", dest="output", metavar="OUT", type=Path, help="output file; .json selects inkle's format")
    add_from_option(parser)
    add_strategy_option(parser)
    add("--json", action="store_true", help="print the report as JSON")


def run_command(arguments: Namespace) -> int:
    from inkterm.saves import formats
    from inkterm.story import Story

    output_path: Path | None = arguments.output
    old_story, new_story = load_from_option(arguments, arguments.new), Story.from_file(arguments.new)
    save_path, _ = formats.split_slot_label(arguments.save)
    if output_path:
        _validate_output_path(
            output_path, save_path, [*new_story.files, *(old_story.files if old_story else ())]
        )
    slots = formats.read_slots(arguments.save)
    writes_slots = bool(slots and output_path and _selects_input_format(output_path, save_path))
    if slots and output_path and not writes_slots:
        slots = [formats.require_single_slot(slots)]
    snapshots = [formats.read_slot(slot, old_story, new_story) for slot in slots] or [
        formats.read_save(save_path)
    ]
    results = [
        *_migrate_snapshots(
            snapshots, new_story, arguments.strategy, plays_on=bool(output_path) and not writes_slots
        )
    ]
    if output_path and writes_slots:
        states = [result.state_json or result.game.snapshot().to_inkle_json() for result in results]
        write_atomically(
            output_path, formats.replace_slots(arguments.save, dict(zip(slots, states, strict=True)))
        )
    elif output_path:
        formats.write_save(results[0].game.snapshot(), output_path)
    labels = [slot.label for slot in slots] or [""]
    _print_reports(dict(zip(labels, (result.report for result in results), strict=True)), arguments)
    return 1 if any(result.report.needs_review or result.game.turns[-1].error for result in results) else 0


def _selects_input_format(output_path: Path, save_path: Path) -> bool:
    return output_path.suffix.lower() in {".json", save_path.suffix.lower()} - {".inksave"}


def _migrate_snapshots(
    snapshots: list[Snapshot], story: Story, strategy: str, *, plays_on: bool
) -> Iterator[Playback]:
    """Carry one of inkle's saves by the exported plan, as a game's loader would. Migrate any other."""
    from inkterm.migration import align, migrate
    from inkterm.migration.export.playback import Playback, play_migrated_state

    get_alignment = cache(lambda saved_story: align(saved_story, story))
    for snapshot in snapshots:
        if snapshot.inkle_state and strategy == "carry":
            yield play_migrated_state(snapshot, get_alignment(snapshot.story), {}, plays_on=plays_on)
        else:
            yield Playback("", *migrate(snapshot, story, strategy))


def _print_reports(reports: dict[str, Report], arguments: Namespace) -> None:
    """Print the report of each slot, by its label."""
    output_path, has_slots = arguments.output, len(reports) > 1
    if arguments.json:
        data = {label: report.to_data() for label, report in reports.items()}
        needs_review = any(report.needs_review for report in reports.values())
        document = {"needs_review": needs_review, "slots": data} if has_slots else data.popitem()[1]
        print_stdout(json.dumps(document | {"written_to": output_path and str(output_path)}, indent=2))
        return
    texts = (f"== {to_single_line(label)}\n" * has_slots + str(report) for label, report in reports.items())
    print_stdout("\n\n".join(texts))
    print_stderr(
        f"\nWritten to {output_path}" if output_path else "\nNothing was written. To save it, add -o OUT."
    )


def _validate_output_path(output_path: Path, save_path: Path, story_paths: Iterable[Path]) -> None:
    """Raise `InkError` if `output_path` is an input file, or any story or rules file."""

    def reject_path(description: str) -> NoReturn:
        raise InkError(
            f"-o {output_path} is {description}, which must not be overwritten. Pass another path."
        )

    if not output_path.exists():
        return
    if save_path.exists() and output_path.samefile(save_path):
        reject_path("the input save")
    if any(path.exists() and output_path.samefile(path) for path in story_paths):
        reject_path("an input story file")
    # Shell completion easily selects the compiled JSON or the rules file next to the source.
    if output_path.is_file() and (
        output_path.suffix.lower() in (".ink", ".toml")
        or b'"inkVersion"' in read_bytes(output_path, InkError, _HEADER_BYTES)
    ):
        reject_path("a story or rules file")
