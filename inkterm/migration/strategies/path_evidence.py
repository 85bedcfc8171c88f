"""Tracks, turn by turn, which added state the saved path determines and which matches it confirms."""

from collections.abc import Iterable, Iterator, Set

from inkterm.analysis.data_flow import make_count_key, parse_count_key
from inkterm.migration.added_state import AddedState
from inkterm.migration.count_equations import find_count_equations
from inkterm.migration.passages import Passage, PassageFinder
from inkterm.migration.review_conditions import SavedState, find_pathless_conditions
from inkterm.migration.sampling import NewGameSamples
from inkterm.migration.strategies.knot_entry import apply_knot_entry
from inkterm.migration.strategies.replayer import TurnReplayer
from inkterm.migration.trace import PathEvidence
from inkterm.migration.variable_sites import VariableSites
from inkterm.runtime.state_keys import is_global
from inkterm.runtime.turn import Jump, Restart, Resume, Start, Turn
from inkterm.values.lists import InkList
from inkterm.values.types import Value, is_identical


class EvidenceTracker:
    """Its methods take the last turn of `replayer.saved`, and the uncommitted replay of that turn."""

    def __init__(self, replayer: TurnReplayer) -> None:
        self._replayer, self._alignment, self._timeline = replayer, replayer.alignment, replayer.timeline
        self._added = replayer.alignment.get_cached(AddedState)
        self._passages = replayer.alignment.get_cached(PassageFinder)
        self._has_added_state = bool(self._added.keys or self._added.added_writes)
        has_uncertain_match = any(map(self._alignment.is_uncertain, self._alignment.scored_matches))
        self._has_confirmable_names = has_uncertain_match or bool(replayer.plan.retyped_variables)

    def record_replay(
        self, evidence: PathEvidence, saved_turn: Turn, new_turn: Turn, guessed_names: frozenset[str]
    ) -> PathEvidence:
        """Return `evidence` after a replay that reached the saved position. It precedes the restoration."""
        dirty_keys = self._timeline.dirty_keys
        if self._has_confirmable_names:
            names = self._get_valid_confirmations(evidence, saved_turn)
            evidence = evidence._replace(
                confirmed_names=names.union(self._iter_confirmed_names(saved_turn, new_turn))
            )
        if not self._has_added_state:
            return evidence
        keys = evidence.uncertain_keys
        if written_names := keys.intersection(dirty_keys):
            passage = self._find_passage(saved_turn)
            keys -= {name for name in written_names if not passage.can_retain(name)}
        new_keys = {*self._iter_missed_writes(saved_turn), *(guessed_names & self._added.keys)}
        old = saved_turn.choice and self._replayer.old_outline.elements_by_path.get(
            saved_turn.choice.choice_point_path
        )
        if old and self._alignment.is_uncertain(old) and old.name not in evidence.confirmed_names:
            new_keys |= self._added.keys.intersection(self._alignment.old_to_new[old].iter_assigned_names())
        return evidence._replace(
            uncertain_keys=keys | new_keys if new_keys else keys,
            pending_sources=(),
            pending_turn_count=0,
            replayed_targets=frozenset(),
        )

    def record_divergence(self, evidence: PathEvidence, saved_turn: Turn, new_turn: Turn) -> PathEvidence:
        """Return `evidence` after a replay that missed, and revert its effects that lay on another way."""
        evidence = evidence._replace(
            confirmed_names=self._get_valid_confirmations(evidence, saved_turn), has_diverged=True
        )
        if not self._has_added_state:
            return evidence
        if saved_turn.number == 0 and isinstance(saved_turn.action, Resume):
            self._add_implied_visits(saved_turn, new_turn)
            return evidence._replace(uncertain_keys=self._find_pathless_keys(saved_turn))
        sources = evidence.pending_sources or self._find_sources(saved_turn)
        is_replayed, replayed_targets = not isinstance(new_turn.action, Resume), evidence.replayed_targets
        if is_replayed:
            choice_paths = (choice.choice_point_path for choice in new_turn.choices)
            replayed_targets = frozenset(self._added.flow.find_nodes(choice_paths))
        if not (targets := self._find_targets(saved_turn)):
            return evidence._replace(
                pending_sources=sources,
                pending_turn_count=evidence.pending_turn_count + 1,
                replayed_targets=replayed_targets,
            )
        if not is_replayed and not replayed_targets.isdisjoint(targets):
            # The choices of an earlier turn were removed, so its replay ran on to this position.
            keys: Set[str] = set()
        elif (passage := self._passages.find_passage(sources, targets)).nodes:
            is_single_turn = is_replayed and not evidence.pending_sources
            turns = self._replayer.saved.turns[saved_turn.number - evidence.pending_turn_count :]
            replayed_keys = passage.inevitable_keys if is_single_turn else set()
            passage = self._passages.narrow_passage(passage, turns)
            keys = self._correct_replay(new_turn, passage, replayed_keys, is_replayed=is_single_turn)
            keys -= {key for key in keys if self._assigns_saved_value(saved_turn, passage, key)}
            keys -= apply_knot_entry(
                self._replayer, saved_turn, new_turn, lambda nodes: keys & passage.find_keys_after(nodes)
            )
        else:
            keys = self._find_rerouted_keys(saved_turn, new_turn, targets)
        return evidence._replace(
            uncertain_keys=evidence.uncertain_keys | keys,
            pending_sources=(),
            pending_turn_count=0,
            replayed_targets=frozenset(),
        )

    def _assigns_saved_value(self, saved_turn: Turn, passage: Passage, name: str) -> bool:
        """Return whether the added writes to `name` in `passage` assign the value that it already had."""
        if (constant := self._added.find_assigned_constant(name, passage.nodes)) is None:
            return False
        if name in self._added.keys:
            number = saved_turn.number - 1
            value = self._timeline.get_value_at(name, number) if number >= 0 else None
            return is_identical(value, constant) and is_identical(self._timeline.values[name], constant)
        old_name = self._replayer.plan.old_state_keys[name]
        value = self._replayer.saved.values[old_name]
        return old_name not in saved_turn.changed_keys and is_identical(value, constant)

    def _add_implied_visits(self, saved_turn: Turn, new_turn: Turn) -> None:
        """Count the visits to newly counted containers that the position and counts of `saved_turn` imply."""
        added = self._added
        visits = {
            path: 1
            for choice in saved_turn.choices
            for key in added.flow.decode_keys(added.find_implied_visits(choice.choice_point_path))
            if (path := parse_count_key(key))
        }
        nodes, saved_counts = self._find_targets(saved_turn), self._replayer.saved.visit_counts
        for path, equation in self._alignment.get_cached(find_count_equations).items():
            count = sum(saved_counts.get(old_path, 0) for old_path in equation.old_paths)
            count += 0 if equation.nodes.isdisjoint(nodes) else equation.offset
            visits[path] = max(visits.get(path, 0), count if equation.is_exact else min(count, 1))
        visits = {path: count for path, count in visits.items() if count and path not in new_turn.visits}
        self._timeline.add_visit_counts(visits)
        new_turn.visits = {**new_turn.visits, **visits}

    def _find_pathless_keys(self, saved_turn: Turn) -> frozenset[str]:
        state = SavedState(self._alignment, self._replayer.saved, [saved_turn])
        conditions = filter(state.satisfies, self._alignment.get_cached(find_pathless_conditions))
        return frozenset(condition.key for condition in conditions if condition.key)

    def _find_rerouted_keys(self, saved_turn: Turn, new_turn: Turn, targets: list[int]) -> Set[str]:
        """Return the uncertain keys of a turn to whose position the new story has no way from its action."""
        added = self._added
        timeline, number = self._timeline, saved_turn.number
        replayed_keys = {*map(make_count_key, new_turn.visits)} | {
            name
            for name in added.keys.intersection(timeline.dirty_keys)
            if not (number and is_identical(timeline.values[name], timeline.get_value_at(name, number - 1)))
        }
        # The rest of the path is known, so only what lies on every way to this position is missing.
        knot_nodes = added.flow.find_nodes(
            filter(None, [self._replayer.plan.divert_targets.get(saved_turn.place)])
        )
        keys = {*self._passages.find_passage(knot_nodes, targets).writers_by_key} - replayed_keys
        keys -= apply_knot_entry(self._replayer, saved_turn, new_turn, lambda _: keys & added.keys)
        return added.keys & {*keys, *replayed_keys, *self._sample_values(saved_turn, added.global_names)}

    def replace_impossible_defaults(self, evidence: PathEvidence, saved_turn: Turn) -> None:
        """Assign a sampled value to each uncertain global whose initial value no new player has here."""
        names = filter(evidence.uncertain_keys.__contains__, self._added.global_names)
        self._timeline.assign_values(self._sample_values(saved_turn, names))

    def _sample_values(self, saved_turn: Turn, names: Iterable[str]) -> dict[str, Value]:
        timeline, knot_path = self._timeline, self._replayer.plan.divert_targets.get(saved_turn.place)
        names = [name for name in names if is_identical(timeline.values[name], timeline.initial_values[name])]
        if not names or knot_path is None:
            return {}
        return self._alignment.get_cached(NewGameSamples).get_values(knot_path, names)

    def _get_valid_confirmations(self, evidence: PathEvidence, saved_turn: Turn) -> frozenset[str]:
        """Return the confirmed names, except the retyped globals that `saved_turn` changes."""
        return evidence.confirmed_names - (
            self._replayer.plan.retyped_variables.keys() & saved_turn.changed_keys
        )

    def _iter_confirmed_names(self, saved_turn: Turn, new_turn: Turn) -> Iterator[str]:
        """Yield the names of the old elements whose match, or change of type, the replay bears out."""
        replayer, timeline = self._replayer, self._timeline
        for name in filter(is_global, saved_turn.changed_keys):
            if (new_name := replayer.plan.variables.get(name, "")) in timeline.dirty_keys:
                value, replayed = replayer.saved.values[name], timeline.values[new_name]
                if replayer.plan.needs_conversion(name, value) and type(replayed) is not type(value):
                    # A value that was accumulated is lost, whereas a constant has just been replaced.
                    old_sites = replayer.old_outline.story.get_cached(VariableSites)
                    yield from () if name in old_sites.updating_nodes_by_name else [name]
                elif replayer.value_mapper.map_value(value) == replayed:
                    yield name
                    items = filter(replayer.plan.map_list_item, value if isinstance(value, InkList) else ())
                    yield from (f"{item.origin}.{item.name}" for item in items)
        # The matched choice has led from the same position to the same one, and printed the same text.
        if saved_turn.choice and saved_turn.lines and saved_turn.lines == new_turn.lines:
            old = replayer.old_outline.elements_by_path.get(saved_turn.choice.choice_point_path)
            yield from [old.name] if old and self._alignment.is_uncertain(old) else ()
        # The replay offers a choice with the same text at the same point of the same path.
        for index, new_index in replayer.stack_mapper.pair_choices(saved_turn, new_turn).items():
            choice = saved_turn.choices[index]
            old = replayer.old_outline.elements_by_path.get(choice.choice_point_path)
            if old and self._alignment.is_uncertain(old) and choice.text == new_turn.choices[new_index].text:
                yield old.name

    def _iter_missed_writes(self, saved_turn: Turn) -> Iterator[str]:
        """Yield the mapped globals that an added write can have given another value than the saved one.

        A list that both versions write in this turn, and that gains no item, is only a changed reward.
        """
        replayer, timeline = self._replayer, self._timeline
        for name in self._added.added_writes.keys() & timeline.dirty_keys:
            old_name, replayed = replayer.plan.old_state_keys[name], timeline.values[name]
            value = replayer.value_mapper.map_global(old_name, replayer.saved.values[old_name], replayed)
            if value == replayed:
                continue
            passage = self._find_passage(saved_turn)
            is_reward = (
                isinstance(value, InkList)
                and isinstance(replayed, InkList)
                and replayed.members <= value.members
                and passage.has_retained_write(name)
            )
            if not is_reward and (not passage.nodes or name in passage.writers_by_key):
                yield name

    def _find_sources(self, saved_turn: Turn) -> tuple[int, ...]:
        """Return the nodes at which the action of `saved_turn` can start or resume in the new story."""
        replayer, added, flow = self._replayer, self._added, self._added.flow
        match saved_turn.action:
            case Start() | Restart():
                return tuple(flow.entry_nodes)
            case Jump(path):
                return tuple(flow.find_nodes(filter(None, [replayer.plan.divert_targets.get(path)])))
        if saved_turn.number == 0 or saved_turn.runner not in self._timeline.turns[-1].runners:
            return ()
        source = self._timeline.turns[replayer.get_source_turn(saved_turn).number]
        if saved_turn.choice and (choice := replayer.map_element(saved_turn.choice.choice_point_path)):
            nodes = added.find_body_nodes([choice])
        else:
            # A removed choice may have gone on as any of its siblings does.
            elements = (
                replayer.new_outline.elements_by_path.get(choice.choice_point_path)
                for choice in source.choices
            )
            nodes = [node for sibling in filter(None, elements) for node in added.find_exit_nodes(sibling)]
        return (*nodes, *added.find_return_nodes(source))

    def _find_targets(self, saved_turn: Turn) -> list[int]:
        """Return the nodes of the position of `saved_turn`. There are none if it was removed."""
        if not saved_turn.choices:
            return [self._added.flow.host_node]
        new_paths = (
            self._replayer.plan.positions.get(choice.choice_point_path) for choice in saved_turn.choices
        )
        return self._added.flow.find_nodes(filter(None, new_paths))

    def _find_passage(self, saved_turn: Turn) -> Passage:
        passage = self._passages.find_passage(self._find_sources(saved_turn), self._find_targets(saved_turn))
        return self._passages.narrow_passage(passage, [saved_turn])

    def _correct_replay(
        self, new_turn: Turn, passage: Passage, replayed_keys: set[str], *, is_replayed: bool
    ) -> set[str]:
        """Make the added state of `new_turn` agree with `passage`, and return the uncertain keys.

        If the replay wrote one of `replayed_keys`, it did so at the same node as `passage`.
        """
        timeline, writers_by_key = self._timeline, passage.writers_by_key
        names = self._added.keys.intersection(timeline.dirty_keys) - writers_by_key.keys()
        timeline.assign_values(
            {name: timeline.get_value_at(name, new_turn.number - 1) for name in sorted(names)}
        )
        visits = {
            path: count
            for path, count in new_turn.visits.items()
            if make_count_key(path) not in self._added.keys
        }
        uncertain_keys = set()
        for key in sorted(writers_by_key):
            path, is_inevitable = parse_count_key(key), is_replayed and key in passage.inevitable_keys
            is_written = path in new_turn.visits if path else key in timeline.dirty_keys
            if path and is_inevitable and not passage.can_repeat(key):
                visits[path] = 1
            elif (value := passage.find_assigned_value(key)) is not None:
                timeline.assign_values({key: value})
            else:
                visits |= {path: new_turn.visits[path]} if path and is_written else {}
                uncertain_keys |= set() if is_inevitable and is_written and key in replayed_keys else {key}
        timeline.replace_visits(new_turn, visits)
        return uncertain_keys
