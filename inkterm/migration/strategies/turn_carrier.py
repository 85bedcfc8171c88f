"""Carries one saved turn: replays it in the new story, then restores its recorded position and state."""

from collections.abc import Mapping
from typing import NamedTuple

from inkterm.errors import Diagnostic, ErrorCode
from inkterm.migration.strategies.choice_search import search_replay
from inkterm.migration.strategies.path_evidence import EvidenceTracker
from inkterm.migration.strategies.recorded_state import restore_recorded_state
from inkterm.migration.strategies.recovery import ChoiceReconstructor
from inkterm.migration.strategies.replayer import TurnReplayer
from inkterm.migration.strategies.rule_values import ProgramResult, ValueProgramRunner
from inkterm.migration.trace import PathEvidence
from inkterm.runtime.call_stack import Temps
from inkterm.runtime.state_keys import PREVIOUS_RANDOM_KEY
from inkterm.runtime.turn import EMPTY_METADATA, Call, Jump, Restart, Resume, Turn
from inkterm.saves.nodes import Node, list_missing_path

# Saves store this text, so it must not change.
_SCENE_REMOVED = Diagnostic(ErrorCode.SCENE_REMOVED, "this scene is no longer in the story.", is_error=False)
_CHOICES_REMOVED = _SCENE_REMOVED._replace(message="the choices of this turn have been removed.")


class CarriedTurn(NamedTuple):
    node: Node
    """In the new story."""
    is_diverged: bool
    """Whether no replay reached the saved position."""
    is_mapped: bool
    """Whether the saved position exists in the new story."""
    evidence: PathEvidence
    rule_result: ProgramResult
    taken_counts: Mapping[str, int]
    """The counts of the value program's `uncounted_paths`."""


class TurnCarrier:
    """Carries each saved node once, however many branches and saves share it."""

    def __init__(self, replayer: TurnReplayer) -> None:
        self.replayer, self._timeline = replayer, replayer.timeline
        self.reconstructor, self.tracker = ChoiceReconstructor(replayer), EvidenceTracker(replayer)
        program = replayer.plan.history_program
        self._runner = ValueProgramRunner(replayer.plan, program, replayer.timeline) if program else None
        self._uncounted_paths = program.uncounted_paths if program else frozenset()
        self.carried_turns: dict[Node | None, CarriedTurn] = {}

    def carry_path(self, last_node: Node) -> CarriedTurn:
        """Carry the saved `last_node` and its ancestors."""
        for node in list_missing_path(last_node, self.carried_turns):
            self.prepare_replay(node)
            self.carried_turns[node] = self._carry_turn(node.turn, self.carried_turns.get(node.parent))
        return self.carried_turns[last_node]

    def prepare_replay(self, node: Node) -> None:
        """Move the saved timeline to `node`, and the new one to the turn before it."""
        self.replayer.saved.checkout(node)
        self._timeline.checkout(self.carried_turns[node.parent].node if node.parent else None)

    def _carry_turn(self, saved_turn: Turn, parent: CarriedTurn | None) -> CarriedTurn:
        """Commit a turn that has the mapped position and state of `saved_turn`."""
        replayer, timeline = self.replayer, self._timeline
        evidence = (
            parent.evidence if parent and not isinstance(saved_turn.action, Restart) else PathEvidence()
        )
        if isinstance(saved_turn.action, Jump) or any(type(op) is Call for op in saved_turn.host_operations):
            evidence = evidence._replace(has_host_entries=True)
        new_turn, guessed_names = self._find_replay(saved_turn)
        replayed_temps = timeline.current_temps if new_turn else None
        if new_turn is None:
            placeholder = saved_turn.__replace__(visits={}, metadata=EMPTY_METADATA)
            new_turn = timeline.set_turn_metadata(placeholder, saved_turn.runner, Resume())
        if guessed_names is None:
            evidence = self.tracker.record_divergence(evidence, saved_turn, new_turn)
        else:
            evidence = self.tracker.record_replay(evidence, saved_turn, new_turn, guessed_names)
        is_diverged = guessed_names is None
        taken_counts = self._count_taken_choice(saved_turn, parent)
        rule_result = self._run_value_program(saved_turn, parent, taken_counts)
        has_stale_choices = replayer.differs_from(rule_result.values)
        restore_recorded_state(replayer, saved_turn, new_turn, position_matches=not is_diverged)
        timeline.assign_values({} if parent else rule_result.derived_values)
        if is_diverged:
            self.tracker.replace_impossible_defaults(evidence, saved_turn)
        timeline.assign_values(rule_result.values)
        timeline.commit_turn(new_turn)
        is_mapped = not is_diverged or self._restore_position(saved_turn, new_turn, replayed_temps)
        if has_stale_choices and not is_diverged:
            self.reconstructor.restore_position(saved_turn, new_turn, replayed_temps or {})
        evidence = self.reconstructor.update_evidence(evidence, new_turn)
        return CarriedTurn(timeline.get_head(), is_diverged, is_mapped, evidence, rule_result, taken_counts)

    def _find_replay(self, saved_turn: Turn) -> tuple[Turn | None, frozenset[str] | None]:
        """Return the best replay, and its `guessed_names` or, if it misses the saved position, None."""
        replayer = self.replayer
        self._ensure_choice_available(saved_turn)
        if (new_turn := replayer.replay_turn(saved_turn)) is None:
            return None, None
        if replayer.reaches_saved_position(saved_turn, new_turn):
            if self.has_other_roll(saved_turn):
                new_turn.lines = saved_turn.lines
            return new_turn, frozenset()
        if not self.reconstructor.is_position_mapped(saved_turn):
            return new_turn, None
        if replay := search_replay(replayer, saved_turn, new_turn):
            replay.turn.lines = saved_turn.lines
            return replay
        return replayer.replay_turn(saved_turn), None

    def has_other_roll(self, saved_turn: Turn) -> bool:
        """Return whether `saved_turn` and its uncommitted replay drew different random numbers."""
        saved_draw = self.replayer.saved.values[PREVIOUS_RANDOM_KEY]
        return (
            PREVIOUS_RANDOM_KEY in saved_turn.changed_keys
            and PREVIOUS_RANDOM_KEY in self._timeline.dirty_keys
            and saved_draw not in (0, self._timeline.values[PREVIOUS_RANDOM_KEY])
        )

    def _ensure_choice_available(self, saved_turn: Turn) -> None:
        """Add the choice that led to `saved_turn` to its source turn, if the new story omitted it there."""
        if isinstance(choice_index := saved_turn.action, int):
            saved_source = self.replayer.get_source_turn(saved_turn)
            new_source = self._timeline.turns[saved_source.number]
            if choice_index not in self.replayer.stack_mapper.pair_choices(saved_source, new_source):
                self.reconstructor.append_choice(saved_source, new_source, choice_index)

    def _count_taken_choice(self, saved_turn: Turn, parent: CarriedTurn | None) -> Mapping[str, int]:
        counts = parent.taken_counts if parent and not isinstance(saved_turn.action, Restart) else {}
        if self._uncounted_paths and saved_turn.choice:
            old = self.replayer.old_outline.elements_by_path.get(saved_turn.choice.choice_point_path)
            if (
                old
                and old.counted_container
                and (path := old.counted_container.path) in self._uncounted_paths
            ):
                return {**counts, path: counts.get(path, 0) + 1}
        return counts

    def _run_value_program(
        self, saved_turn: Turn, parent: CarriedTurn | None, taken_counts: Mapping[str, int]
    ) -> ProgramResult:
        replayer = self.replayer
        if (
            parent is None
            and isinstance(saved_turn.action, Resume)
            and (program := replayer.plan.value_program)
        ):
            return ValueProgramRunner(replayer.plan, program, self._timeline).run_program(replayer.saved, {})
        if self._runner and (parent is None or self._runner.is_affected_by(saved_turn)):
            return self._runner.run_program(replayer.saved, taken_counts)
        return parent.rule_result if parent else ProgramResult()

    def _restore_position(self, saved_turn: Turn, new_turn: Turn, replayed_temps: Temps | None) -> bool:
        """Give the committed `new_turn` the text and choices of `saved_turn`. Return whether those exist.

        `replayed_temps` is None if the action of `saved_turn` could not be replayed.
        """
        replayed_turn, (error, warnings, *_) = new_turn.__replace__(), saved_turn.metadata
        is_mapped = self.reconstructor.restore_position(saved_turn, new_turn, replayed_temps or {})
        is_replayed = replayed_temps is not None
        new_knot_path = self.replayer.plan.divert_targets.get(saved_turn.place)
        if not is_mapped and is_replayed and replayed_turn.choices and replayed_turn.place == new_knot_path:
            # The scene was rewritten, so a player who rewinds to it gets the new one.
            new_turn.choices, new_turn.choice_contexts = replayed_turn.choices, replayed_turn.choice_contexts
            return False
        if any(warning.code is ErrorCode.SCENE_REMOVED for warning in warnings):
            is_mapped = False  # An earlier migration removed its choices, so it is not an ending.
        elif not is_mapped:
            warnings = (_SCENE_REMOVED if new_knot_path is None else _CHOICES_REMOVED,)
        new_turn.lines = saved_turn.lines
        new_turn.metadata = new_turn.metadata._replace(error=error, warnings=warnings)
        return is_mapped
