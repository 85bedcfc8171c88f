"""`migrate`: selects a strategy, applies it to a snapshot, and builds the report from its trace."""

from collections.abc import Mapping
from typing import NamedTuple

from inkterm.errors import MigrationError
from inkterm.game import Game
from inkterm.migration.findings import iter_findings
from inkterm.migration.matching.alignment import Alignment
from inkterm.migration.report import Report, create_report
from inkterm.migration.request import MigrationRequest
from inkterm.migration.strategies.base import MigrationStrategy
from inkterm.migration.strategies.carry import CarryStrategy
from inkterm.migration.strategies.knot import KnotStrategy
from inkterm.migration.strategies.official import OfficialStrategy
from inkterm.migration.strategies.replay import ReplayStrategy
from inkterm.runtime.turn import Externals
from inkterm.saves.record import Strategy, parse_strategy
from inkterm.saves.snapshot import Snapshot
from inkterm.story import Story

STRATEGY_CLASSES: Mapping[Strategy, type[MigrationStrategy]] = {
    Strategy.CARRY: CarryStrategy,
    Strategy.REPLAY: ReplayStrategy,
    Strategy.KNOT: KnotStrategy,
    Strategy.OFFICIAL: OfficialStrategy,
}


class Migration(NamedTuple):
    game: Game
    report: Report


class Migrator:
    """Migrates any number of snapshots to `story`. `carry` migrates the turns that they share only once.

    The game of a migration can be played and cut, but only until the next call of `migrate`.
    """

    def __init__(
        self,
        story: Story,
        strategy: str = "carry",
        externals: Externals | None = None,
        alignment: Alignment | None = None,
    ) -> None:
        self._story, self._strategy = story, parse_strategy(strategy)
        self._externals, self._alignment = externals or {}, alignment
        self._cache: dict[object, object] = {}

    def migrate(self, snapshot: Snapshot, *, reviews_only: bool = False) -> Migration:
        """With `reviews_only`, the report omits what needs no review, which costs a pass over all turns."""
        strategy_class = STRATEGY_CLASSES[self._strategy]
        if not snapshot.can_be_migrated(self._strategy):
            raise MigrationError(
                f"The {self._strategy} strategy cannot migrate this save: {strategy_class.rejection_reason}."
                " Use the carry strategy."
            )
        request = MigrationRequest(snapshot, self._story, self._externals, self._alignment, self._cache)
        if (
            self._strategy is Strategy.CARRY
            and snapshot.inkle_state
            and snapshot.story_identity != self._story.identity
        ):
            from inkterm.migration.export.playback import play_migrated_state

            _, game, report = play_migrated_state(snapshot, request.alignment, self._externals)
            return Migration(game, report)
        game, trace = strategy_class(request).apply()
        if snapshot.keep_branches and not game.keep_branches:
            game.enable_branches()
        findings = iter_findings(request, trace, reviews_only=reviews_only)
        report = create_report(str(self._strategy), game, trace.lost_turn_count, findings)
        return Migration(game, report)


def migrate(
    snapshot: Snapshot,
    story: Story,
    strategy: str = "carry",
    externals: Externals | None = None,
    alignment: Alignment | None = None,
) -> Migration:
    """Return the game of `snapshot` migrated to `story`, and the report. `snapshot` is not modified.

    Pass an `alignment` to reuse it, and its plan, for several saves.
    """
    return Migrator(story, strategy, externals, alignment).migrate(snapshot)
