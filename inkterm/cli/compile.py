"""Compile ink source to the JSON that inkle's runtime, inkjs and inkterm play."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from inkterm.cli.console import print_stderr
from inkterm.errors import InkError, StoryFileError
from inkterm.files import write_atomically
from inkterm.story import Story
from inkterm.story.discovery import locate_story


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", type=Path, help="the main .ink file, or its directory")
    parser.add_argument(
        "-o", dest="output", metavar="OUT", help="output file (default: SOURCE.json; - is standard output)"
    )
    parser.add_argument(
        "--count-all-visits", action="store_true", help="count visits to every knot and stitch, as Inky does"
    )


def run_command(arguments: Namespace) -> int:
    located = locate_story(arguments.source, expects_source=True)
    if not located.file.is_source:
        Story.from_located(located)  # Raises a more specific error if the file is not a story.
        raise StoryFileError(f"{arguments.source} is already compiled. Pass the story's .ink file as SOURCE.")
    compiled = located.compile(count_all_visits=arguments.count_all_visits)
    source_path = located.file.tree.get_disk_path(located.file.name)
    for warning in compiled.warnings:
        print_stderr(str(warning))
    if arguments.output == "-":
        sys.stdout.buffer.write(_escape_control_characters(compiled.json).encode() + b"\n")
        return 0
    output_path = Path(arguments.output or f"{source_path}.json")
    if output_path.exists() and any(
        path.exists() and output_path.samefile(path) for path in (source_path, *compiled.files)
    ):
        raise InkError(f"-o {output_path} is a source file, and would be overwritten. Pass another path.")
    if output_path.suffix.lower() == ".ink":
        raise InkError(
            f"-o {output_path} has the extension of ink source, but the output is JSON. Pass a .json path."
        )
    write_atomically(output_path, compiled.json.encode())
    return 0


def _escape_control_characters(json_text: str) -> str:
    """Return `json_text` with C0 and C1 control characters escaped, so that a terminal can print it."""
    return json_text.translate({code: f"\\u{code:04x}" for code in (*range(0x20), *range(0x7F, 0xA0))})
