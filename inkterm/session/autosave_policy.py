"""Decides when a game is autosaved, and whether it may replace its previous autosave or needs a new file."""

from inkterm.game import Game
from inkterm.runtime.state_keys import is_global
from inkterm.saves.nodes import Node
from inkterm.saves.record import Strategy
from inkterm.session.save_manager import LoadResult, SaveManager
from inkterm.session.story_versions import is_story_version
from inkterm.values.types import is_identical


class AutosavePolicy:
    """A game keeps all its branches, so only a load or a reload can leave it with less than its autosave."""

    def __init__(self, saves: SaveManager, game: Game) -> None:
        self._saves = saves
        self._saved_turn_number = game.marked_turn
        self._unplayed_load: LoadResult | None = None
        """The load whose result is the autosave, until the next command."""
        self._is_unplayed_migration = False
        self._needs_new_file = False

    def handle_resume(self, load_result: LoadResult) -> None:
        """Write nothing, because the game is already on disk."""
        self._is_unplayed_migration = load_result.report is not None

    def handle_load(self, load_result: LoadResult) -> None:
        if self._unplayed_load and not self._unplayed_load.report:
            self._saves.discard_duplicate_autosave(self._unplayed_load.source)
        self._unplayed_load, self._needs_new_file = load_result, True
        self._is_unplayed_migration = load_result.report is not None
        self._schedule_autosave(load_result.game)

    def handle_reload(self, load_result: LoadResult) -> None:
        """Write nothing until the next command, because the next edit may restore what this one lost."""
        self._is_unplayed_migration = load_result.report is not None
        # After a migrating load, the reload starts from the loaded save and not from the autosave.
        has_migrated_autosave = bool(self._unplayed_load and self._unplayed_load.report)
        self._needs_new_file = has_migrated_autosave or not _is_lossless(load_result)

    def handle_command(self, game: Game) -> None:
        self._unplayed_load, self._is_unplayed_migration = None, False
        self._schedule_autosave(game)

    def handle_close(self, game: Game) -> None:
        """Autosave a moved marker, unless the game is an unplayed migration result."""
        if not self._is_unplayed_migration and game.marked_turn != self._saved_turn_number:
            self._schedule_autosave(game)

    def _schedule_autosave(self, game: Game) -> None:
        if self._needs_new_file:
            self._saves.start_new_autosave()
        self._needs_new_file, self._saved_turn_number = False, game.marked_turn
        self._saves.schedule_autosave(game)


def _is_lossless(load_result: LoadResult) -> bool:
    """Return whether the game provably has all the turns and values of its source, on every branch."""
    game, _, source, report = load_result
    if not report:
        return True
    if report.strategy != Strategy.CARRY or report.needs_review:
        return False
    if not is_story_version(source.story, game.story):
        return False
    if any(finding.outcome in ("lost", "guessed") for finding in report.findings):
        return False
    tree = game.snapshot().tree
    return source.tree.node_count == tree.node_count and all(
        map(_has_same_progress, source.tree.iter_nodes(), tree.iter_nodes(), strict=True)
    )


def _has_same_progress(saved_node: Node, node: Node) -> bool:
    """Return whether `node` has the globals of `saved_node`, and as many visits, whose paths may differ."""
    values = node.values
    return sum(saved_node.turn.visits.values()) <= sum(node.turn.visits.values()) and all(
        name in values and is_identical(value, values[name])
        for name, value in saved_node.values.items()
        if is_global(name)
    )
