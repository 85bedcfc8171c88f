"""Where the checked saves come from: files and directories, or paths through the old story."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inkterm.analysis.hosting import HostSimulator
from inkterm.analysis.paths import ChoicePath
from inkterm.errors import SaveError
from inkterm.files import StrPath
from inkterm.game import Game
from inkterm.saves.formats import Slot, is_save_file, read_save, read_slots, require_stamped_story
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story
from inkterm.story.host import Host


class SaveFile(NamedTuple):
    """A file, or one of inkle's states in a file."""

    name: str
    """FILE or FILE#LABEL."""
    is_explicit: bool
    """Whether it was named, rather than found in a directory."""
    state_json: str | None = None

    @property
    def display_name(self) -> str:
        """Its name in errors. The files of a directory that fail in the same way share one cause."""
        return self.name if self.is_explicit else "The save"

    def read_snapshot(self, old_story: Story, new_story: Story) -> Snapshot:
        if self.state_json is None:
            snapshot = read_save(self.name, old_story, self.display_name)
            if snapshot.story_identity == old_story.identity:
                # Reusing `old_story` avoids decoding each embedded story, and provides the source map.
                snapshot.validate_against(old_story)
                snapshot.stored_story = old_story
            _ = snapshot.story  # A damaged embedded story raises here.
            return snapshot
        saved_story = old_story
        with suppress(SaveError):
            saved_story = require_stamped_story(Slot("", self.name, self.state_json), new_story)
        return Snapshot.from_inkle_json(self.state_json, saved_story, name=self.display_name)


def collect_save_files(paths: Iterable[StrPath]) -> tuple[list[SaveFile], list[str]]:
    """Return the saves at or under `paths`, and the names of the other entries in their directories."""
    saves: dict[str, SaveFile] = {}
    skipped_names: list[str] = []
    for path in map(Path, paths):
        found_saves = [*(_iter_directory(path, skipped_names) if path.is_dir() else _split_file(path, True))]
        if not found_saves:
            raise SaveError(
                f"The directory {path} contains no saves in inkterm's or inkle's format."
                " Pass another SAVE, or omit it to check generated saves."
            )
        saves |= {save.name: save for save in found_saves if save.is_explicit or save.name not in saves}
    return [*saves.values()], [*dict.fromkeys(skipped_names)]


def _iter_directory(directory: Path, skipped_names: list[str]) -> Iterator[SaveFile]:
    entries = directory.walk(on_error=lambda error: skipped_names.append(str(error.filename)))
    for path in sorted(parent / name for parent, _, names in entries for name in names):
        try:
            is_skipped = not (path.is_file() and is_save_file(path))
        except SaveError:
            is_skipped = False
        if is_skipped:
            skipped_names.append(str(path))
        else:
            yield from _split_file(path, False)


def _split_file(path: Path, is_explicit: bool) -> list[SaveFile]:
    """Return a save for each of inkle's states in `path`, or else one for the file, which may be damaged."""
    slots = []
    with suppress(SaveError):
        slots = read_slots(path)
    saves = [SaveFile(slot.name, is_explicit, slot.state_json) for slot in slots]
    return saves or [SaveFile(str(path), is_explicit)]


class PathWalker:
    """Plays paths in one game. In sorted order, each turn of their prefix tree is played once."""

    def __init__(self, story: Story, host: Host) -> None:
        self._story, self._host = story, host
        self._current: tuple[ChoicePath, HostSimulator, Game] | None = None

    def play_path(self, path: ChoicePath) -> Game:
        """Return a game at the end of `path`. It is valid until the next call."""
        if self._current and self._current[0].seed == path.seed:
            previous_path, simulator, game = self._current
            prefix_length = _count_common_steps(previous_path, path)
            game.cut_off_after(prefix_length)
        else:
            simulator, prefix_length = HostSimulator(self._host, path.seed), 0
            game = simulator.start_game(self._story)
        for step in path.steps[prefix_length:]:
            simulator.play_step(game, step)
        self._current = path, simulator, game
        return game


def _count_common_steps(first: ChoicePath, second: ChoicePath) -> int:
    # Neighbours in sorted order share most of their steps, and a slice comparison is fast.
    count = min(len(first.steps), len(second.steps))
    while first.steps[:count] != second.steps[:count]:
        count -= 1
    return count
