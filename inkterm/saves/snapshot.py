"""The `Snapshot`: a `GameRecord` with the public methods that read and write each save format.

Codecs are imported on first use: their libraries are slow to import, and many games are never saved.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from inkterm.errors import SaveError
from inkterm.files import StrPath, read_bytes, write_atomically
from inkterm.runtime.turn import Externals, Turn
from inkterm.saves.record import (
    GameRecord,
    SaveSummary,
    create_resumed_record,
    parse_strategy,
)
from inkterm.story import Story
from inkterm.values.types import Value

SAVE_SUFFIX = ".inksave"


class Snapshot(GameRecord):
    """A saved game. It includes its story, so it can be read without the story's file."""

    inkle_state: str | None = None
    """The JSON from which `from_inkle_json` decoded it. A save does not store this."""

    @classmethod
    def from_record(cls, record: GameRecord) -> Self:
        return cls(record.stored_story, record.seed, record.tree, record.pinned_turn_number, record.saved_at)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "The save") -> Self:
        """Decode the contents of an `.inksave`. `name` identifies `data` in error messages."""
        from inkterm.saves.inksave.envelope import decode_save

        return cls.from_record(decode_save(data, name))

    @classmethod
    def from_file(cls, path: StrPath) -> Self:
        return cls.from_bytes(read_bytes(Path(path), SaveError), str(path))

    @classmethod
    def from_inkle_json(
        cls, json: str | bytes, story: Story, externals: Externals | None = None, name: str = "The save"
    ) -> Self:
        """Decode the result of `state.ToJson()` in `story`. A mid-turn save runs to its next choices."""
        from inkterm.saves.inkle.reader import decode_save

        data = json.encode(errors="surrogatepass") if isinstance(json, str) else json
        snapshot = cls.from_record(decode_save(data, story, name, externals or {}))
        snapshot.inkle_state = json if isinstance(json, str) else json.decode("utf-8-sig", "surrogatepass")
        return snapshot

    def to_bytes(self) -> bytes:
        from inkterm.saves.inksave.envelope import encode_save

        return encode_save(self)

    def to_inkle_json(self) -> str:
        """Encode the last turn for `state.LoadJson()` in inkle's runtime or inkjs."""
        from inkterm.saves.inkle.writer import encode_save

        return encode_save(self)

    def write_to_file(self, path: StrPath) -> None:
        """Replace the file at `path` atomically, so that a crash leaves the previous file intact."""
        write_atomically(path, self.to_bytes())

    def can_be_migrated(self, strategy: str = "carry") -> bool:
        """Return whether the game meets the precondition of `strategy`."""
        return parse_strategy(strategy).accepts_record(self)


def read_summary(path: StrPath) -> SaveSummary:
    """Return the summary of the `.inksave` at `path`. Verify its checksum, but decode no chapter."""
    from inkterm.saves.inksave.envelope import decode_summary

    return decode_summary(read_bytes(Path(path), SaveError), str(path))


def create_snapshot_from_state(
    story: Story,
    seed: int,
    runners: Mapping[str, Turn],
    values: Mapping[str, Value],
    counts: Mapping[str, int],
    turn_index: int,
) -> Snapshot:
    """Return a snapshot with no earlier turns. See `create_resumed_record` for the parameters."""
    return Snapshot.from_record(create_resumed_record(story, seed, runners, values, counts, turn_index))
