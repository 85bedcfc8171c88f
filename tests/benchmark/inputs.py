"""The files that the benchmark measures on: those it is given, and those it makes from them."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from inkterm import InkError, Story, compile_source
from tests.benchmark.stories import apply_generated_edits, generate_source


class Versions(NamedTuple):
    old: Path
    new: Path


def find_games(directory):
    """Return the main file of each subdirectory: the one whose story has the most source files."""
    return {
        game_directory.name: max(sorted(paths), key=_count_source_files)
        for game_directory in sorted(directory.iterdir())
        if (paths := [*game_directory.glob("*.ink")])
    }


def _count_source_files(path):
    try:
        return len(Story.from_file(path).files)
    except InkError:
        return 0


class Inputs:
    def __init__(self, options, scratch_directory):
        self.stories = sorted(options.directory.glob("*.json"))
        self.source = options.source
        self.text = self.source.read_text("utf-8-sig")
        self.games = find_games(options.games) if options.games else {self.source.stem: self.source}
        """The main source file of each game, by name."""
        self.planted_error_stories = sorted(options.planted.glob("*.ink")) if options.planted else []
        self.inkcheck_directory = options.inkcheck
        self.scratch_directory = scratch_directory

    @cached_property
    def versions(self):
        """The compiled source, and a compiled edit of it."""
        return self.compile_versions("source", self.text)

    def compile_versions(self, name, text):
        return Versions(
            self._compile_to_file(name, lambda: text),
            self._compile_to_file(f"{name}-new", lambda: apply_generated_edits(text)),
        )

    def generate_story(self, megabytes):
        return self._compile_to_file(f"generated-{megabytes}-mb", lambda: generate_source(megabytes))

    def _compile_to_file(self, name, write):
        path = self.scratch_directory / f"{name}.json"
        if not path.exists():
            path.write_text(compile_source(write()).json, "utf-8")
        return path
