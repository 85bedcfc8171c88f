"""Replay the playthroughs in DIRECTORY, and show how STORY now differs from them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from inkterm.cli.audit import EXIT_INTERRUPTED, add_search_options, run_audit
from inkterm.cli.console import print_stderr, print_stdout
from inkterm.errors import InkError
from inkterm.files import write_atomically
from inkterm.formatting import format_count, truncate_text

if TYPE_CHECKING:
    from inkterm.check.playthroughs.comparison import Change, Comparison
    from inkterm.check.playthroughs.replayer import Replayer

_EXIT_CHANGED, _EXIT_UNUSABLE_FILE = 1, 2
_MAX_STEM_LENGTH = 40


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("story", metavar="STORY", type=Path, help="a .ink, .json or .js file")
    add("directory", metavar="DIRECTORY", type=Path, help="the directory of the .playthrough files")
    add("--generate", action="store_true", help="add playthroughs for the lines and endings that none covers")
    add("--update", action="store_true", help="accept the differences, and rewrite the playthroughs")
    add_search_options(parser)


def run_command(arguments: Namespace) -> int:
    from inkterm.analysis.hosting import load_host
    from inkterm.check.playthroughs.comparison import compare_playthrough
    from inkterm.check.playthroughs.file_format import PlaythroughError, read_playthrough
    from inkterm.check.playthroughs.replayer import Replayer
    from inkterm.story import Story

    story = Story.from_file(arguments.story)
    replayer = Replayer(story, load_host(story))
    comparisons, unusable_count = {}, 0
    for path in _find_playthroughs(arguments.directory, is_required=not arguments.generate):
        try:
            comparisons[path] = compare_playthrough(replayer, read_playthrough(path))
        except PlaythroughError as error:
            print_stderr(str(error))
            unusable_count += 1
    changed = {path: comparison for path, comparison in comparisons.items() if comparison.changes}
    for row in _format_changes(changed):
        print_stdout(row)
    if arguments.update:
        for path, comparison in changed.items():
            write_atomically(path, comparison.actual.format_text().encode())
    if comparisons or unusable_count:
        print_stdout(_format_summary(len(comparisons), len(changed), unusable_count, arguments.update))
    if arguments.generate and not _generate_playthroughs(replayer, [*comparisons.values()], arguments):
        return EXIT_INTERRUPTED
    return _EXIT_UNUSABLE_FILE if unusable_count else _EXIT_CHANGED if changed and not arguments.update else 0


def _find_playthroughs(directory: Path, *, is_required: bool) -> list[Path]:
    from inkterm.check.playthroughs.file_format import PLAYTHROUGH_SUFFIX

    if directory.exists() and not directory.is_dir():
        raise InkError(f"{directory} is a file. Pass the directory that contains the playthroughs.")
    paths = sorted(directory.rglob(f"[!.]*{PLAYTHROUGH_SUFFIX}", case_sensitive=False))
    if is_required and not paths:
        problem = f"contains no {PLAYTHROUGH_SUFFIX} files" if directory.exists() else "does not exist"
        raise InkError(f"The directory {directory} {problem}. To write playthroughs there, add --generate.")
    return paths


def _generate_playthroughs(replayer: Replayer, comparisons: list[Comparison], arguments: Namespace) -> bool:
    """Return False, without writing a file, if the search was interrupted."""
    from inkterm.check.playthroughs.generation import generate_paths
    from inkterm.check.playthroughs.recording import write_playthrough

    audit = run_audit(replayer.story, arguments)
    if audit.is_interrupted:
        return False
    segment_ids = set[int]().union(*(comparison.segment_ids for comparison in comparisons))
    endings = {ending for comparison in comparisons for ending in comparison.endings}
    paths = generate_paths(audit, segment_ids, endings)
    for path in paths:
        game = path.create_game(audit.story, audit.host)
        stem = "".join(c if c.isalnum() or c == "_" else "-" for c in game.turn.place[:_MAX_STEM_LENGTH])
        write_playthrough(game, arguments.directory / f"to-{stem or 'top'}")
    line_count = len(audit.lines) - sum(len(cause.lines) for cause in audit.causes)
    print_stdout(
        f"Wrote {format_count(len(paths), 'playthrough')} in {arguments.directory}. The directory covers"
        f" every ending and line that the search reached: {line_count:,} of {len(audit.lines):,} lines."
    )
    if audit.errors:
        print_stdout(f"The story has {format_count(len(audit.errors), 'error')}: run inkterm audit.")
    return True


def _format_changes(comparisons: dict[Path, Comparison]) -> Iterator[str]:
    """Yield each change once, however many playthroughs meet it."""
    from inkterm.cli.audit_formatter import format_position

    paths_by_change: dict[Change, dict[Path, None]] = {}
    for path, comparison in comparisons.items():
        for change in comparison.changes:
            paths_by_change.setdefault(change, {})[path] = None
    for (segment, removed_rows, added_rows), (path, *other_paths) in paths_by_change.items():
        position = f"{format_position(segment.location, segment.knot_path)} " if segment else ""
        yield f"{position}({path}{f' and {len(other_paths):,} more' if other_paths else ''})"
        yield from (*(f"-{row}" for row in removed_rows), *(f"+{row}" for row in added_rows), "")
    for path, comparison in comparisons.items():
        if row := comparison.lost_row:
            yield (
                f'{path} stops early: the story no longer offers "{truncate_text(row.text, 60)}" there.'
                f" --update drops its last {format_count(comparison.lost_turn_count, 'turn')}."
            )


def _format_summary(count: int, changed_count: int, unusable_count: int, is_updated: bool) -> str:
    parts = [f"{count - changed_count:,} unchanged"]
    parts += [f"{changed_count:,} {'updated' if is_updated else 'changed'}"] if changed_count else []
    parts += [f"{unusable_count:,} unusable"] if unusable_count else []
    remedy = " To accept the changes, add --update." if changed_count and not is_updated else ""
    return f"{format_count(count + unusable_count, 'playthrough')}: {', '.join(parts)}.{remedy}"
