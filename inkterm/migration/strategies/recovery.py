"""Reconstructs the choices of a saved position that no replay reaches."""

from collections import Counter

from inkterm.analysis.elements import ElementKind, StoryElement
from inkterm.migration.review_conditions import get_temps_by_path
from inkterm.migration.strategies.call_stacks import MemoizedFold
from inkterm.migration.strategies.replayer import TurnReplayer, is_thread_choice
from inkterm.migration.trace import PathEvidence
from inkterm.runtime.call_stack import (
    CONTEXT_FRAME,
    CONTEXT_TEMPS,
    FRAME_CALLER,
    FRAME_PATH,
    ChoiceContext,
    Frame,
    Temps,
)
from inkterm.runtime.turn import Choice, Turn
from inkterm.story_format.container import Container, get_knot_path
from inkterm.story_format.patching import extract_instructions

type _ChoiceWithContext = tuple[Choice, ChoiceContext]
type _MappedChoices = dict[StoryElement, Choice]
"""The saved choices that map into one choice group of the new story, by their new element."""


class ChoiceReconstructor:
    """Evaluates choices on the state after the timeline's last turn, and leaves that state unmodified."""

    def __init__(self, replayer: TurnReplayer) -> None:
        self._replayer, self._plan, self._timeline = replayer, replayer.plan, replayer.timeline
        self._old_elements = replayer.old_outline.elements_by_path
        self._new_elements = replayer.new_outline.elements_by_path
        self._added_temps_by_scope: dict[str, list[StoryElement]] = {}
        for scope, name in replayer.plan.added_temps:
            temp = replayer.new_outline.temps[self._new_elements[scope], name]
            self._added_temps_by_scope.setdefault(scope, []).append(temp)
        self._estimated_temps: set[tuple[str, str]] = set()
        self._guessed_calls: set[tuple[str, str]] = set()
        """Both since the last call of `update_evidence`."""
        self._stack_repair = replayer.stack_repair
        self._get_outermost_usable_frame = MemoizedFold[Frame | None](
            None,
            lambda frame, outer_frame: (
                outer_frame or (frame if self._stack_repair.can_return_to(frame) else None)
            ),
        )

    def update_evidence(self, evidence: PathEvidence, new_turn: Turn) -> PathEvidence:
        """Return `evidence` with the guesses made for `new_turn`, and without those that it has left."""
        temps, calls = (
            evidence.estimated_temps | self._estimated_temps,
            evidence.guessed_calls | self._guessed_calls,
        )
        if not (temps or calls):
            return evidence
        self._estimated_temps, self._guessed_calls = set(), set()
        if len(new_turn.runners) == 1:
            paths = get_temps_by_path(new_turn).keys()
            knot_names = {path.partition(".")[0] for path in map(get_knot_path, paths)}
            temps = frozenset(temp for temp in temps if temp[0].partition(".")[0] in knot_names)
            calls = frozenset(call for call in calls if call[0] in paths)
        return evidence._replace(estimated_temps=temps, guessed_calls=calls)

    def map_call_stack(self, saved_turn: Turn) -> Frame | None:
        """Return the usable tunnel calls of `saved_turn`, whether or not its choices exist."""
        if not saved_turn.choices:
            return None
        frame, _, _ = self._replayer.stack_mapper.map_context(
            saved_turn.choices[0].choice_point_path,
            saved_turn.choice_contexts[0],
            lambda path: self._evaluate_added_temps(get_knot_path(path), {}),
            self._stack_repair.can_return_to,
            (),
        )
        return frame

    def is_position_mapped(self, saved_turn: Turn) -> bool:
        is_knot_mapped = saved_turn.place in self._plan.divert_targets
        if not saved_turn.choices:
            return is_knot_mapped
        mapped_indices = self._find_mapped_choices(saved_turn)
        # Choices from threads identify a position only if the turn had no others.
        local_indices = {
            index for index in range(len(saved_turn.choices)) if not is_thread_choice(saved_turn, index)
        }
        return bool(mapped_indices) and (
            is_knot_mapped or not local_indices or not local_indices.isdisjoint(mapped_indices)
        )

    def restore_position(self, saved_turn: Turn, new_turn: Turn, replayed_temps: Temps) -> bool:
        """Set the knot and choices of `new_turn` from `saved_turn`. Return whether that position exists."""
        is_mapped = self.is_position_mapped(saved_turn)
        choices = self._reconstruct_choices(saved_turn, replayed_temps) if is_mapped else []
        new_turn.choices = tuple(choice for choice, _ in choices)
        new_turn.choice_contexts = tuple(context for _, context in choices)
        local_choices = [choice for choice, (_, _, is_thread) in choices if not is_thread]
        if local_choices:
            new_turn.place = get_knot_path(local_choices[-1].choice_point_path)
        else:
            new_turn.place = self._plan.divert_targets.get(saved_turn.place, "")
        return is_mapped and bool(choices or not saved_turn.choices)

    def append_choice(self, saved_turn: Turn, new_turn: Turn, choice_index: int) -> None:
        """Append choice `choice_index` of `saved_turn` to `new_turn`, if the plan maps it."""
        if choice_index in self._find_mapped_choices(saved_turn):
            replayed_temps = next((temps for _, temps, _ in new_turn.choice_contexts), {})
            choice, context = self._map_choice(saved_turn, choice_index, replayed_temps)
            new_turn.choices = (*new_turn.choices, choice)
            new_turn.choice_contexts = (*new_turn.choice_contexts, context)

    def _find_mapped_choices(self, saved_turn: Turn) -> list[int]:
        """Return the indices of the choices that are mapped, and lead to no removed divert target."""
        return [
            index
            for index, (choice, context) in enumerate(
                zip(saved_turn.choices, saved_turn.choice_contexts, strict=True)
            )
            if (element := self._replayer.map_element(choice.choice_point_path))
            and element.counted_container
            and not element.is_fallback
            and not self._stack_repair.follows_removed_target(element, context[CONTEXT_TEMPS])
        ]

    def _reconstruct_choices(self, saved_turn: Turn, replayed_temps: Temps) -> list[_ChoiceWithContext]:
        """Return the choices that the new story generates for each choice group of `saved_turn`."""
        groups = self._group_mapped_choices(saved_turn, replayed_temps)
        # The saved counts already include the sequences in the choice texts, so decrement those first.
        timeline, decrements = self._timeline, Counter[str]()
        for context, mapped_choices in groups:
            decrements.update(self._count_sequence_visits(self._run_choice_group(context, mapped_choices)))
        decrements &= Counter({path: timeline.visit_counts.get(path, 0) for path in decrements})
        timeline.add_visit_counts(decrements, -1)
        choices = []
        for context, mapped_choices in groups:
            output = self._run_choice_group(context, mapped_choices)
            choices += [(choice, context) for choice in self._merge_choices(output, mapped_choices)]
            increments = decrements & self._count_sequence_visits(output)
            timeline.add_visit_counts(increments)
            decrements -= increments
        timeline.add_visit_counts(decrements)
        return choices

    def _group_mapped_choices(
        self, saved_turn: Turn, replayed_temps: Temps
    ) -> list[tuple[ChoiceContext, _MappedChoices]]:
        groups: dict[object, tuple[ChoiceContext, _MappedChoices]] = {}
        occurrence_counts = Counter[tuple[StoryElement, str]]()
        for index in self._find_mapped_choices(saved_turn):
            choice, context = self._map_choice(saved_turn, index, replayed_temps)
            # A thread that runs twice generates its choices twice, possibly with different arguments.
            element, temps_key = self._new_elements[choice.choice_point_path], repr(context[CONTEXT_TEMPS])
            occurrence_counts[element, temps_key] += 1
            group_key = element.choice_group, temps_key, occurrence_counts[element, temps_key]
            _, mapped_choices = groups.setdefault(group_key, (context, {}))
            mapped_choices[element] = choice
        return [*groups.values()]

    def _map_choice(self, saved_turn: Turn, choice_index: int, replayed_temps: Temps) -> _ChoiceWithContext:
        """Return choice `choice_index` of `saved_turn` and its context, mapped whatever its condition."""
        choice = saved_turn.choices[choice_index]
        new_path = self._plan.positions[choice.choice_point_path]
        inherited_temps: dict[str, object] = {}
        # A thread inherits the temps of the knot that started it, and needs them if it diverts back.
        is_thread = is_thread_choice(saved_turn, choice_index)
        if is_thread and (thread_parent := self._replayer.map_element(saved_turn.place)):
            inherited_temps |= self._evaluate_added_temps(thread_parent.knot.path, replayed_temps)
        # Stitches of one knot can divert into each other past the declarations of their temps.
        knot_name = new_path.partition(".")[0]
        for scope in self._added_temps_by_scope:
            if scope.partition(".")[0] == knot_name:
                inherited_temps |= self._evaluate_added_temps(scope, replayed_temps)

        def get_added_temps(path: str) -> Temps:
            scope = self._new_elements[path].knot.path
            temps = {**inherited_temps, **self._evaluate_added_temps(scope, replayed_temps)}
            # An inferred call has no saved temps.
            return (
                {**temps, **self._stack_repair.find_example_arguments(path)} if path in calls.paths else temps
            )

        context = saved_turn.choice_contexts[choice_index]
        outer_frame = self._get_outermost_usable_frame(context[CONTEXT_FRAME])
        outer_path = outer_frame[FRAME_PATH] if outer_frame else choice.choice_point_path
        has_lost_caller = (outer_frame[FRAME_CALLER] if outer_frame else context[CONTEXT_FRAME]) is not None
        calls = self._stack_repair.infer_outer_calls(outer_path, has_lost_caller=has_lost_caller)
        if calls.is_guess:
            outer_position = self._plan.positions[outer_path]
            self._guessed_calls.add((next(iter(calls.paths), outer_position), get_knot_path(outer_position)))
        context = self._replayer.stack_mapper.map_context(
            choice.choice_point_path, context, get_added_temps, self._stack_repair.can_return_to, calls.paths
        )
        return choice._replace(route=(new_path, new_path.rpartition(".")[0])), context

    def _run_choice_group(self, context: ChoiceContext, mapped_choices: _MappedChoices) -> Turn:
        choice_group = next(iter(mapped_choices)).choice_group
        assert choice_group
        frame, temps, _ = context
        return self._run_and_roll_back(*choice_group, frame, temps)

    def _count_sequence_visits(self, output: Turn) -> Counter[str]:
        return Counter(
            {
                path: count
                for path, count in output.visits.items()
                if (element := self._new_elements.get(path)) and element.kind == ElementKind.SEQUENCE
            }
        )

    def _merge_choices(self, output: Turn, mapped_choices: _MappedChoices) -> list[Choice]:
        """Return the choices of one group, from its evaluation in `output` and from `mapped_choices`.

        The state may have changed since the saved choices were generated. So a choice with an unchanged
        condition retains its saved availability, and its saved text too if that is unchanged.
        """
        first_element = next(iter(mapped_choices))
        evaluated_by_path = {choice.choice_point_path: choice for choice in reversed(output.choices)}
        choices = []
        for new in first_element.siblings:
            if new.choice_group != first_element.choice_group:
                continue
            old, choice = self._get_old_element(new), evaluated_by_path.get(new.path)
            if old and self._has_saved_availability(old, mapped_choices):
                if new not in mapped_choices or (new.is_once_only and self._is_visited(new)):
                    continue
                if not choice or (old.label == new.label and new.expression_tokens):
                    choice = mapped_choices[new]
            if choice:
                choices.append(choice)
        return choices

    def _has_saved_availability(self, old: StoryElement, mapped_choices: _MappedChoices) -> bool:
        """Return whether the saved turn evaluated the choice `old`, and its condition is unchanged."""
        return old.path not in self._plan.changed_choices and any(
            sibling.choice_group == old.choice_group
            for sibling in filter(None, map(self._get_old_element, mapped_choices))
        )

    def _get_old_element(self, new: StoryElement) -> StoryElement | None:
        old_path = self._plan.old_positions.get(new.path)
        return None if old_path is None else self._old_elements[old_path]

    def _is_visited(self, choice: StoryElement) -> bool:
        return (
            choice.counted_container is not None
            and choice.counted_container.path in self._timeline.visit_counts
        )

    def _evaluate_added_temps(self, scope: str, replayed_temps: Temps) -> Temps:
        """Return the added temps of the new `scope`, from `replayed_temps` or else their declarations."""
        temps: dict[str, object] = {}
        for temp in self._added_temps_by_scope.get(scope, ()):
            if temp.label in replayed_temps:
                temps[temp.label] = replayed_temps[temp.label]
                continue
            temps[temp.label] = self._stack_repair.find_example_value(temp.name)
            if temp.declaration:
                self._run_and_roll_back(extract_instructions(*temp.declaration), 0, None, temps)
                temps = dict(self._timeline.current_temps)
            if not temp.is_constant:
                self._estimated_temps.add((scope, temp.label))
        return temps

    def _run_and_roll_back(self, container: Container, index: int, frame: Frame | None, temps: Temps) -> Turn:
        timeline = self._timeline
        timeline.externals = {}
        block = timeline.program.get_block(container, index, False)
        output = timeline.run_block(block, frame, temps, timeline.turns[-1].turn_index)
        timeline.rollback_turn(output)
        return output
