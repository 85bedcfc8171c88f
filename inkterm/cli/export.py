"""Write a migration plan, and the loaders with which a web, Unity or Godot game loads its old saves."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from inkterm.cli.console import print_stdout
from inkterm.errors import InkError
from inkterm.files import write_atomically
from inkterm.formatting import format_count
from inkterm.reading.cleaning import to_single_line

if TYPE_CHECKING:
    from inkterm.migration import Finding
    from inkterm.story import Story

_WIDTH = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("new", metavar="NEW", type=Path, help="the story that the game will ship")
    add(
        "--from",
        dest="old",
        metavar="OLD",
        action="extend",
        nargs="+",
        required=True,
        help="a released version: a file, or a git revision such as v1.0. Repeat it, the oldest first",
    )
    add("-o", dest="output", metavar="DIRECTORY", type=Path, required=True, help="the output directory")


def run_command(arguments: Namespace) -> int:
    from inkterm.migration import align
    from inkterm.migration.export import PlanLoader
    from inkterm.migration.export.bundle import create_bundle
    from inkterm.story import Story
    from inkterm.story.git import load_old_story

    new_story = Story.from_file(arguments.new)
    alignments = {name: align(load_old_story(name, arguments.new), new_story) for name in arguments.old}
    loader = PlanLoader([*alignments.values()])
    files = create_bundle(loader.plan)
    _write_files(arguments.output, files)
    findings_by_name = {name: loader.list_findings(alignment) for name, alignment in alignments.items()}
    for name, findings in findings_by_name.items():
        print_stdout("\n".join(_format_findings(name, findings, new_story)))
    print_stdout(fill(f"Written to {arguments.output}: {', '.join(files)}.", _WIDTH, break_on_hyphens=False))
    return 1 if any(findings_by_name.values()) else 0


def _write_files(directory: Path, files: dict[str, str]) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InkError(
            f"-o {directory} cannot be created: {error.strerror}. Pass another directory."
        ) from None
    for name, text in files.items():
        write_atomically(directory / name, text.encode())


def _format_findings(old_name: str, findings: list[Finding], new_story: Story) -> Iterator[str]:
    if not findings:
        yield f"From {old_name}: nothing to review."
        return
    from inkterm.cli.check_formatter import format_proposals

    yield f"From {old_name}: {format_count(len(findings), 'point')} to review."
    for number, finding in enumerate(findings, 1):
        location = f" ({Path(finding.source[0]).name}:{finding.source[1]})" if finding.source else ""
        yield "\n" + fill(
            f"{number}. {to_single_line(finding.message)}{location}", _WIDTH, subsequent_indent="   "
        )
        yield from format_proposals(finding.proposals, new_story)
    yield "\nTo see how many saves each point affects, run check with --strategy loader.\n"
