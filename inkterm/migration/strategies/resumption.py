"""Decides where a carried branch resumes: at a rerun of its last turn, a redirect or an earlier turn."""

from typing import NamedTuple

from inkterm.analysis.data_flow import TUNNEL_RETURN_KEY, DataFlow
from inkterm.errors import Diagnostic, MigrationError
from inkterm.game.timeline import merge_visit_counts
from inkterm.migration.flow_changes import find_possible_endings
from inkterm.migration.review_conditions import get_temps_by_path
from inkterm.migration.strategies.choice_search import find_inserted_outcomes, uses_randomness
from inkterm.migration.strategies.rule_values import describe_missing_path
from inkterm.migration.strategies.turn_carrier import CarriedTurn, TurnCarrier
from inkterm.migration.trace import LastTurnOutcome, PathEvidence
from inkterm.runtime.turn import Jump, Resume, Start, Switch, Turn, get_latest_turns
from inkterm.saves.nodes import Node, NodeComparer
from inkterm.story_format.container import get_knot_path, get_parameter_names


class Resumption(NamedTuple):
    saved_node: Node
    """The last saved node that is retained."""
    node: Node
    """The last node in the new story."""
    outcome: LastTurnOutcome
    evidence: PathEvidence
    error: Diagnostic | None = None
    """The runtime error of the rerun."""
    lost_turns: tuple[Turn, ...] = ()
    """The saved turn of each runner whose position was removed."""
    redirects: tuple[tuple[str, str], ...] = ()
    """The old knot and the new target of each runner that a rule redirected."""


class BranchResumer:
    def __init__(self, carrier: TurnCarrier) -> None:
        self._carrier, self._replayer = carrier, carrier.replayer
        self._plan, self._timeline = carrier.replayer.plan, carrier.replayer.timeline
        self._resumptions: dict[Node, Resumption] = {}
        """Without the host's externals. Branches that lose turns share the result of their ancestor."""

    def resume_branch(self, last_node: Node, *, is_active: bool, is_leaf: bool = True) -> Resumption:
        """Return where the branch that ends at the saved `last_node` resumes.

        Only an active branch calls the host. A turn that is not a leaf is not rerun, as that would fork it.
        """
        self._carrier.carry_path(last_node)
        lost_nodes: list[Node] = []
        node, resumption = last_node, None
        while resumption is None:
            resumption = None if is_active else self._resumptions.get(node)
            if (
                resumption := resumption or self._resume_at(node, call_host=is_active, is_leaf=is_leaf)
            ) is None:
                assert node.parent
                lost_nodes.append(node)
                node = node.parent
        for lost_node in (node, *lost_nodes) if not is_active else ():
            self._resumptions[lost_node] = resumption
        lost_turns = {
            turn.runner: turn for turn in (*resumption.lost_turns, *(n.turn for n in reversed(lost_nodes)))
        }
        return resumption._replace(lost_turns=tuple(lost_turns.values()))

    def _resume_at(self, node: Node, *, call_host: bool, is_leaf: bool) -> Resumption | None:
        """Return the resumption that retains `node`, or None if its position was removed."""
        carrier, saved_turn, carried = self._carrier, node.turn, self._carrier.carried_turns[node]
        carrier.prepare_replay(node)
        if failure := carried.rule_result.failure or self._describe_missing_path():
            raise MigrationError(failure)
        resumption = Resumption(node, carried.node, LastTurnOutcome.RETAINED, carried.evidence)
        if self._find_redirect(saved_turn) is None:
            if is_leaf or not carried.is_mapped:
                resumption = self._rerun_turn(resumption, call_host=call_host)
            if not carried.is_mapped and resumption.node is carried.node:
                if saved_turn.choices and saved_turn.place in self._plan.forwarding_knots:
                    return self._resume_runners(resumption, self._plan.divert_targets[saved_turn.place])
                if node.parent and not _is_first_of_runner(node):
                    return None
                resumption = self._restart_runner(resumption)
        return self._resume_runners(resumption)

    def _describe_missing_path(self) -> str | None:
        program, first_turn = self._plan.value_program, self._replayer.saved.turns[0]
        if not (program and program.uncounted_paths) or isinstance(first_turn.action, Start):
            return None
        return describe_missing_path(program, self._replayer.old_outline)

    def _find_redirect(self, saved_turn: Turn) -> str | None:
        plan = self._plan
        if not plan.redirects:
            return None
        choice_paths = [choice.choice_point_path for choice in saved_turn.choices]
        if choice_paths or saved_turn.place or not isinstance(saved_turn.action, Resume):
            # A game in a tunnel is also in the knot of its call, which matters once that call is removed.
            removed_calls = [
                path
                for path in get_temps_by_path(saved_turn)
                if path not in plan.positions and path not in choice_paths
            ]
            targets_of_callers = map(plan.redirects.get, map(get_knot_path, removed_calls))
            return plan.find_redirect(saved_turn.place, choice_paths) or next(
                filter(None, targets_of_callers), None
            )
        # inkle's saves do not record where the story ended.
        endings = find_possible_endings(
            self._replayer.old_outline, saved_turn, self._replayer.saved.visit_counts
        )
        targets = {plan.find_redirect(path, ()) for path in endings or [""]}
        return targets.pop() if len(targets) == 1 else None

    def _rerun_turn(self, retained: Resumption, *, call_host: bool) -> Resumption:
        """Return a resumption at a plain replay of the saved turn or, if that is unacceptable, `retained`."""
        replayer, timeline, saved_turn = self._replayer, self._timeline, retained.saved_node.turn
        carried = self._carrier.carried_turns[retained.saved_node]
        if (new_turn := replayer.replay_turn(saved_turn, call_host=call_host)) is None:
            return retained
        error = None if saved_turn.error else new_turn.metadata.error
        outcome = self._classify_rerun(saved_turn, new_turn, carried)
        if outcome in (LastTurnOutcome.RETAINED, LastTurnOutcome.REROUTED):
            timeline.rollback_turn(new_turn)
            return retained._replace(outcome=outcome, error=error)
        replayer.run_host_operations(saved_turn, new_turn)
        temps = timeline.current_temps
        overrides = (
            {**replayer.get_kept_values(), **carried.rule_result.values}
            if outcome is LastTurnOutcome.RERUN
            else {}
        )
        has_stale_choices = replayer.differs_from(overrides)
        timeline.assign_values(overrides)
        timeline.commit_turn(new_turn)
        if has_stale_choices:
            self._carrier.reconstructor.restore_position(saved_turn, new_turn, temps)
        node, parent = timeline.get_head(), self._carrier.carried_turns.get(retained.saved_node.parent)
        if carried.is_mapped and NodeComparer().have_same_result(node, carried.node):
            node = carried.node
        # The rerun makes the new story's own assignments, so only those of earlier turns can be missing.
        uncertain_keys = (
            carried.evidence.uncertain_keys & parent.evidence.uncertain_keys if parent else frozenset()
        )
        evidence = carried.evidence._replace(uncertain_keys=uncertain_keys)
        return retained._replace(node=node, outcome=outcome, evidence=evidence, error=error)

    def _classify_rerun(self, saved_turn: Turn, new_turn: Turn, carried: CarriedTurn) -> LastTurnOutcome:
        replayer, is_first, is_mapped = self._replayer, saved_turn.number == 0, carried.is_mapped
        if replayer.reaches_saved_position(saved_turn, new_turn):
            return (
                LastTurnOutcome.RETAINED
                if self._carrier.has_other_roll(saved_turn)
                else LastTurnOutcome.RERUN
            )
        if saved_turn.error:
            return LastTurnOutcome.CONTINUED
        if not saved_turn.choices:
            if not carried.is_diverged and uses_randomness(replayer, new_turn):
                return LastTurnOutcome.RETAINED
            is_acceptable = is_mapped or is_first or _is_same_ending(saved_turn, new_turn)
            return LastTurnOutcome.CONTINUED if is_acceptable else LastTurnOutcome.RETAINED
        if not is_mapped:
            if saved_turn.place in self._plan.forwarding_knots and not new_turn.error:
                return LastTurnOutcome.CONTINUED
            # If the knot exists and only its choices were removed, play continues with what followed them.
            is_acceptable = is_first or (
                saved_turn.place in self._plan.divert_targets and bool(new_turn.choices)
            )
            return LastTurnOutcome.DISPLACED if is_acceptable else LastTurnOutcome.RETAINED
        with self._timeline.speculate(new_turn):
            outcomes = find_inserted_outcomes(replayer, saved_turn)
        if True in outcomes:
            return LastTurnOutcome.DISPLACED if False in outcomes else LastTurnOutcome.CONTINUED
        # Unless the carried turn diverged too, another roll reaches the saved position.
        is_rerouted = carried.is_diverged and not new_turn.error
        return LastTurnOutcome.REROUTED if is_rerouted else LastTurnOutcome.RETAINED

    def _restart_runner(self, resumption: Resumption) -> Resumption:
        """Replace a runner's only turn with one from the start of its knot, or else of the story."""
        timeline, saved_turn = self._timeline, resumption.saved_node.turn
        timeline.checkout(resumption.node)
        carried_turn, values = timeline.turns[-1], dict(timeline.values)
        timeline.pop_turn()
        timeline.assign_values(values)
        timeline.add_visit_counts(carried_turn.visits)
        knot = timeline.story.root.find_container(self._plan.divert_targets.get(saved_turn.place, ""))
        if knot and knot.parent and not get_parameter_names(knot, 0) and not self._needs_caller(knot.path):
            block = timeline.program.get_jump_block(knot.path)
        else:
            block = timeline.program.start_block
        new_turn = timeline.run_block(block, None, {}, saved_turn.turn_index)
        # The player has passed these assignments before.
        timeline.assign_values({name: values[name] for name in self._plan.variables.values()})
        timeline.assign_values(self._carrier.carried_turns[resumption.saved_node].rule_result.values)
        new_turn.visits = merge_visit_counts(carried_turn.visits, new_turn.visits)
        timeline.commit_turn(timeline.set_turn_metadata(new_turn, saved_turn.runner, Resume()))
        return resumption._replace(
            node=timeline.get_head(),
            outcome=LastTurnOutcome.CONTINUED,
            error=new_turn.metadata.error,
            lost_turns=(saved_turn,),
        )

    def _needs_caller(self, new_path: str) -> bool:
        flow = self._timeline.story.get_cached(DataFlow)
        return flow.is_live(TUNNEL_RETURN_KEY, flow.find_nodes([new_path]))

    def _resume_runners(self, resumption: Resumption, forwarding_path: str | None = None) -> Resumption:
        """Redirect the runners that a rule names, and rewind the inactive ones that lost their positions.

        The current runner continues at `forwarding_path`, if that is given.
        """
        timeline, saved = self._timeline, self._replayer.saved
        timeline.checkout(resumption.node)
        last_turn, lost_turns, redirects, error = (
            saved.turns[-1],
            [*resumption.lost_turns],
            [],
            resumption.error,
        )
        for saved_turn in sorted(
            get_latest_turns(saved.turns, last_turn).values(), key=lambda turn: turn.number
        ):
            if target := self._find_redirect(saved_turn) or (saved_turn is last_turn and forwarding_path):
                timeline.commit_turn(new_turn := self._play_redirect(saved_turn, target))
                redirects.append((saved_turn.place, target))
                error = error or new_turn.metadata.error
            elif saved_turn is not last_turn and not self._is_mapped(saved_turn):
                lost_turns.append(saved_turn)
                self._rewind_runner(saved_turn)
        if timeline.turns[-1].runner != last_turn.runner:
            timeline.commit_turn(timeline.play_switch(last_turn.runner, Switch()))
        return resumption._replace(
            node=timeline.get_head(), error=error, lost_turns=tuple(lost_turns), redirects=tuple(redirects)
        )

    def _play_redirect(self, saved_turn: Turn, target: str) -> Turn:
        timeline = self._timeline
        timeline.externals = self._replayer.externals
        if not self._needs_caller(target):
            return timeline.play_jump(saved_turn.runner, Jump(target))
        frame = self._carrier.reconstructor.map_call_stack(saved_turn)
        block = timeline.program.get_jump_block(target)
        new_turn = timeline.run_block(block, frame, {}, timeline.turns[-1].turn_index + 1)
        return timeline.set_turn_metadata(new_turn, saved_turn.runner, Resume())

    def _is_mapped(self, saved_turn: Turn) -> bool:
        return self._carrier.carried_turns[self._replayer.saved.get_node(saved_turn.number)].is_mapped

    def _rewind_runner(self, saved_turn: Turn) -> None:
        """Give the runner of `saved_turn` its latest mapped choices, without affecting other runners."""
        saved_turns, new_turn = self._replayer.saved.turns, self._timeline.turns[saved_turn.number]
        for candidate in (saved_turns[number] for number in reversed(range(saved_turn.number))):
            if (
                candidate.runner == saved_turn.runner
                and candidate.choices
                and self._is_mapped(candidate)
                and self._carrier.reconstructor.restore_position(candidate, new_turn, {})
            ):
                return


def _is_first_of_runner(node: Node) -> bool:
    """Return whether `node` positions a runner from a save that has no earlier turns for it."""
    turn = node.turn
    return isinstance(turn.action, Resume) and not (node.parent and turn.runner in node.parent.turn.runners)


def _is_same_ending(saved_turn: Turn, new_turn: Turn) -> bool:
    """Return whether `new_turn` prints the last line of `saved_turn` and more than half of its text."""
    new_texts = {line.text for line in new_turn.lines}
    saved_texts = [line.text for line in saved_turn.lines if line.text]
    # The last line alone is insufficient, because all endings may share it.
    shared_length = sum(len(text) for text in saved_texts if text in new_texts)
    is_mostly_shared = 2 * shared_length > sum(map(len, saved_texts))
    return not new_turn.error and is_mostly_shared and saved_texts[-1] in new_texts
