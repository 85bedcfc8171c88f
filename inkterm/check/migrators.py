"""Migrates the saves of one story version by one strategy, into games that can be played on."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from inkterm.check.continuation import ContinuationHost, HostedGame
from inkterm.game import Game
from inkterm.migration.api import Migrator
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Finding
from inkterm.saves.snapshot import Snapshot
from inkterm.story.host import Host

if TYPE_CHECKING:
    from inkterm.migration.export import PlanLoader


class MigratedSave(NamedTuple):
    hosted: HostedGame
    findings: Sequence[Finding]
    """At least those that need review."""
    lost_turns: str = ""
    """A description of the lost turns, if there are any."""


class HostedMigrator:
    """A result is valid until the next migration."""

    def __init__(self, alignment: Alignment, host: Host, strategy: str) -> None:
        self._alignment, self._strategy = alignment, strategy
        self._simulator = ContinuationHost(host, 0)

    @cached_property
    def _migrator(self) -> Migrator:
        return Migrator(self._alignment.new.story, self._strategy, self._simulator.externals, self._alignment)

    @cached_property
    def _loader(self) -> PlanLoader:
        from inkterm.migration.export import PlanLoader

        return PlanLoader([self._alignment])

    def migrate_snapshot(self, snapshot: Snapshot) -> MigratedSave:
        self._simulator.prepare_migration(snapshot)
        game, report = self._migrator.migrate(snapshot, reviews_only=True)
        lost_turns = report.summary if report.turns_lost else ""
        return MigratedSave(self._attach_host(game, snapshot), report.findings, lost_turns)

    def load_state(self, snapshot: Snapshot, state_json: str) -> MigratedSave:
        """Migrate `state_json`, a save from the last turn of `snapshot`, by the exported plan."""
        story, externals = self._alignment.new.story, self._simulator.externals
        self._simulator.prepare_migration(snapshot)
        loaded_json, findings, _ = self._loader.migrate_state(state_json, externals=externals)
        self._simulator.prepare_migration(snapshot)
        game = Game.from_snapshot(story, Snapshot.from_inkle_json(loaded_json, story, externals), externals)
        return MigratedSave(self._attach_host(game, snapshot), findings)

    def _attach_host(self, game: Game, snapshot: Snapshot) -> HostedGame:
        game.continue_tracking()
        self._simulator.turn_offset = snapshot.last_turn - game.last_turn
        return HostedGame(game, self._simulator)
