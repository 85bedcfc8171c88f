"""Loads, lists, writes and retains a session's saves. The `load_*` functions may run on any thread."""

from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inkterm.analysis.hosting import HostSimulator, load_host
from inkterm.errors import DamagedSaveError, MigrationError, SaveError
from inkterm.game import Game
from inkterm.saves.nodes import Node
from inkterm.saves.record import Strategy
from inkterm.saves.snapshot import SAVE_SUFFIX, Snapshot
from inkterm.session.append_log import AppendLog
from inkterm.session.autosave import Autosaver
from inkterm.session.endings import FoundEnding
from inkterm.session.save_directory import SaveDirectory, SaveEntry
from inkterm.session.save_index import SaveDirectoryIndex
from inkterm.session.story_versions import is_story_version
from inkterm.session.user_paths import parse_user_path, strip_quotes
from inkterm.story import Story

if TYPE_CHECKING:
    from inkterm.migration import Report


class LoadResult(NamedTuple):
    game: Game
    simulator: HostSimulator
    """Provides the externals of `game`."""
    source: Snapshot
    """The game as it was saved, before any migration."""
    report: Report | None = None
    """The migration report, or None if no migration was needed."""


def load_save(path: Path, story: Story) -> LoadResult:
    """Load the save at `path` as a game of `story`. The file is not modified."""
    from inkterm.saves.formats import read_save

    return load_snapshot(read_save(path, current_story=story), story)


def load_snapshot(snapshot: Snapshot, story: Story, strategy: str = Strategy.CARRY) -> LoadResult:
    simulator = HostSimulator(load_host(story), snapshot.seed)
    if snapshot.story_identity == story.identity and strategy == Strategy.CARRY:
        return LoadResult(Game.from_snapshot(story, snapshot, simulator.externals), simulator, snapshot)
    from inkterm.migration import migrate

    game, report = migrate(snapshot, story, strategy, simulator.externals)
    return LoadResult(game, simulator, snapshot, report)


class SaveManager:
    """Replaces or deletes a save only if another save contains all of it."""

    def __init__(self, story: Story, root: Path | None = None, *, autosaves: bool = True) -> None:
        self.autosaver = Autosaver() if autosaves else None
        self.autosave_path: Path | None = None
        """None until this game's first autosave."""
        self._story = story
        self._root_directory = root
        self._resumed_entry: SaveEntry | None = None
        """The autosave that this game continues unmigrated. It becomes the first backup."""
        self._logs: list[AppendLog] = []
        if autosaves:
            self.directory.remove_stale_temporary_files()

    @cached_property
    def directory_index(self) -> SaveDirectoryIndex:
        return SaveDirectoryIndex(self._root_directory)

    @cached_property
    def directory(self) -> SaveDirectory:
        return self.directory_index.find_directory(self._story)

    def open_log(self, file_name: str) -> AppendLog | None:
        """Return a log in the story's directory that is written with the autosaves; None without those."""
        if not self.autosaver:
            return None
        self._logs.append(log := AppendLog(self.directory.path / file_name))
        return log

    def schedule_log_writes(self) -> None:
        if self.autosaver:
            self.autosaver.submit_write(self.directory.path, self._write_logs)

    def flush_autosaves(self) -> str | None:
        """Write the pending autosaves. Return the error message if that fails, else None."""
        if not self.autosaver:
            return None
        self.autosaver.flush()
        return self.autosaver.error_message

    def list_entries(self) -> list[SaveEntry]:
        self.flush_autosaves()
        return self.directory.list_entries()

    def resolve_save_path(self, name: str) -> Path:
        """Return `name` as a file path if it ends in `.inksave`, else the path of the slot `name`."""
        return (
            parse_user_path(name)
            if strip_quotes(name).lower().endswith(SAVE_SUFFIX)
            else self.directory.get_slot_path(name)
        )

    def write_snapshot(self, snapshot: Snapshot, path: Path) -> None:
        if path.parent == self.directory.path:
            self.directory_index.register_story(self.directory, snapshot.story)
        snapshot.write_to_file(path)

    def schedule_autosave(self, game: Game) -> None:
        """Autosave `game`, which must continue the game of the previous call, or else the resumed game."""
        if not self.autosaver:
            return
        self.autosave_path = self.autosave_path or self.directory.create_autosave_path()
        write_file = partial(self._write_autosave, game.snapshot(), self.autosave_path, self._resumed_entry)
        self.autosaver.submit_write(self.autosave_path, write_file)
        self.schedule_log_writes()

    def start_new_autosave(self) -> None:
        """Direct later autosaves to a new file, so that the current file remains as an earlier game."""
        self.autosave_path = self._resumed_entry = None

    def discard_duplicate_autosave(self, source: Snapshot) -> None:
        """Delete the autosave of this game, which was loaded from `source`, if `source` is still listed."""
        if not (path := self.autosave_path):
            return
        if source.summary in (entry.summary for entry in self.list_entries() if entry.path != path):
            with suppress(SaveError):
                self.directory.delete_save(path)

    def has_autosave_of_version(self, story: Story) -> bool:
        return any(
            entry.is_autosave and entry.summary and entry.summary.story_identity == story.identity
            for entry in self.list_entries()
        )

    def describe_role(self, entry: SaveEntry) -> str:
        if entry.is_cut:
            return "Turns that were cut"
        if entry.path == self.autosave_path:
            return "Autosave of this game"
        if entry == self._resumed_entry:
            return "Autosave that this game resumed"
        return "Backup of an autosave" if entry.is_backup else "Autosave of an earlier game"

    def load_latest_autosave(self, error_messages: list[str]) -> LoadResult | None:
        """Load the newest usable autosave. Append a message to `error_messages` for each that fails."""
        autosaves = [entry for entry in self.directory.list_entries() if entry.is_autosave]
        # An entry with an unreadable header may be the newest, so try it first and report its error.
        for entry in sorted(autosaves, key=lambda entry: entry.summary is not None):
            try:
                snapshot = Snapshot.from_file(entry.path)
                is_same_version = snapshot.story_identity == self._story.identity
                if is_same_version or is_story_version(snapshot.story, self._story):
                    load_result = load_snapshot(snapshot, self._story)
                    self._resumed_entry = (
                        entry._replace(summary=snapshot.summary) if is_same_version else None
                    )
                    return load_result
            except MigrationError as error:
                error_messages.append(f"Your last game cannot be resumed, and its save is kept. {error}")
                return None
            except DamagedSaveError:
                error_messages.append(
                    f"An autosave is damaged, and was renamed to {self.directory.quarantine_file(entry.path)}"
                )
            except SaveError as error:
                error_messages.append(f"An autosave was skipped. {error}")
        return None

    def load_ending(self, ending: FoundEnding, story: Story) -> tuple[LoadResult, Node]:
        """Load the newest save that has `ending` in `story`. Also return the node of that ending."""
        for entry in self.list_entries():
            with suppress(SaveError, MigrationError):
                snapshot = Snapshot.from_file(entry.path)
                if ending.find_node(snapshot.tree.iter_nodes(), story.dialect):
                    load_result = load_snapshot(snapshot, story)
                    if node := ending.find_node(load_result.game.tree.ending_nodes, story.dialect):
                        return load_result, node
        raise SaveError(
            "No save has this ending: its branch or save was deleted, or the story no longer leads to it."
        )

    def close(self) -> None:
        if self.autosaver:
            self.schedule_log_writes()
            self.autosaver.close()

    def _write_logs(self) -> None:
        # Opening a story without playing it creates no directory.
        if self.directory.path.is_dir():
            for log in self._logs:
                log.write_pending_records()

    def _write_autosave(self, snapshot: Snapshot, path: Path, resumed_entry: SaveEntry | None) -> None:
        self.directory_index.register_story(self.directory, snapshot.story)
        self.directory.write_autosave(path, snapshot.to_bytes())
        if resumed_entry:
            self.directory.retire_autosave(resumed_entry, path)
            self._resumed_entry = None
